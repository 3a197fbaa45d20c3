// The table as it was read, with each column's role to change in place; or the causes of its refusal, as choices.

import { byId, count, element } from "./dom.js";
import { addOption, forgetColumn, setOption } from "./read-options.js";

const TYPES = ["number", "amount", "count", "category"];
const WIDE = [...TYPES, "time", "entity", "row label", "pass through"];
const LONG = { row_id: "row id", col_id: "column id", value: "value", exclude: "pass through" };
const MOST_COLUMNS = 200;

export function showReading({ n_rows, n_cols, n_observed, reading }, onChange) {
  byId("causes").replaceChildren();
  byId("read-as").textContent = reading ? describe(reading, n_rows, n_cols) : `Read as ${n_rows} × ${n_cols}, with ${count(n_rows * n_cols - n_observed, "gap")}.`;
  byId("preview").hidden = !reading;
  if (!reading) return;
  const focused = document.activeElement.dataset.column, columns = reading.columns.slice(0, MOST_COLUMNS);
  const row = (tag, contents) => element("tr", {}, ...contents.map((content) => element(tag, {}, content)));
  const head = element(
    "thead",
    {},
    row("th", columns.map(({ name }, at) => name ?? `column ${at + 1}`)),
    row("td", columns.map((_, at) => roleChoice(reading, at, onChange))),
    row("td", columns.map((column) => element("small", {}, aboutCells(column)))),
  );
  const height = Math.max(...columns.map((column) => column.first_cells.length));
  const body = Array.from({ length: height }, (_, at) => row("td", columns.map((column) => column.first_cells[at] ?? "")));
  byId("preview").replaceChildren(element("table", { className: "plain" }, head, element("tbody", {}, ...body)));
  if (focused) byId("preview").querySelector(`[data-column="${focused}"]`)?.focus();
}

export function showCauses(causes, onChange) {
  const button = (text, settings) => {
    const onclick = () => {
      for (const { name, value } of settings) addOption(name, value);
      onChange();
    };
    return element("button", { type: "button", onclick }, text);
  };
  const blocks = causes.map(({ message, choices = [] }) => {
    const buttons = choices.map(({ meaning, options }) => button(meaning, options));
    return element("div", { className: "warning" }, element("p", {}, message.replaceAll("`", "")), element("div", { className: "actions" }, ...buttons));
  });
  const firsts = causes.flatMap(({ choices = [] }) => choices[0]?.options ?? []);
  byId("read-as").textContent = "It cannot be read yet.";
  byId("preview").hidden = true;
  byId("causes").replaceChildren(...blocks, ...(causes.length > 1 && firsts.length ? [button("Take the first choice of each", firsts)] : []));
}

function describe(reading, nRows, nCols) {
  const isLong = reading.layout === "long", nGaps = reading.columns.reduce((sum, own) => sum + own.n_gaps - own.n_left_open, 0);
  const size = isLong ? `a list of entries, of a matrix of ${nRows} × ${nCols}` : `${count(nRows, "row")} and ${count(reading.columns.length, "column")}`;
  const remarks = [
    reading.sheet && `sheet ${reading.sheet}`,
    !reading.header && "no header",
    reading.decimal === "," && "decimal commas",
    reading.skip_lines && `${count(reading.skip_lines, "line")} above the table left out`,
    reading.skip_footer && `${count(reading.skip_footer, "last row")} left out`,
    reading.time.includes("header") && "the header tells the time",
  ].filter(Boolean);
  return `Read as ${size}, with ${count(nGaps, "gap")} to fill${remarks.length ? ` (${remarks.join(", ")})` : ""}.`;
}

function aboutCells({ n_gaps, n_left_open, n_censored, n_formulas }) {
  const gaps = count(n_gaps, "gap") + (n_left_open ? ", not filled" : "");
  return [gaps, n_censored && `${n_censored} censored`, n_formulas && `${n_formulas} with a formula`].filter(Boolean).join(", ");
}

// What stands for a column in an option: its name, or where that will not do, its number.
function nameOf({ columns }, at) {
  const { name } = columns[at];
  return name && !name.includes("\n") && columns.filter((own) => own.name === name).length === 1 ? name : `#${at + 1}`;
}

function roleOf(reading, at) {
  const { role, type, name } = reading.columns[at], label = name ?? String(at + 1);
  if (reading.layout === "long") return LONG[role === "number" ? "value" : role] ?? LONG.exclude;
  if (reading.time.includes(label)) return "time";
  if (reading.group.includes(label)) return "entity";
  return type ?? (reading.row_id === at + 1 ? "row label" : "pass through");
}

function roleChoice(reading, at, onChange) {
  const role = roleOf(reading, at), roles = reading.layout === "long" ? Object.values(LONG) : WIDE;
  const options = roles.map((own) => new Option(own, own, false, own === role));
  const select = element("select", { ariaLabel: `Read ${reading.columns[at].name ?? `column ${at + 1}`} as` }, ...options);
  select.dataset.column = at + 1;
  select.onchange = () => {
    assign(reading, at, role, select.value);
    onChange();
  };
  return select;
}

function assign(reading, at, before, role) {
  const column = nameOf(reading, at);
  forgetColumn(column);
  if (reading.layout === "long") {
    setOption("layout", ["long"]);
    return addOption(Object.keys(LONG).find((option) => LONG[option] === role), column);
  }
  setOption("layout", ["wide"]);
  if (before === "time") setOption("time", ["none"]);
  if (before === "entity" || role === "entity") {
    const keys = reading.columns.flatMap((_, other) => ((other === at ? role : roleOf(reading, other)) === "entity" ? [nameOf(reading, other)] : []));
    setOption("group", keys.length ? keys : ["none"]);
  }
  if (TYPES.includes(role)) addOption("types", `${column}:${role}`);
  else if (role !== "entity") addOption({ time: "time", "row label": "row_id", "pass through": "exclude" }[role], column);
}
