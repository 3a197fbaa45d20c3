"""Health and metrics."""

from collections.abc import Iterator
from typing import Literal

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from pydantic import BaseModel

from rankfill_service.backend import Backend
from rankfill_service.dependencies import TheBackend, authenticate
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.record import Status
from rankfill_worker.jobs.tallies import BUCKET_SECONDS, Tallies

router = APIRouter(tags=["operations"])


class Health(BaseModel):
    status: Literal["ok"]


@router.get("/healthz")
async def check_alive() -> Health:
    """The API process is up."""
    return Health(status="ok")


@router.get("/readyz")
def check_ready(backend: TheBackend) -> Health:
    """Redis and a worker are up."""
    if not backend.database.redis.exists(keys.WORKER_ALIVE):
        raise HTTPException(503, "No worker is running.")
    return Health(status="ok")


@router.get("/metrics", response_class=PlainTextResponse, dependencies=[Depends(authenticate)])
def get_metrics(backend: TheBackend) -> PlainTextResponse:
    """For Prometheus. The figures cover the whole service, whichever API process answers."""
    return PlainTextResponse(generate_latest(_FromRedis(backend)), media_type=CONTENT_TYPE_LATEST)


class _FromRedis(Collector):
    def __init__(self, backend: Backend) -> None:
        self._redis = backend.database.redis

    def collect(self) -> Iterator[Metric]:
        tallies = Tallies(self._redis)
        yield GaugeMetricFamily("rankfill_queue_depth", "Jobs waiting.", self._redis.scard(keys.QUEUED))
        yield GaugeMetricFamily("rankfill_jobs_running", "Jobs running.", self._redis.scard(keys.RUNNING))
        yield GaugeMetricFamily("rankfill_worker_up", "1 if a worker is up.", self._redis.exists(keys.WORKER_ALIVE))
        yield CounterMetricFamily("rankfill_requeues", "Attempts that were cut short.", tallies.total("requeued"))
        outcomes = CounterMetricFamily("rankfill_jobs", "Jobs that have ended.", labels=["status"])
        for status in Status:
            if status.is_final:
                outcomes.add_metric([status], tallies.total(status))
        yield outcomes
        for name, meaning in (
            ("wait", "From submission to the first start."),
            ("run", "From the last start to the end."),
        ):
            buckets = list(zip(map(floatToGoString, BUCKET_SECONDS), tallies.cumulative_counts(name), strict=True))
            yield HistogramMetricFamily(f"rankfill_job_{name}_seconds", meaning, buckets, tallies.total(name))
