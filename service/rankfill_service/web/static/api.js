import { byId } from "./dom.js";

export async function call(path, options = {}) {
  const key = sessionStorage.getItem("key");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const reply = await fetch(`.${path}`, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Check that it runs, then try again.");
  });
  if (reply.status === 401) {
    byId("key-form").hidden = false;
    throw new Error(key ? "The server does not know that key. Enter another." : "");
  }
  if (!reply.ok) throw new Error((await reply.json()).detail);
  return reply;
}

export const get = async (path) => (await call(path)).json();

export const post = async (path, request) => (await call(path, { method: "POST", body: JSON.stringify(request) })).json();

// EventSource cannot send a key, so the stream is read here.
export async function* events(path, signal) {
  const reader = (await call(path, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let held = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (held + part.value).split("\n");
    held = lines.pop();
    yield* lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6)));
  }
}
