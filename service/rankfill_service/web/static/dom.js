// Everything from a file or the server goes into the page as text, through these.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function showProblem(message) {
  byId("problem").textContent = message;
  byId("problem").hidden = !message;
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
