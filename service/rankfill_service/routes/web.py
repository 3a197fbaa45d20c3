"""The web page and the reports."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse, HTMLResponse

from rankfill_service.backend import Backend
from rankfill_service.dependencies import FinishedCompletion, OwnJob, TheBackend, finished_completion
from rankfill_service.effort import expect, expect_isolation
from rankfill_service.helpers import answer
from rankfill_worker.jobs.record import Record

router = APIRouter()

Place = Annotated[int, Query(ge=0, lt=2**31)]

STATIC = Path(__file__).parents[1] / "web" / "static"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@router.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(STATIC.parent / "templates" / "index.html", headers={"Content-Security-Policy": _POLICY})


@router.get("/v1/jobs/{job_id}/report", response_class=HTMLResponse, tags=["results"])
async def get_report(
    request: Request,
    record: OwnJob,
    backend: TheBackend,
    compare: Annotated[list[str], Query(max_length=99, description="Other completions to set beside this one.")] = [],  # noqa: B006
) -> HTMLResponse:
    """The job as one HTML file that loads nothing else."""
    others = [await to_thread.run_sync(backend.jobs.get, record.owner, job_id) for job_id in compare]
    for job in (record, *others) if others else ():
        finished_completion(job)
    url = (backend.settings.public_url or str(request.base_url)).rstrip("/")
    with_key = request.app.state.access.needs_key
    html, policy = await answer(request, partial(_drawn, backend, record, others, url, with_key))
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


@router.get("/v1/jobs/{job_id}/report/table", response_class=HTMLResponse, tags=["results"])
async def get_report_table(
    request: Request, record: FinishedCompletion, backend: TheBackend, first_row: Place = 0, first_column: Place = 0
) -> HTMLResponse:
    """Another page of the report's filled table, as a piece of HTML."""
    return _piece(await answer(request, partial(_part, "table_part", backend, record, first_row, first_column)))


@router.get("/v1/jobs/{job_id}/report/column", response_class=HTMLResponse, tags=["results"])
async def get_report_column(
    request: Request,
    record: FinishedCompletion,
    backend: TheBackend,
    index: Place = 0,
    entity: Place = 0,
    first_step: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
) -> HTMLResponse:
    """The report's plots for another column, entity or stretch of time, as a piece of HTML."""
    return _piece(await answer(request, partial(_part, "column_part", backend, record, index, entity, first_step)))


def _drawn(backend: Backend, record: Record, others: list[Record], url: str, with_key: bool) -> tuple[str, str]:
    """In a helper process: drawing is slow, and matplotlib is not safe in threads."""
    expect(math.inf)
    from rankfill_service.web import jobs, report

    return jobs.job_page(backend, record, others, url, with_key).html(), report.POLICY


def _part(name: str, *arguments: object) -> str:
    expect_isolation()
    from rankfill_service.web import jobs

    return getattr(jobs, name)(*arguments)


def _piece(html: str) -> HTMLResponse:
    return HTMLResponse(html, headers={"Content-Security-Policy": "default-src 'none'; img-src data:"})
