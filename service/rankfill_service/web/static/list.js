// The list of jobs.

import { call, get } from "./api.js";
import { byId, element, handler } from "./dom.js";

const PAGE_LENGTH = 15, LOOK_MILLISECONDS = 1000, MOST_COMPARED = 100;
const ticked = new Set();

const addressOf = (query) => `#jobs?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;

// It looks again for as long as any job in view has not ended.
export async function showList(query, signal) {
  const search = query.get("search") ?? "", cursor = query.get("cursor") ?? "";
  byId("search").elements.search.value = search;
  byId("job-rows").replaceChildren();
  for (;;) {
    const { jobs, next_cursor } = await get(`v1/jobs?${new URLSearchParams({ limit: PAGE_LENGTH, search, cursor })}`, signal);
    showRows(jobs);
    byId("no-jobs").textContent = jobs.length ? "" : next_cursor ? "None among these. Older ones may match." : "There are none.";
    Object.assign(byId("newest"), { href: addressOf({ search }), hidden: !cursor });
    Object.assign(byId("older"), { href: addressOf({ search, cursor: next_cursor }), hidden: !next_cursor });
    if (jobs.every((job) => job.completed_at)) return;
    await new Promise((resolve) => setTimeout(resolve, LOOK_MILLISECONDS));
  }
}

// A row that has not changed stays, and so keeps the focus.
function showRows(jobs) {
  const body = byId("job-rows"), keyOf = (job) => `${job.id} ${job.status}`, keys = new Set(jobs.map(keyOf));
  for (const row of [...body.rows]) if (!keys.has(row.dataset.key)) row.remove();
  jobs.forEach((job, at) => {
    if (body.rows[at]?.dataset.key === keyOf(job)) return;
    body.insertBefore(rowOf(job), body.rows[at] ?? null).dataset.key = keyOf(job);
  });
}

function tick(id, isTicked) {
  isTicked ? ticked.add(id) : ticked.delete(id);
  byId("compare").disabled = ticked.size < 2;
}

function rowOf({ id, name, kind, solver, status, keep, created_at }) {
  const title = name ?? `${kind} ${id.slice(-6)}`, box = (label, own) => element("input", { type: "checkbox", ariaLabel: `${label} ${title}`, ...own });
  const compare = box("Compare", { checked: ticked.has(id), disabled: kind !== "completion" || status !== "succeeded" });
  const kept = box("Keep", { checked: keep });
  const remove = element("button", { ariaLabel: `Delete ${title}` }, "Delete");
  const when = new Date(created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const contents = [compare, element("a", { href: `#${id}` }, title), when, solver ?? kind, status, kept, remove];
  const row = element("tr", {}, ...contents.map((content) => element("td", {}, content)));
  compare.onchange = () => tick(id, compare.checked);
  kept.onchange = handler(() => call(`v1/jobs/${id}/keep`, { method: kept.checked ? "PUT" : "DELETE" }).catch((error) => {
    kept.checked = !kept.checked;
    throw error;
  }));
  remove.onclick = handler(async () => {
    if (!confirm(`Delete ${title} and its data for good?`)) return;
    await call(`v1/jobs/${id}`, { method: "DELETE" });
    tick(id, false);
    row.remove();
  });
  return row;
}

byId("search").onsubmit = handler(() => (location.hash = addressOf({ search: byId("search").elements.search.value })));
byId("compare").onclick = handler(() => {
  if (ticked.size > MOST_COMPARED) throw new Error(`At most ${MOST_COMPARED} jobs can be compared at once.`);
  location.hash = [...ticked].join(",");
});
