// The solver and the options of a completion, for a first run and for another.

import { Refusal, schemaOf } from "./api.js";
import { fromTemplate } from "./dom.js";
import { clearErrors, fieldFor, filledIn, showBeside } from "./fields.js";

const OPTIONS = ["interval", "draws", "outliers", "symmetric", "periods", "recommend", "validation", "bounds"];
const { properties } = schemaOf("CompletionRequest");
const solvers = properties.solver.discriminator.mapping;

export class Settings {
  node = fromTemplate("settings");

  constructor({ solver: { name: solver = "auto", ...parameters } = {}, ...options }) {
    this.#part("options").append(...OPTIONS.map((name) => fieldFor(name, properties[name])));
    this.#part("solver").append(...Object.keys(solvers).map((name) => new Option(name, name, false, name === solver)));
    this.#part("solver").onchange = () => this.#showSolver();
    this.#showSolver();
    for (const [name, value] of Object.entries({ ...options, ...parameters })) {
      const control = this.node.querySelector(`[name=${name}]`), text = typeof value === "string" ? value : JSON.stringify(value);
      if (control && control.placeholder !== text) control.value = text;
    }
  }

  // Gives `send` the request. What is wrong with it is shown beside its field.
  async submit(send) {
    clearErrors(this.node);
    try {
      const solver = { name: this.#part("solver").value, ...this.#values("parameters") };
      const usual = Object.fromEntries(OPTIONS.map((name) => [name, properties[name].default ?? null]));
      await send({ ...usual, ...this.#values("options"), solver });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (!showBeside(this.node, error.message)) this.#part("error").textContent = error.message.replaceAll("`", "");
    }
  }

  #part(name) {
    return this.node.querySelector(`[data-part=${name}]`);
  }

  #showSolver() {
    const schema = schemaOf(solvers[this.#part("solver").value]);
    const parameters = Object.entries(schema.properties).filter(([name]) => name !== "name");
    this.#part("about").textContent = schema.description.split("\n\n")[0].replaceAll("`", "");
    this.#part("parameters").replaceChildren(...parameters.map(([name, property]) => fieldFor(name, property)));
  }

  #values(part) {
    return Object.fromEntries(filledIn(this.#part(part)).map((control) => [control.name, valueOf(control)]));
  }
}

function valueOf({ name, value, dataset }) {
  try {
    return dataset.type === "string" ? value : JSON.parse(value);
  } catch {
    const wanted = { number: "a number, such as 0.5", integer: "a whole number" }[dataset.type] ?? "written as in JSON";
    throw new Refusal({ detail: `${name}: This must be ${wanted}.` });
  }
}
