"""The singular value decomposition of a whole matrix, and PCA."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.schema import Strict
from rankfill.kernels.arrays import Floats, rms
from rankfill.kernels.blas import one_blas_thread
from rankfill.linalg.lowrank import LowRank
from rankfill.linalg.partial_svd import PartialSvd
from rankfill.loop.driver import Driver, RunPlan, Step
from rankfill.loop.journal import Memory

# Rows times columns times the shorter side, and cells, up to which LAPACK finds every singular value.
_FULL_WORK, _FULL_CELLS = 5e10, 1e8
_USUAL_RANK = 50
_TOLERANCE, _MOST_ITERATIONS = 1e-10, 500


class DecompositionOptions(Strict):
    center: bool = Field(False, description="Subtract each column's mean first, which makes this PCA of the rows.")
    scale: bool = Field(
        False, description="Divide each column by its standard deviation, for columns in different units."
    )
    rank: int | None = Field(None, ge=1, description="The k of the best rank-k approximation, the scores and so on.")
    variance: float | None = Field(None, gt=0, le=1, description="In place of `rank`: the least k that explains this.")
    penalty: float = Field(0, ge=0, description="For regularised PCA: the approximation's singular values lose this.")
    zero_gaps: bool = Field(False, description="Take the cells that are not given for zeros, as in a sparse matrix.")
    truncated: bool | None = Field(None, description="Find only the leading values. Left open, the size decides.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if self.rank and self.variance:
            raise ValueError("give rank or variance, not both")
        return self

    def is_truncated(self, shape: tuple[int, int]) -> bool:
        cells = shape[0] * shape[1]
        return self.truncated if self.truncated is not None else cells > _FULL_CELLS or cells * min(shape) > _FULL_WORK

    def check_has_no_gaps(self, observed: Observed) -> None:
        if observed.density < 1 and not self.zero_gaps:
            row = int(np.argmax(observed.counts < observed.shape[1]))
            raise InvalidInput(
                f"The matrix has gaps, the first in row {row}. Complete it and name that job in `job_id`, "
                "or set `zero_gaps`."
            )


class Norms(BaseModel):
    frobenius: float
    spectral: float
    nuclear: float | None


class DecompositionReport(BaseModel):
    n_rows: int
    n_cols: int
    singular_values: list[float]
    rank: int | None = Field(description="How many singular values are above rounding error.")
    explained: list[float] = Field(description="The share of the squared Frobenius norm in the first 1, 2, ... values.")
    condition_number: float | None = Field(description="Null also where the matrix is rank-deficient.")
    distance_to_rank_deficiency: float | None
    norms: Norms
    k: int = Field(description="The rank of the approximation.")
    approximation_error: float = Field(description="In the Frobenius norm.")
    truncated: bool
    unknown: list[str] = Field(description="The figures that a truncated decomposition leaves null.")
    converged: bool
    solve_seconds: float


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Of the matrix over any `scales`, less `means`."""

    svd: LowRank
    means: Floats
    rank: int | None
    k: int
    penalty: float
    scales: Floats | None = None

    @property
    def kept(self) -> LowRank:
        """Regularised PCA in closed form: truncate, and shrink."""
        x = self.svd.leading(self.k)
        return LowRank(x.u, np.maximum(x.s - self.penalty, 0), x.v)


@one_blas_thread()
def decompose(
    observed: Observed, options: DecompositionOptions, driver: Driver, max_rank: int
) -> tuple[Decomposition, DecompositionReport]:
    scales = _standard_deviations(observed) if options.scale else None
    observed = observed if scales is None else observed.with_values(observed.values / scales[observed.cols])
    (m, n), unit = observed.shape, rms(observed.values) or 1.0
    means = observed.col_sums(observed.values) / m if options.center else np.zeros(n)
    deviations = (observed.values - means[observed.cols]) / unit
    absent = m - observed.col_counts
    total = float(deviations @ deviations + absent @ (means / unit) ** 2)
    if options.is_truncated(observed.shape):
        run = driver.run(
            _leading_steps(observed, means, unit, total, options, max_rank, driver.memory),
            RunPlan("fit", _MOST_ITERATIONS, _TOLERANCE),
        )
        svd = run.step.estimate.times(unit)
        converged = run.stop_reason.converged
    else:
        whole = np.linalg.svd(observed.dense(observed.values) - means, full_matrices=False)
        svd, converged = LowRank(whole.U, whole.S, whole.Vh.T), True
    svd, s = _with_fixed_signs(svd), svd.s
    is_whole, spectral = svd.rank == min(m, n), float(s.max(initial=0.0))
    above_rounding = int(np.count_nonzero(s > max(m, n) * np.finfo(float).eps * spectral))
    rank = above_rounding if is_whole or above_rounding < svd.rank or not total else None
    explained = np.minimum(np.cumsum((s / unit) ** 2) / (total or 1.0), 1)
    k = min(options.rank or _least_reaching(explained, options.variance) or above_rounding, svd.rank)
    result = Decomposition(svd, means, rank, k, options.penalty, scales)
    left_out = np.sum((s[k:] / unit) ** 2) + (0 if rank is not None else max(total - np.sum((s / unit) ** 2), 0))
    smallest = None if rank is None else float(s[-1]) if rank == min(m, n) else 0.0
    return result, DecompositionReport(
        n_rows=m,
        n_cols=n,
        singular_values=s.tolist(),
        rank=rank,
        explained=explained.tolist(),
        condition_number=spectral / smallest if smallest else None,
        distance_to_rank_deficiency=smallest,
        norms=Norms(frobenius=unit * total**0.5, spectral=spectral, nuclear=None if rank is None else float(s.sum())),
        k=k,
        approximation_error=unit * float(left_out + np.sum(((s[:k] - result.kept.s) / unit) ** 2)) ** 0.5,
        truncated=not is_whole,
        unknown=["rank", "condition_number", "distance_to_rank_deficiency", "norms.nuclear"] * (rank is None),
        converged=converged,
        solve_seconds=driver.seconds,
    )


def _standard_deviations(observed: Observed) -> Floats:
    """Of the columns, with their gaps as zeros. A constant one gets 1."""
    m, means = observed.shape[0], observed.col_sums(observed.values) / observed.shape[0]
    squares = observed.col_sums((observed.values - means[observed.cols]) ** 2) + (m - observed.col_counts) * means**2
    deviations = np.sqrt(squares / m)
    return np.where(deviations > 1e-12 * np.abs(means), deviations, 1.0)


def _leading_steps(
    observed: Observed,
    means: Floats,
    unit: float,
    total: float,
    options: DecompositionOptions,
    max_rank: int,
    memory: Memory,
) -> Iterator[Step]:
    """Subspace iteration. The means are the low-rank part, so a sparse matrix stays sparse."""
    subspace, values = PartialSvd(observed.shape, 0, max_rank), observed.with_values(observed.values / unit)
    centering = np.ones((observed.shape[0], 1)), -means[:, None] / unit
    before: Floats = np.zeros(0)
    subspace, count, before = memory.recall(subspace, min(options.rank or _USUAL_RANK, max_rank), before)
    while True:
        x = subspace.leading(values, centering, count + max(10, count // 2)).leading(count)
        change = np.abs(x.s - before).max(initial=0.0) / (x.norm or 1.0) if len(before) == x.rank else np.inf
        falls_short = (
            options.variance is not None and x.norm**2 < options.variance * total * (1 - 1e-12) and x.rank == count
        )
        can_grow = falls_short and count < min(max_rank, *observed.shape)
        before = x.s
        if can_grow and change < 1e-3:
            count = min(2 * count, max_rank)
        memory.keep(subspace, count, before)
        remaining = max(total - x.norm**2, 0.0)
        yield Step(
            x,
            (remaining / (total or 1.0)) ** 0.5,
            remaining * unit**2,
            np.inf if can_grow else change,
            capped=falls_short,
        )


def _least_reaching(explained: Floats, share: float | None) -> int | None:
    return None if share is None else int(np.searchsorted(explained, share - 1e-12)) + 1


def _with_fixed_signs(x: LowRank) -> LowRank:
    """Each right vector's largest entry is positive, so that the same matrix always gives the same scores."""
    signs = np.sign(x.v[np.abs(x.v).argmax(axis=0), np.arange(x.rank)])
    return LowRank(x.u * signs, x.s, x.v * signs)
