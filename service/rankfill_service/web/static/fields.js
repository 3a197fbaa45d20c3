// Form fields from the API's own schemas. A field that is left empty is not sent.

import { element } from "./dom.js";

export function fieldFor(name, property, spec) {
  const variant = property.anyOf?.[0] ?? property;
  const schema = variant.$ref ? spec.components.schemas[variant.$ref.split("/").pop()] : variant;
  const choices = schema.enum ?? (schema.type === "boolean" ? [true, false] : null);
  const usual = String(property.default ?? "automatic");
  const control = choices
    ? element("select", {}, new Option(usual, ""), ...choices.map((choice) => new Option(choice === " " ? "space" : choice, choice)))
    : element("input", { placeholder: { array: "a list", object: "JSON" }[schema.type] ?? usual });
  control.name = name;
  control.dataset.type = schema.type;
  return element("label", { title: property.description ?? "" }, name.replaceAll("_", " "), control);
}

export const filledIn = (container) => [...container.querySelectorAll("[name]")].filter((control) => control.value !== "");

export function valueOf(control) {
  if (control.dataset.type === "string") return control.value;
  try {
    return JSON.parse(control.value);
  } catch {
    throw new Error(`${control.name} must be written as in JSON, such as 0.5 or {"ridge": 1}.`);
  }
}
