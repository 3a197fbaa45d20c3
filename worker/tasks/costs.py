"""What a job may cost, and where it queues."""

from typing import TypeVar

from core.errors import TooLarge
from core.observed import Observed
from core.solvers.base import Solver
from worker.jobs.record import Lane
from worker.settings import MIB, Settings

_S = TypeVar("_S", bound=Solver)

# Entries times iterations, up to which a job is small.
_SMALL_WORK = 1e9
# Peak memory, rounded up: copies of the entries, and copies of the factors for each unit of rank.
_BYTES_PER_ENTRY, _BYTES_PER_LINE_AND_RANK, _USUAL_RANK = 110, 160, 10


def check(shape: tuple[int, int], n_entries: int, rank: int | None, settings: Settings) -> None:
    if rank and rank > settings.max_rank:
        raise TooLarge(f"The rank is {rank:,}; the limit is {settings.max_rank:,}.")
    needed = n_entries * _BYTES_PER_ENTRY + sum(shape) * _BYTES_PER_LINE_AND_RANK * min(rank or _USUAL_RANK, *shape)
    if needed > (limit := settings.max_job_bytes):
        raise TooLarge(f"The job needs about {needed / MIB:,.0f} MiB of memory; the limit is {limit / MIB:,.0f} MiB.")


def check_iterations(solver: Solver, settings: Settings) -> None:
    if solver.max_iterations > settings.max_iterations and "max_iterations" in solver.model_fields_set:
        raise TooLarge(f"solver.max_iterations is {solver.max_iterations:,}; the limit is {settings.max_iterations:,}.")


def capped(solver: _S, settings: Settings) -> _S:
    """A default above the operator's limit gives way to it."""
    return solver.model_copy(update={"max_iterations": min(solver.max_iterations, settings.max_iterations)})


def affordable_rank(observed: Observed, settings: Settings) -> int:
    spare_bytes = settings.max_job_bytes - len(observed) * _BYTES_PER_ENTRY
    return max(1, min(settings.max_rank, spare_bytes // (sum(observed.shape) * _BYTES_PER_LINE_AND_RANK)))


def lane(work: int) -> Lane:
    return Lane.SMALL if work <= _SMALL_WORK else Lane.LARGE
