// The address's fragment names the job to show, or several to compare.

import { get } from "./api.js";
import { byId, element, handler } from "./dom.js";
import { showJobs } from "./job.js";
import "./start.js";

let leaving = new AbortController();
const ticked = () => [...byId("recent").querySelectorAll(":checked")].map((box) => box.value);

async function listJobs() {
  const { jobs } = await get("v1/jobs?limit=15");
  const kept = ticked();
  byId("no-jobs").hidden = jobs.length > 0;
  byId("recent").replaceChildren(...jobs.map((job) => entry(job, kept.includes(job.id))));
  byId("compare").disabled = ticked().length < 2;
}

function entry({ id, kind, solver, status, created_at }, checked) {
  const text = `${solver ?? kind}, ${new Date(created_at).toLocaleTimeString([], { hourCycle: "h23" })}`;
  const disabled = kind !== "completion" || status !== "succeeded";
  const box = element("input", { type: "checkbox", value: id, checked, disabled, ariaLabel: `Compare ${text}` });
  return element("li", {}, box, element("a", { href: `#${id}` }, text), element("span", { className: "quiet" }, status === "succeeded" ? "" : status));
}

const route = handler(async () => {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving, ids = location.hash.match(/job_[0-9a-f]+/g);
  [byId("start").hidden, byId("job").hidden] = [Boolean(ids), !ids];
  await listJobs();
  if (ids) await showJobs(ids, signal).then(listJobs);
});

byId("recent").onchange = () => (byId("compare").disabled = ticked().length < 2);
byId("compare").onclick = () => (location.hash = ticked().join(","));
byId("key-form").onsubmit = handler(() => {
  sessionStorage.setItem("key", byId("key").value);
  byId("key-form").hidden = true;
  return route();
});
addEventListener("hashchange", route);
route();
