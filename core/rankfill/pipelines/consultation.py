"""Mixes a model with the experts that do better on the held-out entries, and gives a table's fills their types."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from rankfill.data.dataset import Trusted
from rankfill.data.entries import Entries
from rankfill.evaluation.validation import CrossValidation
from rankfill.kernels.arrays import Flags, Floats
from rankfill.linalg.factors import Factors
from rankfill.model.model import Model
from rankfill.model.report import CategoryValidation
from rankfill.pipelines.experts import Experts, Offer, Test
from rankfill.predictors.mixing import Contest
from rankfill.predictors.mixture import Mixture
from rankfill.preprocessing.standardization import ZScores
from rankfill.preprocessing.types import MOST_VARIABLES

NO_GAIN, IS_EXACT = "It did not lower the held-out error.", "The low-rank fit is exact."
# A second predictor of one kind shares the first one's luck on the held-out entries, and must do clearly better.
_LEAST_GAIN, _LEAST_SECOND_GAIN = 0.001, 0.05
_MANY_ENTRIES, _SOME_HELP, _GREAT_HELP = 20_000, 0.99, 0.8


@dataclass(eq=False)
class Standing:
    """A model as far as it has come, with its validation and what it is made of."""

    model: Model
    validation: CrossValidation | None = None
    corrections: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    categories: list[CategoryValidation] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Consultation:
    standing: Standing
    experts: Experts
    units: ZScores
    is_exact: bool
    """An exact fit is left alone, but for the records with no entry."""

    @property
    def expects_trees(self) -> bool:
        """Whether words, units or skew suggest a table of records, with more to it than a low rank."""
        experts = self.experts
        signs = (
            experts.dataset.categories,
            experts.types.scales.of_amounts.any(),
            experts.prepared.orientation.scaling != "none",
        )
        return any(signs) and not experts.why_no_table

    def ask_table(self, may_fill_numbers: bool, wants_draws: bool) -> None:
        """Categories always need it. Numbers do where it is expected to help, or where neighbours have."""
        standing, experts, model = self.standing, self.experts, self.standing.model
        categories, has_amounts = model.dataset.categories, experts.types.scales.of_amounts.any()
        why = experts.why_no_table or self._why_not_needed
        may_draw = wants_draws and not (why or self.is_exact) and may_fill_numbers
        if not (why or self.expects_trees or "neighbors" in standing.corrections):
            why = "Nothing shows more than a low rank."
        fills_numbers = may_fill_numbers and why is None
        found = experts.table(fills_numbers or may_draw) if categories or fills_numbers or may_draw else None
        if found:
            table, standing.categories = found
            if fills_numbers and table.scores is not None:
                self._mix("trees", experts.offer_of(table), untested=bool(categories or has_amounts))
            codes = table.likeliest(categories.codes, table.chances) if categories else None
            if categories or may_draw:
                standing.model = replace(standing.model, tabular=table, category_codes=codes, draws_jointly=may_draw)
        if may_fill_numbers and "trees" not in standing.corrections:
            standing.left_out["trees"] = why or NO_GAIN

    def ask_scale(self, factorize: Callable[[Entries], Factors], trusted: Trusted) -> None:
        standing = self.standing
        if not self.experts.types.proportional.of_amounts.any():
            standing.left_out["scale"] = "The values are not amounts that span orders of magnitude."
        elif self.is_exact:
            standing.left_out["scale"] = IS_EXACT
        elif "trees" in standing.corrections:
            standing.left_out["scale"] = "`trees` works on that scale already."
        elif not self._mix("scale", self.experts.rescaled(factorize, trusted), untested=False):
            standing.left_out["scale"] = NO_GAIN

    def time_offer(self, trusted: Trusted) -> Offer | None:
        """With many entries and neither dates nor cycles, only where plain interpolation is of some help."""
        ordering, why = self.experts.prepared.ordering, self._why_not_needed
        if not ordering.panel:
            return None
        if (
            not (why or ordering.is_by_time or len(ordering.periods))
            and self._left_by(self.experts.interpolation) > _SOME_HELP
        ):
            why = NO_GAIN
        self.standing.left_out["order"] = why or NO_GAIN
        return None if why else self.experts.temporal(trusted)

    def is_enough(self, offer: Offer) -> bool:
        """Whether it leaves so little of many entries' error that slower predictors are not worth their time."""
        return 0 < self._left_by(offer.tested, offer.n_depths) < _GREAT_HELP

    def ask_time(self, offer: Offer) -> None:
        if self._mix("order", offer, untested=True):
            # Drawn row by row, a series would lose its course.
            self.standing.model = replace(self.standing.model, draws_jointly=False)

    def _left_by(self, test: Test, n_depths: int = 1) -> float:
        """The share of the held-out error that a mixture would leave. It is 0 where entries are too few to ask."""
        validation = self.standing.validation
        if not validation or len(validation.entries) < _MANY_ENTRIES:
            return 0.0
        return self._contest(validation, test, (1, 2, n_depths)).left()

    def hold_to_domains(self) -> None:
        """From here on, the validation is that of the fills as they come back."""
        standing, types = self.standing, self.experts.types
        if not (domains := types.domains) or not (domains.is_whole | domains.has_levels | types.piles).any():
            return
        if (validation := standing.validation) and not self.is_exact:
            hidden = validation.hidden
            domains = domains.keeping_zeros(types.piles, hidden.cols, validation.predictions, hidden.values)
            fills = domains.fills(validation.predictions, hidden.cols, standing.model.limits)
            standing.validation = replace(validation, predictions=fills)
        standing.model = replace(standing.model, domains=domains)

    @property
    def _has_entries(self) -> Flags:
        entries = self.experts.prepared.entries
        return (entries.col_counts if self.experts.prepared.by_row else entries.counts) > 0

    @property
    def _why_not_needed(self) -> str | None:
        return IS_EXACT if self.is_exact and self._has_entries.all() else None

    def _mix(self, name: str, offer: Offer, untested: bool) -> bool:
        """Whether the expert was taken. `untested` takes it where too few entries can be held out to tell."""
        standing, by_row = self.standing, self.experts.prepared.by_row
        model, validation, scales = standing.model, standing.validation, self.experts.types.proportional
        n_variables = model.shape[not by_row]
        shape = n_variables if n_variables <= MOST_VARIABLES else 1, 2, offer.n_depths
        weights: Floats = np.full(shape, float(untested))
        least_gain = _LEAST_SECOND_GAIN if name in standing.corrections else _LEAST_GAIN
        if validation:
            if not (outcome := self._contest(validation, offer.tested, shape).outcome(least_gain)):
                return False
            weights, predictions = outcome
            standing.validation = replace(validation, predictions=predictions)
        weights[:, 0] *= not self.is_exact
        if weights.any():
            mixture = Mixture(
                model.predictor, offer.expert, model.limits, replace(scales, by_row=by_row), weights, self._has_entries
            )
            standing.model = replace(model, predictor=mixture)
            standing.corrections += [name] * (name not in standing.corrections)
        return bool(weights.any())

    def _contest(self, validation: CrossValidation, test: Test, shape: tuple[int, int, int]) -> Contest:
        by_row, hidden, columns = self.experts.prepared.by_row, validation.hidden, []
        for fold in validation.folds:
            self.experts.driver.pause()
            own, training = fold.holdout.hidden, fold.holdout.training
            is_empty = (training.col_counts[own.cols] if by_row else training.counts[own.rows]) == 0
            values, depths = test(fold.holdout)
            columns.append(
                np.broadcast_arrays(np.where(is_empty | (not self.is_exact), values, np.nan), is_empty, depths)
            )
        values, is_empty, depths = (np.concatenate(part) for part in zip(*columns, strict=True))
        variables = np.minimum(hidden.rows if by_row else hidden.cols, shape[0] - 1)
        return Contest(
            hidden.values,
            validation.predictions,
            self.standing.model.limits.clip(values, hidden.cols),
            self.experts.types.proportional.at(hidden.rows, hidden.cols),
            self.units.at(hidden.rows, hidden.cols).scale,
            (variables, is_empty * 1, depths),
            shape,
            validation.clusters,
        )
