"""What a job may cost, and where it queues."""

import math
from dataclasses import dataclass

from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.errors import TooLarge
from rankfill.data.partitioned import MOST_KEPT
from rankfill.pipelines.options import Options
from rankfill.pipelines.ranking import SCORES_AT_ONCE
from rankfill.predictors.blending import BYTES_A_CELL, MOST_CELLS
from rankfill.predictors.ranker import MOST_VECTORS
from rankfill.predictors.tabular.fitting import MOST_TREES, TREE_ROWS
from rankfill.predictors.temporal.series import TILE_CELLS
from rankfill.preprocessing.ordering import LEAST_KNOWN_OF_SERIES, MOST_CELLS_AN_ENTRY
from rankfill.preprocessing.panel import MOST_SERIES_CELLS
from rankfill.preprocessing.types import MOST_VARIABLES
from rankfill.solvers.base import Solver
from rankfill_worker.jobs.record import Lane
from rankfill_worker.settings import MIB, Settings

# Entries times iterations, up to which a job is small.
_SMALL_WORK = 1e9
# Peak memory, rounded up: copies of the entries, whole or in parts, and copies of the factors for each unit of rank.
_BYTES_PER_ENTRY, _BYTES_PER_ENTRY_IN_PARTS, _BYTES_PER_FACTOR = 110, 35, 160
USUAL_RANK = 10
_BYTES_A_SERIES_CELL, _BYTES_A_TILE_CELL, _BYTES_A_TREE_ROW = 60, 500, 40
_BYTES_A_VECTOR_ITEM, _BYTES_A_SCORE = 16, 16


@dataclass(frozen=True)
class Footprint:
    """What a job's memory on this machine depends on, but for the rank."""

    shape: tuple[int, int]
    entry_bytes: int

    @classmethod
    def whole(cls, shape: tuple[int, int], n_entries: int) -> Footprint:
        return cls(shape, n_entries * _BYTES_PER_ENTRY)

    @property
    def bytes_per_rank(self) -> int:
        return sum(self.shape) * _BYTES_PER_FACTOR

    def at(self, rank: int) -> int:
        return self.entry_bytes + self.bytes_per_rank * min(rank, *self.shape)


def footprint(options: Options, dataset: Dataset, settings: Settings) -> Footprint:
    solver, observed = options.solver, dataset.observed
    corrections = _for_corrections(dataset) * solver.wants_corrections
    if options.recommend or (options.recommend is None and dataset.is_implicit):
        corrections += sum(observed.shape) * min(*observed.shape, MOST_VECTORS) * _BYTES_A_VECTOR_ITEM
        corrections += min(math.prod(observed.shape), SCORES_AT_ONCE) * _BYTES_A_SCORE
    if goes_to_cluster(solver, observed, settings):
        return Footprint(observed.shape, corrections)
    if not solver.works_in_parts:
        return Footprint(observed.shape, len(observed) * _BYTES_PER_ENTRY + corrections)
    kept = min(len(observed), MOST_KEPT)
    entries = kept * _BYTES_PER_ENTRY + (len(observed) - kept) * _BYTES_PER_ENTRY_IN_PARTS
    return Footprint(observed.shape, entries + corrections)


def _for_corrections(dataset: Dataset) -> int:
    """Which predictors help is found out later, so each counts if the shape allows it. They are fitted in turn."""
    observed, cells = dataset.observed, math.prod(dataset.observed.shape)
    n_variables = min(observed.shape) * (min(observed.shape) <= MOST_VARIABLES)
    n_variables += len(dataset.categories.words.array) if dataset.categories else 0
    forests = n_variables * min(max(observed.shape) * MOST_TREES, TREE_ROWS) * _BYTES_A_TREE_ROW
    if cells > min(MOST_CELLS, MOST_CELLS_AN_ENTRY * len(observed)):
        return forests * bool(dataset.categories)
    if cells > MOST_SERIES_CELLS or observed.density < LEAST_KNOWN_OF_SERIES:
        return cells * BYTES_A_CELL + forests
    return cells * _BYTES_A_SERIES_CELL + max(forests, min(cells, TILE_CELLS) * _BYTES_A_TILE_CELL)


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


def capped[S: Solver](solver: S, settings: Settings) -> S:
    """A default above the operator's limit gives way to it."""
    return solver.model_copy(update={"max_iterations": min(solver.max_iterations, settings.max_iterations)})


def affordable_rank(job: Footprint, settings: Settings) -> int:
    return max(1, min(settings.max_rank, (settings.max_job_bytes - job.entry_bytes) // job.bytes_per_rank))


@dataclass(frozen=True)
class Admission:
    lane: Lane
    memory: int

    @classmethod
    def of(cls, work: int, memory: int) -> Admission:
        return cls(Lane.SMALL if work <= _SMALL_WORK else Lane.LARGE, memory)


def admit_completion(options: Options, dataset: Dataset, settings: Settings) -> Admission:
    """Refuses what is past a limit or does not suit the data, and says where the rest should queue."""
    check_iterations(options.solver, settings)
    memory = check(footprint(options, dataset, settings), getattr(options.solver, "rank", None), settings)
    options.check(dataset.observed)
    return Admission.of((len(dataset.observed) + 10_000) * options.solver.max_iterations, memory)
