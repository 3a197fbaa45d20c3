import createClient from "openapi-fetch";
import type { paths } from "./schema.js";

const client = createClient<paths>({ baseUrl: process.argv[2] });
const submitted = await client.POST("/v1/completions", {
  body: { matrix: [[1, 2, 5], [2, 4, 10], [3, 6, 15], [4, 8, null]], solver: { name: "auto" } },
});
const { data: job } = await client.GET("/v1/jobs/{job_id}", {
  params: { path: { job_id: submitted.data!.id }, header: { Prefer: "wait=60" } },
});
if (job?.result?.kind === "completion") console.log(job.result.matrix![3][2]);
