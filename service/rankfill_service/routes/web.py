"""The web page and the reports."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse, HTMLResponse

from rankfill_service.backend import Backend
from rankfill_service.dependencies import OwnJob, TheBackend, finished_completion
from rankfill_service.effort import expect
from rankfill_service.helpers import answer
from rankfill_worker.jobs.record import Record

router = APIRouter()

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
    compare: Annotated[list[str], Query(max_length=9, description="Other completions to set beside this one.")] = [],  # noqa: B006
) -> HTMLResponse:
    """The job as one HTML file that loads nothing else."""
    others = [await to_thread.run_sync(backend.jobs.get, record.owner, job_id) for job_id in compare]
    for job in (record, *others) if others else ():
        finished_completion(job)
    url = (backend.settings.public_url or str(request.base_url)).rstrip("/")
    with_key = request.app.state.access.needs_key
    html, policy = await answer(request, partial(_drawn, backend, record, others, url, with_key))
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


def _drawn(backend: Backend, record: Record, others: list[Record], url: str, with_key: bool) -> tuple[str, str]:
    """In a helper process: drawing is slow, and matplotlib is not safe in threads."""
    expect(math.inf)
    from rankfill_service.web import jobs, report

    return jobs.job_page(backend, record, others, url, with_key).html(), report.POLICY
