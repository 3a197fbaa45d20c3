"""The report of a stored job, its parts, and the comparison of several."""

import shlex
from dataclasses import replace

import orjson

from rankfill_service.backend import Backend
from rankfill_service.web.columns import Columns
from rankfill_service.web.comparison import Run, comparison_page
from rankfill_service.web.report import Page, Result, completion_page, decomposition_page, rendered, solver_page
from rankfill_service.web.sheet import Sheet
from rankfill_worker.jobs.record import Record, Status
from rankfill_worker.tasks.completion import load_model
from rankfill_worker.tasks.decomposition import load_decomposition

_VERDICTS = {
    Status.QUEUED: "The job is waiting for a worker. Look again in a moment.",
    Status.RUNNING: "The job is running. Look again when it has ended.",
    Status.CANCELED: "The job was canceled. Run it again to get a result.",
    Status.FAILED: "The job failed. Change what the message names, and run it again.",
}


def job_page(backend: Backend, record: Record, others: list[Record], url: str, with_key: bool) -> Page:
    curl, address = "curl" + ' -H "Authorization: Bearer $RANKFILL_API_KEY"' * with_key, f"{url}/v1/jobs/{record.id}"
    if others:
        query = "&".join(f"compare={other.id}" for other in others)
        runs = [_run(backend, job) for job in (record, *others)]
        return comparison_page(runs, f"{curl} {shlex.quote(f'{address}/report?{query}')}")
    options = orjson.dumps(_without_nulls(record.options)).decode()
    body = f'{{"options":{options}}}'
    command = f"{curl} {shlex.quote(f'{address}/reruns')} -H 'Prefer: wait=60' -d {shlex.quote(body)}"
    return replace(_page_of(backend, record, command), options=options)


def _page_of(backend: Backend, record: Record, command: str) -> Page:
    title = record.name or record.kind.title()
    if record.status is not Status.SUCCEEDED:
        return Page(title, command, _VERDICTS[record.status], [record.error.message] if record.error else [])
    result = _result(backend, record)
    if record.kind == "completion":
        return completion_page(title, result, _sheet(backend, record), command)
    if record.kind == "recovery":
        return solver_page(title, result, command)
    decomposition = load_decomposition(backend.store, record)
    title = f"Decomposition of {record.name}" if record.name else title
    return decomposition_page(title, result, decomposition, backend.store.dataset(record.input_name).labels, command)


def table_part(backend: Backend, record: Record, first_row: int, first_column: int) -> str:
    return rendered("table", table=_sheet(backend, record).page(first_row, first_column))


def column_part(backend: Backend, record: Record, index: int, entity: int, first_step: int | None) -> str:
    columns = Columns(_sheet(backend, record), _result(backend, record)["validation"])
    return rendered("column", view=columns.view(index, entity, first_step))


def _sheet(backend: Backend, record: Record) -> Sheet:
    return Sheet(backend.kept_models.get(record), backend.settings.size_limits)


def _run(backend: Backend, record: Record) -> Run:
    result, model = _result(backend, record), load_model(backend.store, record)
    return Run(f"{result['solver']['name']} ({', '.join(filter(None, (record.name, record.id[-6:])))})", result, model)


def _result(backend: Backend, record: Record) -> Result:
    return orjson.loads(backend.store.result_json(record.result_name))


def _without_nulls(value: object) -> object:
    return (
        {key: _without_nulls(item) for key, item in value.items() if item not in (None, [])}
        if isinstance(value, dict)
        else value
    )
