// Downloading a job's result under its file's name.

import { call, post } from "./api.js";
import { element, fromTemplate, oneAtATime } from "./dom.js";
import { formatOf } from "./read-options.js";

const ARRAYS = {
  matrix: ["the filled file", "filled"],
  filled: ["a list of the fills", "fills"],
  lower: ["the intervals' lower ends", "lower"],
  upper: ["the intervals' upper ends", "upper"],
  recommended: ["10 recommendations for each row", "recommended"],
  top: ["each row's 10 highest fills", "top"],
  suspects: ["a list of the suspect cells", "suspects"],
};
const TABLE_FORMATS = ["csv", "tsv", "xlsx", "parquet"];
const INSTEAD = { xls: "xlsx", ods: "xlsx", npz: "npy", dta: "csv", sav: "csv", sas7bdat: "csv", xpt: "csv" };

export function takingForm(job, { format: own, arrays }) {
  const node = fromTemplate("taking"), form = node.firstElementChild, { array, format, decompose } = form.elements;
  const offerFormats = () => {
    const isWhole = ["matrix", "lower", "upper"].includes(array.value);
    const formats = isWhole ? new Set([INSTEAD[own] ?? own, ...TABLE_FORMATS, "npy", "mtx"]) : TABLE_FORMATS;
    format.replaceChildren(...[...formats].map((name) => new Option(name)));
  };
  array.append(...arrays.split(" ").map((name) => new Option(ARRAYS[name][0], name)));
  array.onchange = offerFormats;
  offerFormats();
  form.onsubmit = oneAtATime(() => download(job, array.value, format.value));
  decompose.onclick = oneAtATime(async () => {
    location.hash = (await post("v1/decompositions", { job_id: job.id, center: true, scale: true })).id;
  });
  return node;
}

function fileName(sent, array, format) {
  const [, stem, ending] = (sent ?? "matrix").replace(/\.gz$/i, "").match(/^(.*?)(?:\.(\w+))?$/s);
  return `${stem}-${ARRAYS[array][1]}.${ending && formatOf(sent) === format ? ending : format}`;
}

async function download(job, array, format) {
  const reply = await call(`v1/jobs/${job.id}/arrays/${array}?format=${format}&as_table=true`);
  const href = URL.createObjectURL(await reply.blob());
  element("a", { href, download: fileName(job.name, array, format) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
