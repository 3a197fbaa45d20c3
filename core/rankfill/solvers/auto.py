"""The default: the exact answer where there is one, and otherwise a Bayesian model that tunes itself."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from rankfill.data.errors import InvalidInput
from rankfill.loop.driver import RunPlan
from rankfill.preprocessing.regressors import regressors
from rankfill.preprocessing.standardization import Standardization
from rankfill.solvers.base import Estimate, NoiseModel, Solution, Solver, Task
from rankfill.solvers.bayes.posterior import VariationalPosterior
from rankfill.solvers.bayes.side import Regression
from rankfill.solvers.bayes.summary import SideSummary, Summary
from rankfill.solvers.exact.search import TOLERANCE, Search

Order = Literal["none", "rows", "columns", "both"]
AXES: dict[Order, list[int]] = {"none": [], "rows": [0], "columns": [1], "both": [0, 1]}

_TIGHTEST, _LOOSEST = 0.002, 0.015


class Auto(Solver):
    """Needs no tuning. Recovers exactly low-rank data to high precision, and learns the rank, the penalties, the
    offsets and the noise of any other by variational Bayes.
    """

    name: Literal["auto"]
    works_in_parts = True
    resists_by_default = True
    model: Literal["exact", "bayesian"] | None = Field(
        None,
        description="Left open, the data decides. `bayesian` skips the exact search; `exact` fails without a find.",
    )
    tolerance: float | None = Field(  # type: ignore[assignment]
        None,
        ge=0,
        lt=1,
        description="Left open: a relative residual of 1e-7 for the exact model, "
        "and a change in one sweep of 0.002 to 0.015 times a cell's uncertainty for the Bayesian one.",
    )

    corrections: bool = Field(
        True,
        description="Add what order and similar rows tell, where held-out entries show that it helps. "
        "False gives the low-rank part alone.",
    )
    order: Order | None = Field(
        None, description="Whose neighbours are alike, as in time or in an image. Left open, the data decides."
    )

    @property
    def wants_corrections(self) -> bool:
        return self.corrections

    @property
    def stated_axes(self) -> list[int] | None:
        return AXES[self.order] if self.order else None

    def fit(self, task: Task) -> Solution:
        exact = self._fit_exactly(task) if self.model != "bayesian" and not task.earlier else None
        if exact is None and self.model == "exact":
            raise InvalidInput("solver.model: no low-rank matrix was found that matches the entries. Leave it open.")
        return exact or self._fit_with_noise(task)

    def _fit_exactly(self, task: Task) -> Solution | None:
        tolerance = TOLERANCE if self.tolerance is None else self.tolerance
        # A loose tolerance must not pass noisy data as exact.
        found = Search(task, self.seed, self.max_iterations, min(tolerance, 1e-4)).find(task.validate)
        if found is None:
            return None
        resolved = self.model_copy(update={"model": "exact", "tolerance": tolerance})
        return Solution(
            Estimate(found.standardization.inverse(found.run.step)),
            found.run,
            resolved,
            Estimate(found.standardization.inverse(found.without_holdout)) if found.without_holdout else None,
        )

    def _fit_with_noise(self, task: Task) -> Solution:
        holdout, earlier = task.holdout if task.validate and self.max_iterations > 1 else None, task.earlier
        first = holdout.training if holdout else task.observed
        by_row, by_col = regressors(task.observed, task.features, self.seed)
        regressions = Regression.of(task.observed.counts, by_row), Regression.of(task.observed.col_counts, by_col)
        if earlier:
            m, n = first.shape
            standardization = Standardization(earlier.unit, np.zeros(m), np.full(n, earlier.mean), np.ones(n))
            working = standardization.forward(first).kept()
            posterior = VariationalPosterior.resumed(working, regressions, earlier)
        else:
            standardization = Standardization.centered(first, task.scale_columns)
            working = standardization.forward(first).kept()
            posterior = VariationalPosterior.initial(working, regressions, self.seed, task.max_rank)
        usual = _LOOSEST if earlier else _usual_tolerance(len(first), posterior.width)
        tolerance = usual if self.tolerance is None else self.tolerance
        without_holdout = None
        if holdout:
            plan = RunPlan("validate", 1 if earlier else self.max_iterations * 3 // 4, tolerance, changes=posterior)
            without_holdout = task.driver.run(posterior.steps(working, task.driver.memory), plan)
            working = standardization.forward(task.observed).kept()
        plan = RunPlan(task.phase, self.max_iterations, tolerance, after=without_holdout, changes=posterior)
        run = task.driver.run(posterior.steps(working, task.driver.memory), plan)
        resolved = self.model_copy(update={"model": "bayesian", "tolerance": tolerance})
        noise, unit, mean = run.step.resolved["noise"], standardization.unit, float(standardization.col_offsets[0])
        sides, count = (
            (SideSummary.of(posterior.rows), SideSummary.of(posterior.cols)),
            earlier.n_entries if earlier else len(task.observed),
        )
        summary = None if task.scale_columns else Summary(*sides, posterior.precisions, unit, mean, count)
        return Solution(
            Estimate(standardization.inverse(run.step)),
            run,
            resolved,
            Estimate(standardization.inverse(without_holdout.step)) if without_holdout else None,
            NoiseModel(noise * unit, posterior.freedom(), summary),
        )


def _usual_tolerance(n_entries: int, width: int) -> float:
    """The last percent of accuracy takes most of the sweeps, so it is sought where a sweep costs next to nothing."""
    return round(min(max(3e-6 * (width + 2) * math.sqrt(n_entries), _TIGHTEST), _LOOSEST), 4)
