// From a file to a submitted job. What is on the screen is what runs.

import { call, post, Refusal } from "./api.js";
import { byId, element, handler, latestOnly, oneAtATime } from "./dom.js";
import { examples } from "./examples.js";
import { clearErrors, showBeside } from "./fields.js";
import { showCauses, showReading } from "./preview.js";
import { queryFor, resetOptions } from "./read-options.js";
import { Settings } from "./settings.js";

const TYPING_MILLISECONDS = 700;
const settings = new Settings({ interval: 0.9 });
const nextSignal = latestOnly();
let file, upload, typing;

// The upload of the file under the options as they now stand, or null if that was refused.
function currentUpload() {
  const query = String(queryFor(file));
  if (upload?.file !== file || upload.query !== query) {
    // Jobs keep their own data.
    upload?.stored.then((stored) => stored && call(`v1/matrices/${stored.id}`, { method: "DELETE" })).catch(() => {});
    const own = (upload = { file, query, stored: send(query, nextSignal()) });
    own.stored.catch(() => (own.query = null));
  }
  return upload.stored;
}

async function send(query, signal) {
  byId("read-as").textContent = "Reading…";
  clearErrors(byId("reading"));
  try {
    const stored = await (await call(`v1/matrices?${query}`, { method: "POST", body: file, signal })).json();
    signal.throwIfAborted();
    showReading(stored, read);
    return stored;
  } catch (error) {
    signal.throwIfAborted();
    byId("read-as").textContent = "";
    if (!(error instanceof Refusal && error.status < 429)) throw error;
    const causes = error.causes.length ? error.causes : [{ message: error.message }];
    showCauses(causes, read);
    for (const { message } of causes.filter(({ choices }) => !choices?.length)) {
      byId("corrections").open = true;
      showBeside(byId("read-options"), message, false);
    }
    return null;
  }
}

export const read = handler(() => file && currentUpload());

function choose(chosen) {
  if (!chosen) return;
  file = chosen;
  resetOptions();
  byId("file-name").textContent = file.name;
  byId("causes").replaceChildren();
  [byId("reading").hidden, byId("solving").hidden, byId("preview").hidden] = [false, false, true];
  return currentUpload();
}

async function run() {
  const stored = await currentUpload();
  if (!stored) return byId("reading").scrollIntoView();
  await settings.submit(async (request) => {
    request.recommend ??= stored.reading?.layout === "long" || null;
    location.hash = (await post("v1/completions", { matrix_id: stored.id, ...request })).id;
    // Until the page has turned, another click is still the same one.
    await new Promise((turned) => addEventListener("hashchange", turned, { once: true }));
  });
}

for (const [textContent, make] of Object.entries(examples)) {
  byId("examples").append(element("button", { textContent, onclick: handler(() => choose(make())) }));
}
byId("place-for-settings").replaceWith(settings.node);
byId("file").onchange = handler(({ target }) => {
  const [chosen] = target.files;
  target.value = ""; // Or the same file, chosen again after an edit, would fire no event.
  return choose(chosen);
});
byId("drop").ondragover = (event) => (event.preventDefault(), byId("drop").classList.add("over"));
byId("drop").ondragleave = () => byId("drop").classList.remove("over");
byId("drop").ondrop = handler((event) => (byId("drop").classList.remove("over"), choose(event.dataTransfer.files[0])));
byId("read-options").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(read, TYPING_MILLISECONDS);
};
byId("reading").onsubmit = read;
byId("solving").onsubmit = oneAtATime(run);
