// Moving about in a report: through the filled table, from column to column, and to a row's recommendations.

import { getHtml, post } from "./api.js";
import { byId, element, fromTemplate, handler, latestOnly } from "./dom.js";

const numbersOf = (id) => Object.fromEntries(Object.entries(byId(id).dataset).map(([name, text]) => [name, Number(text)]));

function replacer(id, path, afterwards) {
  const nextSignal = latestOnly();
  return async (query) => {
    const shown = byId(id);
    shown.replaceWith(await getHtml(`${path}?${new URLSearchParams(query)}`, `#${id}`, nextSignal()));
    afterwards();
  };
}

export function pageThroughTable(jobId) {
  const { rows, columns, pageRows, pageColumns } = numbersOf("table-page");
  if (rows <= pageRows && columns <= pageColumns) return;
  const node = fromTemplate("paging"), form = node.firstElementChild, { row, up, down, left, right } = form.elements;
  const markEnds = () => {
    const { firstRow, firstColumn } = numbersOf("table-page");
    [up.ariaDisabled, down.ariaDisabled] = [firstRow === 0, firstRow + pageRows >= rows];
    [left.ariaDisabled, right.ariaDisabled] = [firstColumn === 0, firstColumn + pageColumns >= columns];
  };
  const show = replacer("table-page", `v1/jobs/${jobId}/report/table`, markEnds);
  for (const [button, rowStep, columnStep] of [[up, -1, 0], [down, 1, 0], [left, 0, -1], [right, 0, 1]]) {
    button.hidden = columnStep ? columns <= pageColumns : rows <= pageRows;
    button.onclick = handler(() => {
      const { firstRow, firstColumn } = numbersOf("table-page");
      return show({ first_row: Math.max(firstRow + rowStep * pageRows, 0), first_column: Math.max(firstColumn + columnStep * pageColumns, 0) });
    });
  }
  row.max = rows;
  form.onsubmit = handler(() => show({ first_row: row.value - 1, first_column: numbersOf("table-page").firstColumn }));
  markEnds();
  byId("place-for-paging").replaceWith(node);
}

export function chooseColumns(jobId) {
  const form = byId("column-choice");
  const update = () => {
    const { steps, window } = numbersOf("column-view");
    for (const button of form.querySelectorAll("button")) button.hidden = steps <= window;
    byId("column-title").textContent = form.elements.index.selectedOptions[0]?.text ?? "";
  };
  const show = replacer("column-view", `v1/jobs/${jobId}/report/column`, update);
  const chosen = () => Object.fromEntries(new FormData(form));
  form.onchange = handler(() => show(chosen()));
  form.onsubmit = handler(({ submitter }) => {
    const { firstStep, window } = numbersOf("column-view");
    return show({ ...chosen(), first_step: Math.max(firstStep + submitter.value * window, 0) });
  });
  form.hidden = false;
  update();
}

export function recommendingForm(jobId, question) {
  const node = fromTemplate("recommending"), form = node.querySelector("form");
  const ask = async (rows) => {
    const [found] = (await post(`v1/jobs/${jobId}/${question}`, { n: 10, ...rows })).rows;
    form.elements.row.value = found.row_label ?? form.elements.row.value;
    node.querySelector("p").textContent = found.popular ? "Nothing is known of that row, so these are the most popular." : "";
    node.querySelector("ol").replaceChildren(...found.col_labels.map((label) => element("li", {}, label)));
  };
  form.onsubmit = handler(() => ask({ row_labels: [form.elements.row.value.trim()] }));
  handler(() => ask({ rows: [0] }))();
  return node;
}
