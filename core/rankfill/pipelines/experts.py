"""The predictors that a low-rank fit may be mixed with, and when each is worth fitting."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from rankfill.data.dataset import Dataset, Trusted
from rankfill.data.entries import Entries
from rankfill.data.gaps import DEPTH_EDGES, runs_along, sample_gaps
from rankfill.data.holdout import Holdout
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.factors import Factors
from rankfill.linalg.interpolation import interpolated
from rankfill.loop.driver import Driver
from rankfill.model.report import CategoryValidation
from rankfill.pipelines.preparation import Prepared
from rankfill.predictors.blending import MOST_CELLS
from rankfill.predictors.mixture import Expert
from rankfill.predictors.rescaled import Rescaled
from rankfill.predictors.tabular.fitting import fit_regressions
from rankfill.predictors.tabular.records import Variables, training_rows
from rankfill.predictors.tabular.table import Tabular
from rankfill.predictors.temporal.series import Temporal
from rankfill.preprocessing.types import MOST_VARIABLES, Types

_LEAST_KNOWN, _FEWEST_RECORDS, _RECORDS_A_VARIABLE = 0.15, 8, 2
_FEWEST_BLOCKS, _CHANCE_RUN = 20, 4


Test = Callable[[Holdout], tuple[Floats, Indices | int]]
"""Gives the values at a holdout's hidden entries, and their groups by depth."""


@dataclass(frozen=True, eq=False)
class Offer:
    expert: Expert
    tested: Test
    n_depths: int = 1


@dataclass(frozen=True, eq=False)
class Experts:
    dataset: Dataset
    prepared: Prepared
    types: Types
    driver: Driver
    seed: int

    @property
    def why_no_table(self) -> str | None:
        entries = self.prepared.entries
        m, n = entries.shape[:: -1 if self.prepared.by_row else 1]
        if n > MOST_VARIABLES or m * n > MOST_CELLS:
            return f"There are over {MOST_VARIABLES} variables, or over {MOST_CELLS:,} cells."
        if self.prepared.symmetry or m < max(_FEWEST_RECORDS, _RECORDS_A_VARIABLE * n):
            return "There are too few records for so many variables."
        if int(not self.prepared.by_row) in self.prepared.ordering.axes:
            return "The variables are steps along an order."
        if n == 1 and not self.dataset.categories:
            return "There is only one variable."
        return f"Under {_LEAST_KNOWN:.0%} is known." if entries.density < _LEAST_KNOWN else None

    def table(self, fills_numbers: bool) -> tuple[Tabular, list[CategoryValidation]] | None:
        """None where no column varies."""
        categories, by_row = self.dataset.categories, self.prepared.by_row
        entries = self._turned(self.prepared.entries)
        rows = training_rows(entries, categories, self.seed)
        variables = Variables.of(entries, categories, rows)
        if not (len(variables.cols) or categories):
            return None
        n_levels = np.diff(categories.starts)[variables.categories] if categories else variables.categories
        fills_numbers = fills_numbers and len(variables.cols) > 0
        regressions, accuracies = fit_regressions(
            variables.records(entries, categories, rows),
            self._blocks(entries, rows),
            n_levels,
            self.types.scales.of(variables.cols),
            self.types.proportional.of(variables.cols),
            0 if fills_numbers else len(variables.cols),
            self.seed,
            self.driver.pause,
        )
        table = Tabular(variables, regressions, rows, by_row, fills_numbers)
        titles = categories.titles if categories else []
        return table.with_answers(entries, categories, self.driver.pause), [
            CategoryValidation(name=titles[at], n_held_out=count, accuracy=own, baseline_accuracy=baseline)
            for at, (count, own, baseline) in zip(variables.categories, accuracies, strict=True)
        ]

    def offer_of(self, table: Tabular) -> Offer:
        def tested(holdout: Holdout) -> tuple[Floats, int]:
            cells = holdout.hidden.rows, holdout.hidden.cols
            return table.held_out(self._turned(holdout.training), self.dataset.categories, cells), 0

        return Offer(table, tested)

    def rescaled(self, factorize: Callable[[Entries], Factors], trusted: Trusted) -> Offer:
        scales = self.types.proportional

        def fitted(entries: Entries) -> Rescaled:
            return Rescaled(factorize(scales.of_entries(entries.whole())), scales, trusted)

        return Offer(
            fitted(self.prepared.entries),
            lambda holdout: (fitted(holdout.training).at(holdout.hidden.rows, holdout.hidden.cols), 0),
        )

    def interpolation(self, holdout: Holdout) -> tuple[Floats, Indices | int]:
        """Straight lines along the order, as a cheap sign of whether it is of any use."""
        panel = self.prepared.ordering.panel
        assert panel
        series = panel.series(holdout.training)
        fills = np.where(np.isnan(series).all(axis=2, keepdims=True), np.nan, interpolated(series))
        return panel.matrix(fills)[holdout.hidden.rows, holdout.hidden.cols], 0

    def temporal(self, trusted: Trusted) -> Offer:
        entries, ordering, panel = self.prepared.entries, self.prepared.ordering, self.prepared.ordering.panel
        assert panel
        expert = Temporal.fit(
            self.dataset, trusted, entries, panel, ordering.periods, ordering.is_by_time, self.driver.pause
        )

        @cache
        def tested(holdout: Holdout) -> tuple[Floats, Indices]:
            fills, depths = expert.smoothed(holdout.training, panel, self.driver.pause)
            return fills[holdout.hidden.rows, holdout.hidden.cols], depths[holdout.hidden.rows, holdout.hidden.cols]

        return Offer(expert, tested, len(DEPTH_EDGES) + 1)

    def _turned(self, entries: Entries) -> Entries:
        return entries.T if self.prepared.by_row else entries

    def _blocks(self, entries: Entries, rows: Indices) -> Indices:
        """Where gaps come in runs along an order, rows are left out in runs too."""
        length, panel = 1, self.prepared.ordering.panel
        if int(self.prepared.by_row) in self.prepared.ordering.axes and entries.density < 1:
            if panel:
                entries, rows = self._turned(panel.sorted(self.prepared.entries)), panel.ranks[rows]
            starts, stops = runs_along(entries, sample_gaps(entries, 500, np.random.default_rng(self.seed)), 0)
            if (usual := int(np.median(stops - starts))) > _CHANCE_RUN:
                length = max(min(2 * usual, entries.shape[0] // _FEWEST_BLOCKS), 1)
        return np.unique(rows // length, return_inverse=True)[1]
