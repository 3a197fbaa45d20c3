// One job: live while it runs, and then its report.

import { events, getHtml, post } from "./api.js";
import { byId, element, handler, oneAtATime } from "./dom.js";
import { chooseColumns, pageThroughTable, recommendingForm } from "./exploring.js";
import { Settings } from "./settings.js";
import { takingForm } from "./taking.js";

export async function showJob([id, ...others], signal) {
  byId("view").replaceChildren();
  byId("cancel").onclick = handler(() => post(`v1/jobs/${id}/cancel`));
  try {
    const job = await follow(id, signal);
    byId("status").textContent = "Drawing the result…";
    const query = new URLSearchParams(others.map((other) => ["compare", other]));
    const report = await getHtml(`v1/jobs/${id}/report?${query}`, "article", signal);
    signal.throwIfAborted();
    byId("view").append(report);
    if (!others.length && job.kind === "completion") bringToLife(job, report.dataset);
    report.querySelector("h1").focus({ preventScroll: true });
  } finally {
    if (!signal.aborted) byId("progress").hidden = true;
  }
}

function bringToLife(job, offered) {
  const actions = byId("place-for-actions"), arrays = offered.arrays?.split(" ") ?? [];
  if (arrays.length) actions.append(takingForm(job, offered));
  actions.append(rerunForm(job, JSON.parse(offered.options)));
  if (arrays.includes("top")) actions.append(recommendingForm(job.id, arrays.includes("recommended") ? "recommend" : "top"));
  if (byId("table-page")) pageThroughTable(job.id);
  if (byId("column-choice")) chooseColumns(job.id);
}

function rerunForm(job, earlier) {
  const settings = new Settings(earlier), details = settings.node.querySelector("details");
  details.firstElementChild.textContent = "Run again with other settings";
  details.open = job.status !== "succeeded";
  details.append(element("button", {}, "Run again"));
  const send = async (options) => (location.hash = (await post(`v1/jobs/${job.id}/reruns`, { options })).id);
  return element("form", { onsubmit: oneAtATime(() => settings.submit(send)) }, settings.node);
}

async function follow(id, signal) {
  const residuals = [];
  [byId("progress").hidden, byId("cancel").hidden] = [false, true];
  [byId("job-name").textContent, byId("status").textContent] = ["Job", "Loading…"];
  byId("live").firstChild.removeAttribute("points");
  for await (const job of events(`v1/jobs/${id}/events`, signal)) {
    const { progress } = job;
    document.title = `${(byId("job-name").textContent = job.name ?? "Job")} · rankfill`;
    byId("cancel").hidden = Boolean(job.completed_at);
    if (job.completed_at) return job;
    byId("status").textContent = progress
      ? `Running (${progress.phase}): iteration ${progress.iteration}, rank ${progress.rank}, residual ${progress.residual.toPrecision(2)}`
      : job.status === "queued" ? "Waiting for a worker…" : "Starting…";
    if (progress) draw(residuals, residuals.push(Math.log10(progress.residual + 1e-16)));
  }
  throw new Error("The connection was lost, or the job was deleted. Reload the page to look again.");
}

function draw(values, count) {
  const high = Math.max(...values), range = high - Math.min(...values) || 1;
  const points = values.map((value, index) => `${(600 * index) / Math.max(count - 1, 10)},${5 + (150 * (high - value)) / range}`);
  byId("live").firstChild.setAttribute("points", points.join(" "));
}
