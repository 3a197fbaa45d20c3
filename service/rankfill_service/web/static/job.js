// One job: live while it runs, and then its report.

import { call, events, post } from "./api.js";
import { byId, element, handler } from "./dom.js";

export async function showJobs([id, ...others], signal) {
  for (const button of ["download", "decompose", "cancel"]) byId(button).hidden = true;
  byId("view").replaceChildren();
  byId("cancel").onclick = handler(() => post(`v1/jobs/${id}/cancel`));
  byId("decompose").onclick = handler(async () => (location.hash = (await post("v1/decompositions", { job_id: id, center: true })).id));
  const job = await follow(id, signal);

  byId("status").textContent = "Drawing the result…";
  const query = new URLSearchParams(others.map((other) => ["compare", other]));
  const html = await (await call(`v1/jobs/${id}/report?${query}`, { signal })).text();
  // The report's own style sheet is the page's, and the policy would refuse it inline.
  const view = new DOMParser().parseFromString(html.slice(html.indexOf("<body>")), "text/html").querySelector("article");
  byId("status").textContent = "";
  byId("view").append(view);
  view.querySelector("h2").focus({ preventScroll: true });
  byId("download").hidden = byId("decompose").hidden = others.length > 0 || job.status !== "succeeded" || job.kind !== "completion";
  byId("download").textContent = view.dataset.format === "top" ? "Download each row's top 10" : "Download the filled file";
  byId("download").onclick = handler(() => download(id, view.dataset.format));
}

async function follow(id, signal) {
  const misfits = [];
  byId("status").textContent = "Loading…";
  try {
    for await (const job of events(`v1/jobs/${id}/events`, signal)) {
      if (job.completed_at) return job;
      const { progress } = job;
      byId("cancel").hidden = false;
      byId("status").textContent = progress
        ? `Running (${progress.phase}): iteration ${progress.iteration}, rank ${progress.rank}, misfit ${progress.residual.toPrecision(2)}`
        : job.status === "queued" ? "Waiting for a worker…" : "Starting…";
      if (progress) draw(misfits, misfits.push(Math.log10(progress.residual + 1e-16)));
    }
    throw new Error("The connection was lost, or the job was deleted. Reload the page to look again.");
  } finally {
    byId("cancel").hidden = true;
    byId("status").textContent = "";
    byId("live").firstChild.removeAttribute("points");
  }
}

function draw(values, count) {
  const high = Math.max(...values), range = high - Math.min(...values) || 1;
  const points = values.map((value, index) => `${(600 * index) / Math.max(count - 1, 10)},${5 + (150 * (high - value)) / range}`);
  byId("live").firstChild.setAttribute("points", points.join(" "));
}

async function download(id, format) {
  const path = `v1/jobs/${id}/arrays`;
  // A long file with no blank value has nothing to fill, and gets each row's best columns instead.
  const [name, reply] = format === "top" ? ["top.csv", await call(`${path}/top?format=csv`)] : [`filled.${format}`, await call(`${path}/matrix?format=${format}`)];
  const href = URL.createObjectURL(await reply.blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
