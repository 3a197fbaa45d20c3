"""The report of a stored job, or the comparison of several."""

import shlex

import orjson

from rankfill.formats.bundles import rebuild
from rankfill.pipelines.decomposition import Decomposition
from rankfill_service.backend import Backend
from rankfill_service.web.report import Page, Result, comparison_page, completion_page, decomposition_page, solver_page
from rankfill_worker.jobs.record import Record, Status
from rankfill_worker.tasks.completion import load_model

_ROUTES = {"completion": "completions", "decomposition": "decompositions", "recovery": "recoveries"}
_NEXT_STEPS = {
    Status.QUEUED: "The job is waiting for a worker. Look again in a moment.",
    Status.RUNNING: "The job is running. Look again when it has ended.",
    Status.CANCELED: "The job was canceled. Submit it again to get a result.",
    Status.FAILED: "Change what the message names, and submit the job again.",
}


def job_page(backend: Backend, record: Record, others: list[Record], url: str, with_key: bool) -> Page:
    curl = "curl" + ' -H "Authorization: Bearer $RANKFILL_API_KEY"' * with_key
    store = backend.store
    if others:
        query = "&".join(f"compare={other.id}" for other in others)
        results = {job.id: _result(backend, job) for job in (record, *others)}
        inputs = {
            (len(observed := store.dataset(job.input_name).observed), observed.values[:1000].tobytes())
            for job in (record, *others)
        }
        return comparison_page(
            results, len(inputs) == 1, f"{curl} {shlex.quote(f'{url}/v1/jobs/{record.id}/report?{query}')}"
        )
    command = _submission(curl, url, record)
    if record.status is not Status.SUCCEEDED:
        notes = [record.error.message] if record.error else []
        return Page(f"{record.kind.title()}: {record.status}", command, notes=[*notes, _NEXT_STEPS[record.status]])
    result = _result(backend, record)
    if record.kind == "completion":
        return completion_page(result, load_model(store, record, with_source=True), command)
    if record.kind == "recovery":
        return solver_page("Recovery", result, command)
    decomposition = rebuild(Decomposition, store.read(record.result_name)["decomposition"])
    return decomposition_page(result, decomposition, store.dataset(record.input_name).labels, command)


def _result(backend: Backend, record: Record) -> Result:
    return orjson.loads(backend.store.result_json(record.result_name))


def _submission(curl: str, url: str, record: Record) -> str:
    """Data that came in the request is not repeated, and stands as a placeholder."""
    body = orjson.dumps(_without_nulls((record.sources or {"matrix_id": "YOUR_UPLOAD"}) | record.options)).decode()
    return f"{curl} {shlex.quote(f'{url}/v1/{_ROUTES[record.kind]}')} -H 'Prefer: wait=60' --json {shlex.quote(body)}"


def _without_nulls(value: object) -> object:
    return (
        {key: _without_nulls(item) for key, item in value.items() if item not in (None, [])}
        if isinstance(value, dict)
        else value
    )
