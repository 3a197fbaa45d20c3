// The address's fragment says what to show: nothing for a new file, `jobs`, or the ids of one job or of several.

import { get } from "./api.js";
import { byId, handler, latestOnly } from "./dom.js";
import { showJob } from "./job.js";
import { showList } from "./list.js";
import { read } from "./start.js";

const nextSignal = latestOnly();

const route = handler(async (event) => {
  const signal = nextSignal(), [path, query] = location.hash.slice(1).split("?");
  const ids = path.match(/job_[0-9a-f]+/g), section = ids ? "job" : path === "jobs" ? "jobs" : "start";
  for (const id of ["start", "job", "jobs"]) byId(id).hidden = id !== section;
  document.title = "rankfill";
  if (event) byId(section).querySelector("h1").focus();
  if (ids) return showJob(ids, signal);
  if (section === "jobs") return showList(new URLSearchParams(query), signal);
  await get("v1/jobs?limit=1", signal); // Asks for a key before any file is sent.
  await read();
});

byId("key-form").onsubmit = handler((event) => {
  sessionStorage.setItem("key", byId("key").value.trim());
  byId("key-form").reset();
  byId("key-form").hidden = true;
  return route(event);
});
byId("sign-out").onclick = () => {
  sessionStorage.clear();
  location.hash = "";
  location.reload();
};
addEventListener("hashchange", route);
route();
