// Everything from a file or the server goes into the page as text, through these.

export const byId = (id) => document.getElementById(id);

export const fromTemplate = (id) => element("div", {}, byId(id).content.cloneNode(true));

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function showProblem(message) {
  byId("problem").textContent = message;
  byId("problem").hidden = !message;
  if (message) byId("problem").scrollIntoView({ block: "nearest" });
}

// An event handler whose failure is shown, and not only logged.
export const handler = (work) => async (event) => {
  if (event?.type === "submit" || event?.type === "drop") event.preventDefault();
  showProblem("");
  try {
    await work(event);
  } catch (error) {
    if (error.name !== "AbortError") showProblem(error.message);
  }
};

// A handler that ignores its event while it is still at work on the last, as after a double click.
export function oneAtATime(work) {
  let isBusy = false;
  return handler(async (event) => {
    if (isBusy) return;
    isBusy = true;
    try {
      await work(event);
    } finally {
      isBusy = false;
    }
  });
}

// Gives a new signal each time, and aborts the one before: the last request wins.
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    return (controller = new AbortController()).signal;
  };
}
