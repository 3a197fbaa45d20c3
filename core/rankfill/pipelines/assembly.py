"""From a solver's solution to the model that a job keeps, one step at a time."""

import math
from dataclasses import replace

import numpy as np

from rankfill.data.dataset import Dataset, Trusted
from rankfill.data.entries import Observed
from rankfill.data.gaps import depth_class
from rankfill.data.predictor import Predictor
from rankfill.evaluation import intervals
from rankfill.evaluation.determinacy import Determinacy
from rankfill.kernels.arrays import Flags, Indices
from rankfill.loop.driver import Driver
from rankfill.model.calibration import CellTerms
from rankfill.model.model import Diagnostics, Model, Resumption
from rankfill.pipelines.consultation import IS_EXACT, NO_GAIN, Consultation, Standing
from rankfill.pipelines.experts import Experts
from rankfill.pipelines.folds import Folds
from rankfill.pipelines.holdouts import Holdouts
from rankfill.pipelines.options import Options
from rankfill.pipelines.preparation import Prepared
from rankfill.pipelines.updating import FreshHoldouts
from rankfill.predictors.blending import KINDS, MOST_CELLS, Blender
from rankfill.predictors.blocks import Blocks, WithinBlocks
from rankfill.predictors.cold import with_cold_lines
from rankfill.predictors.low_rank import LowRankPredictor
from rankfill.predictors.symmetric import MOST_CORRELATIONS, Symmetric
from rankfill.preprocessing import robust
from rankfill.preprocessing.bounds import Bounds, Limits
from rankfill.preprocessing.ordering import Ordering
from rankfill.preprocessing.panel import MOST_JOINT
from rankfill.preprocessing.standardization import ZScores
from rankfill.preprocessing.symmetry import Symmetry
from rankfill.solvers.base import Estimate, Solution
from rankfill.solvers.losses import WITH_LEVELS, Loss, has_loss

# Noise above this share of the variation.
_NOISY = 0.25
_MOST_CELLS_FOR_BOTH = 1_000_000


class Assembly(Standing):
    """The model and its validation, which each step improves in turn."""

    def __init__(
        self, dataset: Dataset, prepared: Prepared, solution: Solution, options: Options, driver: Driver, max_rank: int
    ) -> None:
        self._prepared, self._solution, self._options, self._driver = prepared, solution, options, driver
        self._entries, self._orientation = entries, orientation = prepared.entries, prepared.orientation
        self._max_rank, self._losses = max_rank, options.solver.loss_codes(entries.shape[1])
        self._evident = Limits.none(entries.shape[1])
        if solution.noise_model:
            noisy = solution.run.step.resolved["noise"] > _NOISY
            self._evident = Limits.evident(entries, orientation.scaling == "columns", noisy)
        self._trusted = Trusted(dataset.observed)
        if prepared.suspects:
            positions = dataset.observed.positions(prepared.suspects.rows, prepared.suspects.cols)
            self._trusted = Trusted(dataset.observed, positions[positions >= 0])
        self._final = replace(
            solution.final, factors=with_cold_lines(orientation.restore(solution.final.factors), entries, dataset)
        )
        self._units = ZScores.of(self._final.factors, entries)
        self._depth: Indices | None = None
        self.blocks = Blocks.find(entries)
        self.is_exact = solution.noise_model is None
        is_determined = self.is_exact and bool(entries.counts.all() and entries.col_counts.all())
        self.types = prepared.types(dataset.stated_types, options.solver.wants_corrections, is_determined)
        model = Model(
            dataset,
            self._predictor_of(self._final),
            self._final.factors,
            self._evident.within(options.bounds),
            diagnostics=Diagnostics(self._trusted.suspects),
            resists_outliers=options.resists_outliers and orientation.scaling != "rows",
        )
        super().__init__(model)

    def find_suspects(self) -> None:
        """Adds the entries that a robust loss has left far from the fit."""
        observed, factors = self.model.observed.whole(), self.model.factors
        judged = np.flatnonzero(has_loss(self._losses, Loss.HUBER, Loss.ABSOLUTE)[observed.cols])
        if len(judged):
            rows, cols, values = observed.rows[judged], observed.cols[judged], observed.values[judged]
            scales = factors.row_scales[rows] * factors.col_scales[cols]
            judged = judged[
                robust.suspects((values - self.model.cells(rows, cols, "fitted")) / scales, values / scales)
            ]
        judged = judged if self._trusted.suspects is None else np.union1d(judged, self._trusted.suspects)
        self._trusted = Trusted(self.model.observed, judged)
        self.model = replace(self.model, predictor=self._predictor_of(self._final), diagnostics=Diagnostics(judged))
        if len(judged) < len(observed) and not self._prepared.symmetry:
            self._entries = observed.without(judged)

    def validate(self, holdouts: Holdouts | FreshHoldouts, drawn: tuple[Observed, Indices], estimate: Estimate) -> None:
        """Scores the solver's own fit without held-out entries, and lifts the limits that those speak against."""
        has_experts = self._prepared.ordering.panel is not None or self._consultation.expects_trees
        has_experts &= self._options.solver.wants_corrections
        if not (validation := self._folds.validated(self.model, holdouts, drawn, estimate, has_experts)):
            return
        hidden, gaps = validation.hidden, holdouts.gaps
        unlimited = np.concatenate(
            [fold.predictor.at(fold.holdout.hidden.rows, fold.holdout.hidden.cols) for fold in validation.folds]
        )
        limits = self._evident.yielding(gaps, self.model.predictor.at(*gaps), hidden.cols, unlimited, hidden.values)
        self.types = self.types.without_amounts(limits.lower < self._evident.lower)
        self.model, self.validation = replace(self.model, limits=limits.within(self._options.bounds)), validation

    def improve(self, is_resumed: bool) -> None:
        """Adds the predictors that help on the held-out entries, and fills the categories."""
        options, consultation = self._options, self._consultation
        may_correct = options.solver.wants_corrections and self._entries.density < 1
        if is_resumed:
            self.left_out = dict.fromkeys((*KINDS, "scale", "trees"), "The earlier fit had no use for it.")
            may_correct = False
        if not self._prepared.by_row:
            self._keep_amounts_positive()
        offer = consultation.time_offer(self._trusted) if may_correct else None
        if offer and consultation.is_enough(offer):
            self.left_out |= dict.fromkeys(("neighbors", "scale", "trees"), "`order` leaves too little to be worth it.")
            may_correct = False
        if may_correct:
            self._correct()
        consultation.ask_table(may_correct, options.draws > 0)
        if may_correct:
            consultation.ask_scale(lambda entries: self._folds.refit(entries).factors, self._trusted)
        if offer and (panel := self._prepared.ordering.panel):
            consultation.ask_time(offer)
            self._depth = depth_class(panel.depth(panel.series(self._entries))) if "order" in self.corrections else None
        self.left_out = {kind: why for kind, why in self.left_out.items() if kind not in self.corrections}

    def informed(self) -> tuple[Flags, Flags]:
        """The rows and the columns that have an entry, features, a word, or a place in an order that is of use."""
        sides, dataset = [self._prepared.entries.counts > 0, self._prepared.entries.col_counts > 0], self.model.dataset
        for side, features in zip(sides, (dataset.row_features, dataset.col_features), strict=True):
            side |= features is not None and features.any(axis=1)
        if dataset.categories and "trees" in self.corrections:
            sides[0] |= dataset.categories.codes.max(axis=1) >= 0
        if (panel := self._prepared.ordering.panel) and "order" in self.corrections:
            has_values = np.bincount(panel.entities, sides[panel.placement.axis]) > 0
            sides[panel.placement.axis] |= (panel.steps >= 0) & has_values[panel.entities]
        return sides[0], sides[1]

    def hold_to_domains(self) -> None:
        self._consultation.hold_to_domains()

    def determinacy(self) -> Determinacy:
        symmetry, scores = self._prepared.symmetry, self.validation.scores if self.validation else None
        has_open_gaps = self.model.limits.leave_gaps_open(self._entries) and (symmetry is None or symmetry.has_gaps)
        axes = self._prepared.ordering.axes if self._depth is not None else []
        return Determinacy.of(
            self._orientation, self._solution, scores, has_open_gaps, axes, self.blocks is None, not self._experts_taken
        )

    def calibrate(self, determinacy: Determinacy) -> None:
        options, blind = self._options, (determinacy.rows, determinacy.cols)
        if self.validation:
            blind = intervals.untested(blind, self.validation) if self._solution.noise_model else blind
            scales = self.types.proportional
            is_own = "order" in self._experts_taken or (self._experts_taken and scales.of_amounts.any())
            calibration = intervals.calibrated(
                self.validation,
                self._final,
                self.model.limits,
                blind,
                self._depth,
                scales if is_own else None,
            )
        else:
            # Near the information limit, an exact fit's gaps are off by up to a thousand times its residual.
            error = 1.0 if determinacy.reason else float(np.clip(1e3 * self._solution.run.step.residual, 1e-12, 1.0))
            terms = CellTerms(self._units, np.zeros((0, 0)), np.zeros((0, 0)))
            calibration = intervals.assumed(self._entries, error, blind, terms)
        calibration = replace(calibration, coverage=options.interval, n_draws=options.draws, seed=options.solver.seed)
        self.model = replace(self.model, calibration=replace(calibration, blocks=self.blocks, cuts=determinacy.cuts))

    def symmetrize(self, symmetry: Symmetry) -> float | None:
        """For correlations, returns the least eigenvalue, or NaN where they are too many to tell."""
        model, n = self.model, self.model.shape[0]
        predictor, limits, least = (
            Symmetric(model.predictor, model.limits, self._trusted, symmetry.diagonal),
            Limits.none(n),
            None,
        )
        if symmetry.is_correlation:
            limits = Limits(np.full(n, -1.0), np.ones(n))
            predictor = replace(
                predictor, limits=model.limits.within(Bounds(lower=-1.0, upper=1.0)).within(self._options.bounds)
            )
            predictor, least = (
                predictor.as_correlation(symmetry.entries) if n <= MOST_CORRELATIONS else (predictor, math.nan)
            )
        self.model = replace(model, predictor=predictor, limits=limits.within(self._options.bounds))
        return least

    def finished(self) -> Model:
        scores, seen = self.validation.scores if self.validation else None, self._orientation
        noise_model, is_plain = self._solution.noise_model, not (self.corrections or self._prepared.symmetry)
        summary = noise_model.summary if noise_model and is_plain else None
        return replace(
            self.model,
            diagnostics=replace(
                self.model.diagnostics,
                held_out=scores.examples() if scores else None,
                tested=scores.first_tested() if scores else None,
            ),
            resumption=Resumption(summary, seen.filled_rows, seen.filled_cols, seen.transposed) if summary else None,
            options=self._options.model_dump(mode="json", include=set(Options.model_fields)),
        )

    def _correct(self) -> None:
        """Blends in the other predictors that help on the held-out entries, and notes why the rest are left out."""
        model, validation, prepared = self.model, self.validation, self._prepared
        # Series have an expert of their own, but it knows no covariances between very many.
        is_exact, panel = self.is_exact, prepared.ordering.panel
        ordering = Ordering([]) if panel and not (panel.is_plain and panel.shape[1] > MOST_JOINT) else prepared.ordering
        if is_exact and self._entries.counts.all() and self._entries.col_counts.all():
            left_out = dict.fromkeys(KINDS, IS_EXACT)
        elif validation is None:
            left_out = dict.fromkeys(KINDS, "Too few entries could be held out to test it.")
        elif math.prod(model.shape) > _MOST_CELLS_FOR_BOTH and not ordering.axes and self._consultation.expects_trees:
            left_out = {
                "order": ordering.why_none,
                "neighbors": "In a table this large, `trees` takes their place.",
            }
        elif math.prod(model.shape) > MOST_CELLS:
            left_out = dict.fromkeys(KINDS, f"The matrix has over {MOST_CELLS:,} cells.")
        else:
            blender = Blender(
                prepared.known,
                prepared.suspects,
                self._trusted,
                model.factors,
                model.limits,
                self._units,
                ordering,
                self._driver,
            )
            unexplained = validation.scores.unexplained
            if found := blender.fit(model.predictor, list(validation.folds), unexplained, is_exact):
                predictions = model.limits.clip(validation.predictions + found.held_out_changes, validation.hidden.cols)
                self.model = replace(model, predictor=found.blend)
                self.validation = replace(validation, predictions=predictions)
                self._depth, self.corrections = found.depth, found.used
            untried = None if ordering.axes else ordering.why_none, blender.why_no_neighbors(unexplained)
            left_out = {
                kind: why or NO_GAIN for kind, why in zip(KINDS, untried, strict=True) if kind not in self.corrections
            }
        self.left_out = left_out | self.left_out

    @property
    def _experts_taken(self) -> set[str]:
        return set(self.corrections) - {"neighbors", None if self._prepared.ordering.panel else "order"}

    @property
    def _folds(self) -> Folds:
        fitted = self.model.dataset, self._prepared, self._entries, self._solution, self._losses, self._units
        return Folds(*fitted, self._predictor_of, self._max_rank, self._driver)

    @property
    def _consultation(self) -> Consultation:
        experts = Experts(self.model.dataset, self._prepared, self.types, self._driver, self._options.solver.seed)
        return Consultation(self, experts, self._units, self.is_exact)

    def _keep_amounts_positive(self) -> None:
        limits, scales = self.model.limits, self.types.scales.of(np.arange(self.model.shape[1]))
        floors = np.where(scales.of_amounts, scales.floors, -np.inf)
        limits = Limits(np.maximum(limits.lower, floors), limits.upper).within(self._options.bounds)
        self.model = replace(self.model, limits=limits)

    def _predictor_of(self, estimate: Estimate) -> Predictor:
        predictor = estimate.predictor or LowRankPredictor(estimate.factors, self._trusted)
        # A mean is no fill for a column of levels.
        return (
            WithinBlocks(predictor, self.blocks)
            if self.blocks and not has_loss(self._losses, *WITH_LEVELS).any()
            else predictor
        )
