// The reading options. These fields alone say how a file is read: the preview and a refusal's choices write into them.

import { spec } from "./api.js";
import { byId } from "./dom.js";
import { fieldFor, filledIn, linesOf } from "./fields.js";

const parameters = spec.paths["/v1/matrices"].post.parameters.filter((own) => own.in === "query" && own.name !== "name");
const FORMATS = parameters.find(({ name }) => name === "format").schema.enum;
const OTHER_ENDINGS = { pq: "parquet", tab: "tsv", zsav: "sav" };

const control = (name) => byId("reading").elements[name];
const isList = (own) => own.dataset.type === "array";

export const resetOptions = () => byId("read-options").replaceChildren(...parameters.map((own) => fieldFor(own.name, own.schema)));

export function formatOf(fileName) {
  const ending = fileName.toLowerCase().replace(/\.gz$/, "").split(".").pop();
  return FORMATS.includes(ending) ? ending : (OTHER_ENDINGS[ending] ?? "csv");
}

export function queryFor(file) {
  const query = new URLSearchParams({ name: file.name.slice(-255), format: formatOf(file.name) });
  for (const own of filledIn(byId("read-options"))) {
    if (isList(own)) linesOf(own).forEach((line) => query.append(own.name, line));
    else query.set(own.name, own.value);
  }
  return query;
}

export function addOption(name, value) {
  const own = control(name);
  own.value = isList(own) ? [...new Set([...linesOf(own), value])].join("\n") : value;
}

export function setOption(name, values) {
  control(name).value = values.join("\n");
}

// Takes back whatever has been said of this column's role.
export function forgetColumn(column) {
  for (const name of ["exclude", "include", "categories", "types", "group", "time", "row_id", "col_id", "value"]) {
    const columnOf = (line) => (name === "types" ? line.slice(0, line.lastIndexOf(":")) : line);
    setOption(name, linesOf(control(name)).filter((line) => columnOf(line) !== column));
  }
}
