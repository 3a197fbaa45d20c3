// From a file to a submitted job.

import { call, get, post } from "./api.js";
import { byId, element, handler } from "./dom.js";
import { examples } from "./examples.js";
import { fieldFor, filledIn, valueOf } from "./fields.js";

const FORMATS = ["csv", "tsv", "xlsx", "parquet", "mtx", "npy", "npz"];
const ROLE_OPTIONS = { include: "fill as numbers", categories: "fill as a category", exclude: "pass through" };
const MOST_ROLES = 60;
const spec = await get("openapi.json");
let file, stored;

async function choose(chosen) {
  if (!chosen) return;
  file = chosen;
  const options = spec.paths["/v1/matrices"].post.parameters.filter((item) => item.in === "query");
  byId("read-options").replaceChildren(...options.map((item) => fieldFor(item.name, item.schema, spec)));
  byId("roles").replaceChildren();
  await upload();
}

function readingQuery() {
  const ending = file.name.toLowerCase().replace(/\.gz$/, "").split(".").pop();
  const query = new URLSearchParams({ format: FORMATS.includes(ending) ? ending : "csv" });
  for (const { name, value, dataset } of filledIn(byId("read-options"))) {
    if (dataset.type === "array") value.split(",").forEach((item) => query.append(name, item.trim()));
    else query.set(name, value);
  }
  for (const { name, value } of filledIn(byId("roles"))) query.append(value, name);
  return query;
}

async function upload() {
  const query = readingQuery();
  byId("file-name").textContent = file.name;
  byId("read-as").textContent = "Reading…";
  byId("upload-command").textContent = `curl '${new URL(`v1/matrices?${query}`, location)}' --data-binary @'${file.name.replaceAll("'", "'\\''")}'`;
  [byId("reading").hidden, byId("solving").hidden] = [false, true];
  try {
    stored = await (await call(`v1/matrices?${query}`, { method: "POST", body: file })).json();
  } catch (error) {
    byId("read-as").textContent = "It could not be read. Change the option that the message names, or choose another file.";
    byId("corrections").open = true;
    throw error;
  }
  byId("read-as").textContent = describe(stored);
  if (stored.reading && !byId("roles").children.length) byId("roles").append(...stored.reading.columns.slice(0, MOST_ROLES).map(roleField));
  byId("solving").hidden = false;
}

function describe({ n_rows, n_cols, n_observed, reading }) {
  const size = `Read as ${n_rows} × ${n_cols}, with ${(n_rows * n_cols - n_observed).toLocaleString("en")} gaps.`;
  if (!reading) return size;
  const passed = reading.columns.filter(({ role }) => ["id", "text", "excluded"].includes(role)).map(({ name }) => name ?? "an unnamed column");
  const dialect = reading.delimiter ? `, delimiter ${JSON.stringify(reading.delimiter)}, decimal mark "${reading.decimal}"` : "";
  const skipped = reading.skip_lines ? `, ${reading.skip_lines} lines skipped` : "";
  const through = passed.length ? ` Passed through: ${passed.slice(0, 10).join(", ")}.` : "";
  return `${size} A ${reading.layout} table ${reading.header ? "with" : "without"} a header${dialect}${skipped}.${through}`;
}

function roleField({ name, role }, position, columns) {
  const choices = Object.entries(ROLE_OPTIONS).map(([option, text]) => new Option(text, option));
  const isUnique = name && columns.filter((column) => column.name === name).length === 1;
  const control = element("select", { name: isUnique ? name : position + 1 }, new Option(role, ""), ...choices);
  return element("label", {}, name ?? `column ${position + 1}`, control);
}

function showSolver() {
  const schema = solvers[byId("solver").value];
  const parameters = Object.entries(schema.properties).filter(([name]) => name !== "name");
  byId("about-solver").textContent = schema.description.split("\n\n")[0];
  byId("parameters").replaceChildren(...parameters.map(([name, property]) => fieldFor(name, property, spec)));
}

async function run() {
  const parameters = filledIn(byId("parameters")).map((control) => [control.name, valueOf(control)]);
  const solver = { name: byId("solver").value, ...Object.fromEntries(parameters) };
  location.hash = (await post("v1/completions", { matrix_id: stored.id, solver })).id;
}

const { mapping } = spec.components.schemas.CompletionRequest.properties.solver.discriminator;
const solvers = Object.fromEntries(Object.entries(mapping).map(([name, path]) => [name, spec.components.schemas[path.split("/").pop()]]));
byId("solver").append(...Object.keys(solvers).map((name) => new Option(name, name, name === "auto", name === "auto")));
showSolver();

for (const [textContent, make] of Object.entries(examples)) {
  byId("examples").append(element("button", { textContent, onclick: handler(() => choose(make())) }));
}
byId("file").onchange = handler((event) => choose(event.target.files[0]));
byId("drop").ondragover = (event) => (event.preventDefault(), byId("drop").classList.add("over"));
byId("drop").ondragleave = () => byId("drop").classList.remove("over");
byId("drop").ondrop = handler((event) => (byId("drop").classList.remove("over"), choose(event.dataTransfer.files[0])));
byId("reading").onsubmit = handler(upload);
byId("solver").onchange = showSolver;
byId("solving").onsubmit = handler(run);
