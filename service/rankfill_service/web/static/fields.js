// Form fields from the API's own schemas. A field that is left empty is not sent.

import { schemaOf } from "./api.js";
import { element } from "./dom.js";

let nFields = 0;

export function fieldFor(name, property) {
  const variant = property.anyOf?.[0] ?? property;
  const schema = variant.$ref ? schemaOf(variant.$ref) : variant;
  const choices = schema.enum ?? (schema.type === "boolean" ? [true, false] : null);
  const usual = String(property.default ?? "automatic");
  const isWords = schema.type === "array" && schema.items.type === "string";
  const control = choices
    ? element("select", {}, new Option(usual, ""), ...choices.map((choice) => new Option(choice === " " ? "space" : choice, choice)))
    : isWords
      ? element("textarea", { rows: 2, placeholder: "one on each line" })
      : element("input", { placeholder: { array: "such as [7, 30]", object: "JSON" }[schema.type] ?? usual });
  const id = `field-${++nFields}`;
  Object.assign(control, { name, id, title: (property.description ?? "").replaceAll("`", "") });
  control.dataset.type = schema.type;
  control.setAttribute("aria-describedby", `${id}-error`);
  const label = element("label", { htmlFor: id }, name.replaceAll("_", " "));
  return element("div", {}, label, control, element("p", { className: "error", id: `${id}-error` }));
}

export const filledIn = (container) => [...container.querySelectorAll("[name]")].filter((control) => control.value !== "");

export const linesOf = (control) => control.value.split("\n").map((line) => line.trim()).filter(Boolean);

export function clearErrors(container) {
  for (const error of container.querySelectorAll(".error")) error.textContent = "";
  for (const control of container.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

// Beside the field that it names. Returns false if it names none of these.
export function showBeside(container, message, takesFocus = true) {
  const controls = filledIn(container);
  const placed = message.split("; ").filter((cause) => {
    const [, place = "", text = cause] = cause.match(/^([\w.[\]`]+): (.*)/s) ?? [];
    const names = (words) => controls.findLast(({ name }) => words.split(/\W+/).includes(name));
    const control = names(place) ?? names(cause);
    if (!control) return false;
    control.nextElementSibling.textContent = text.replace(/^Input should/, "This must").replaceAll("`", "");
    control.ariaInvalid = "true";
    control.closest("details").open = true;
    if (takesFocus) control.focus();
    return true;
  });
  return placed.length > 0;
}
