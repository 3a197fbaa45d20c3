"""What a job may cost, and where it queues."""

import math
from dataclasses import dataclass
from typing import TypeVar

from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.errors import TooLarge
from rankfill.data.partitioned import MOST_KEPT
from rankfill.pipelines.options import Options
from rankfill.predictors.blending import BYTES_A_CELL, MOST_CELLS
from rankfill.preprocessing.ordering import LEAST_KNOWN_OF_SERIES, MOST_CELLS_AN_ENTRY
from rankfill.preprocessing.panel import MOST_SERIES_CELLS
from rankfill.solvers.base import Solver
from rankfill_worker.jobs.record import Lane
from rankfill_worker.settings import MIB, Settings

_S = TypeVar("_S", bound=Solver)

# Entries times iterations, up to which a job is small.
_SMALL_WORK = 1e9
# Peak memory, rounded up: copies of the entries, whole or in parts, and copies of the factors for each unit of rank.
_BYTES_PER_ENTRY, _BYTES_PER_ENTRY_IN_PARTS, _BYTES_PER_FACTOR = 110, 35, 160
USUAL_RANK = 10
_BYTES_A_SERIES_CELL = 60


@dataclass(frozen=True)
class Footprint:
    """What a job's memory on this machine depends on, but for the rank."""

    shape: tuple[int, int]
    entry_bytes: int

    @classmethod
    def whole(cls, shape: tuple[int, int], n_entries: int) -> "Footprint":
        return cls(shape, n_entries * _BYTES_PER_ENTRY)

    @property
    def bytes_per_rank(self) -> int:
        return sum(self.shape) * _BYTES_PER_FACTOR

    def at(self, rank: int) -> int:
        return self.entry_bytes + self.bytes_per_rank * min(rank, *self.shape)


def footprint(options: Options, dataset: Dataset, settings: Settings) -> Footprint:
    solver, observed = options.solver, dataset.observed
    cells = math.prod(observed.shape)
    may_correct = solver.wants_corrections and cells <= min(MOST_CELLS, MOST_CELLS_AN_ENTRY * len(observed))
    may_be_series = cells <= MOST_SERIES_CELLS and observed.density >= LEAST_KNOWN_OF_SERIES
    corrections = cells * (_BYTES_A_SERIES_CELL if may_be_series else BYTES_A_CELL) * may_correct
    if goes_to_cluster(solver, observed, settings):
        return Footprint(observed.shape, corrections)
    if not solver.works_in_parts:
        return Footprint.whole(observed.shape, len(observed))
    kept = min(len(observed), MOST_KEPT)
    entries = kept * _BYTES_PER_ENTRY + (len(observed) - kept) * _BYTES_PER_ENTRY_IN_PARTS
    return Footprint(observed.shape, entries + corrections)


def goes_to_cluster(solver: Solver, observed: Observed, settings: Settings) -> bool:
    return bool(settings.dask_url) and solver.works_in_parts and len(observed) >= settings.dask_min_entries


def check(job: Footprint, rank: int | None, settings: Settings) -> int:
    """Returns the estimate."""
    if rank and rank > settings.max_rank:
        raise TooLarge(f"The rank is {rank:,}; the limit is {settings.max_rank:,}.")
    needed = job.at(rank or USUAL_RANK)
    if needed > (limit := settings.max_job_bytes):
        raise TooLarge(f"The job needs about {needed / MIB:,.0f} MiB of memory; the limit is {limit / MIB:,.0f} MiB.")
    return needed


def check_iterations(solver: Solver, settings: Settings) -> None:
    if solver.max_iterations > settings.max_iterations and "max_iterations" in solver.model_fields_set:
        raise TooLarge(f"solver.max_iterations is {solver.max_iterations:,}; the limit is {settings.max_iterations:,}.")


def capped(solver: _S, settings: Settings) -> _S:
    """A default above the operator's limit gives way to it."""
    return solver.model_copy(update={"max_iterations": min(solver.max_iterations, settings.max_iterations)})


def affordable_rank(job: Footprint, settings: Settings) -> int:
    return max(1, min(settings.max_rank, (settings.max_job_bytes - job.entry_bytes) // job.bytes_per_rank))


@dataclass(frozen=True)
class Admission:
    lane: Lane
    memory: int

    @classmethod
    def of(cls, work: int, memory: int) -> "Admission":
        return cls(Lane.SMALL if work <= _SMALL_WORK else Lane.LARGE, memory)
