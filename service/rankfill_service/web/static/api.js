// Calls to the service. Paths are relative, so the page works under any prefix.

import { byId } from "./dom.js";

export class Refusal extends Error {
  constructor({ detail, status, causes = [] }) {
    super(detail);
    Object.assign(this, { status, causes });
  }
}

// A header holds bytes, so a key goes as UTF-8.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text.replace(/\p{Cc}/gu, "")));

export async function call(path, options = {}) {
  const key = sessionStorage.getItem("key");
  const headers = key ? { Authorization: `Bearer ${asBytes(key)}` } : {};
  const reply = await fetch(path, { ...options, headers }).catch((error) => {
    const cause = options.body instanceof File ? "The file has changed since it was chosen, or the" : "The";
    throw error.name === "AbortError" ? error : new Error(`${cause} server does not answer. Try again.`);
  });
  byId("sign-out").hidden = !key || reply.status === 401;
  if (reply.status === 401) {
    sessionStorage.removeItem("key");
    byId("key-form").hidden = false;
    byId("key").focus();
    throw new Error(key ? "The server does not know that key. Enter another." : "");
  }
  if (reply.ok) return reply;
  // A proxy's own errors are not JSON.
  throw new Refusal(await reply.json().catch(() => ({ detail: `The server answered ${reply.status} ${reply.statusText}.` })));
}

export const get = async (path, signal) => (await call(path, { signal })).json();

export const post = async (path, request) => (await call(path, { method: "POST", body: JSON.stringify(request) })).json();

// A part of a report, which the server has escaped. A report's style sheet is the page's, and is left behind.
export async function getHtml(path, selector, signal) {
  const html = await (await call(path, { signal })).text();
  return new DOMParser().parseFromString(html.slice(html.indexOf("</head>") + 1), "text/html").querySelector(selector);
}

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

export const spec = await (await fetch("openapi.json")).json();

export const schemaOf = (reference) => spec.components.schemas[reference.split("/").pop()];
