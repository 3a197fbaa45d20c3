"""A low-rank matrix or a sparse vector, from any linear measurements y = A(X)."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.schema import Strict
from rankfill.evaluation import diagnostics
from rankfill.kernels.arrays import Floats, rms
from rankfill.kernels.blas import one_blas_thread
from rankfill.linalg.lowrank import LowRank
from rankfill.loop.driver import Driver, Iteration, Rule, Run, RunPlan, Step, StopReason
from rankfill.model.report import ResultWarning, WarningCode
from rankfill.preprocessing.standardization import column_sizes
from rankfill.solvers.base import Units
from rankfill.solvers.proximal import Apgl, Enm, ProximalSolver, Reweighted
from rankfill.solvers.spaces import Combinations, Operator, Space, Vector, Vectors
from rankfill.solvers.tuning import HeldOutWatch, at_noise_floor

RecoverySolver = Annotated[Enm | Reweighted | Apgl, Field(discriminator="name")]

_FEWEST_HELD_OUT = 5
_MATCHED = 1e-4


class RecoveryOptions(Strict):
    shape: list[Annotated[int, Field(ge=1)]] | None = Field(
        None, min_length=2, max_length=2, description="Of the unknown matrix. Left out, the unknown is a sparse vector."
    )
    solver: RecoverySolver = Enm(name="enm")

    def check(self, operator: Observed, n_measurements: int) -> None:
        if operator.shape[0] != n_measurements:
            raise InvalidInput(f"operator has {operator.shape[0]} rows, but there are {n_measurements} measurements.")
        if self.shape and self.shape[0] * self.shape[1] != operator.shape[1]:
            raise InvalidInput(
                f"operator has {operator.shape[1]} columns, but shape has {self.shape[0] * self.shape[1]} cells."
            )
        if self.solver.offsets or self.solver.scaling not in (None, "none"):
            raise InvalidInput("solver: offsets and scaling are for completions only.")


class RecoveryReport(BaseModel):
    rank: int = Field(description="For a vector, how many entries are not zero.")
    singular_values: list[float] = Field(description="For a vector, those entries' magnitudes.")
    iterations: int
    converged: bool
    stop_reason: StopReason
    solve_seconds: float
    solver: RecoverySolver
    warnings: list[ResultWarning]
    history: list[Iteration]


@one_blas_thread()
def recover(
    entries: Observed, measurements: Floats, options: RecoveryOptions, driver: Driver, max_rank: int
) -> tuple[LowRank, RecoveryReport]:
    """A vector comes back as a matrix of one column."""
    if options.solver.noise in (None, 0) and not options.solver.states_problem:
        entries, measurements = _in_one_unit(entries, measurements)
    recovery = _Recovery(
        Operator(entries), measurements / (unit := rms(measurements) or 1.0), unit, options, driver, max_rank
    )
    solver, count = options.solver, len(measurements)
    everything, noisy = np.ones(count, dtype=bool), bool(solver.noise)
    run = recovery.run(solver, everything, "fit", at_noise_floor(solver.noise, unit))
    is_open = solver.noise is None and not solver.states_problem
    if is_open and recovery.freedom(run.step) >= count >= 10 * _FEWEST_HELD_OUT:
        # The exact fit proves nothing, so the measurements are noisy, or too few.
        solver = solver.model_copy(update={"penalty": recovery.held_out_penalty()})
        noisy = True
        run = recovery.run(solver, everything, "fit", None)
    x, level = run.step.estimate, solver.error_level(run)
    if options.shape:
        x = x.above(level).times(unit / recovery.operator.norm)
        s = x.s
    else:
        found = x.dense().ravel()
        vector = Vector(np.where(np.abs(found) > level, found, 0) * (unit / recovery.operator.norm))
        x, s = vector.as_column(), vector.s
    warnings = list(diagnostics.about_run(run))
    if run.stop_reason.converged and not (noisy or solver.states_problem) and run.step.residual > _MATCHED:
        message = f"Nothing was found that matches the measurements: the relative residual is {run.step.residual:.2g}."
        warnings.append(ResultWarning(code=WarningCode.UNMATCHED, message=message))
    if (needed := recovery.freedom(run.step)) >= (0.6 if noisy else 1) * count and count < entries.shape[1]:
        message = f"The answer has {needed:,} degrees of freedom, which {count:,} measurements do not pin down."
        warnings.append(ResultWarning(code=WarningCode.UNDERDETERMINED, message=message))
    return x, RecoveryReport(
        rank=len(s),
        singular_values=s.tolist(),
        iterations=len(run.history),
        converged=run.stop_reason.converged,
        stop_reason=run.stop_reason,
        solve_seconds=driver.seconds,
        solver=solver.resolved(run.step).model_copy(
            update={"noise": solver.noise or 0.0, "offsets": False, "scaling": "none"}
        ),
        warnings=warnings,
        history=run.history,
    )


def _in_one_unit(entries: Observed, measurements: Floats) -> tuple[Observed, Floats]:
    """Where the operator's rows differ widely in size, each equation is divided by its own, so that none is drowned."""
    sizes = column_sizes(entries.T)
    if sizes.max() < 10 * sizes.min():
        return entries, measurements
    return entries.with_values(entries.values / sizes[entries.rows]), measurements / sizes


@dataclass(frozen=True, eq=False)
class _Recovery:
    operator: Operator
    values: Floats
    unit: float
    options: RecoveryOptions
    driver: Driver
    max_rank: int

    def run(self, solver: ProximalSolver, used: np.ndarray, phase: str, rule: Rule | None) -> Run:
        operator = self.operator if used.all() else self.operator.rows(used)
        space: Space[Any] = Vectors(operator, self.values[used])
        if shape := self.options.shape:
            space = Combinations(operator, self.values[used], (shape[0], shape[1]), solver.seed, self.max_rank)
        watch = rule if isinstance(rule, HeldOutWatch) else None
        steps = solver.steps_in(space, Units(self.unit, self.unit / operator.norm), self.driver.memory)
        return self.driver.run(steps, RunPlan(phase, solver.max_iterations, solver.tolerance, rule, changes=watch))

    def held_out_penalty(self) -> float:
        count, solver = len(self.values), self.options.solver
        hidden = np.random.default_rng(solver.seed).permutation(count) < count // 10
        matrix, values = self.operator.matrix[hidden], self.values[hidden]
        watch = HeldOutWatch(lambda step: matrix @ step.estimate.dense().ravel() - values, solver.size_of)
        self.run(solver, ~hidden, "tune", watch)
        # The best step may come just before the rank grows. A stage earlier costs a nonconvex penalty no accuracy.
        return watch.best.resolved["penalty"] * (1 if solver.g.degree else 2)

    def freedom(self, step: Step) -> int:
        """A vector's entries count for a little more than one each, since their places are unknown too."""
        if shape := self.options.shape:
            return step.rank * (sum(shape) - step.rank)
        return step.rank + min(step.rank, len(step.estimate.u) - step.rank) // 8
