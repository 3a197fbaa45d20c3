"""Variational Bayesian matrix factorisation (Lim and Teh, 2007; Ilin and Raiko, 2010).

A cell is its row's factors times its column's, plus an offset for each, plus noise of the column's own level.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from rankfill.data.entries import MANY_ENTRIES, Entries, Observed, stacked
from rankfill.data.partitioned import MOST_KEPT
from rankfill.data.samples import telling_rows
from rankfill.kernels.arrays import Floats
from rankfill.kernels.lanes import padded
from rankfill.linalg.lowrank import LowRank, orthonormalize
from rankfill.linalg.products import Minus, Product
from rankfill.linalg.regression import Evidence, Moments, Posterior, Prior, pack, swapped, unpack
from rankfill.linalg.spectrum import Spectrum, standing_out
from rankfill.loop.driver import Step
from rankfill.loop.journal import Memory
from rankfill.preprocessing.standardization import Standardization
from rankfill.solvers.bayes.side import Regression, Side, noise_precisions
from rankfill.solvers.bayes.summary import Summary

# A component's strength is its singular value over the largest that noise alone would give.
_FADED, _STRONG = 0.05, 0.45
_SWEEPS_BEFORE_WIDENING, _AGES_TO_CUT = 4, (3, 8, 20, 50)
_GAP, _FLAT = 3, 2
# Tables this narrow start at full rank, which is a Gaussian with any covariance.
_NARROW = 32
# Beyond this, only components that stand out from the noise are added: a sweep costs the square of the width.
_WIDE = 64
_SPARE_AT_A_CLIFF = 2
# The share of the residual that new components must explain.
_WORTH_WIDENING = 0.3


@dataclass
class VariationalPosterior:
    """The posterior of both sides. Sweeps improve it in place, so a fit can go on with more entries."""

    rows: Side
    cols: Side
    col_seconds: Floats
    precisions: Floats
    """Each column's packed E[y y'], and the precision of its noise."""
    regressions: tuple[Regression, Regression]
    seed: int
    max_width: int
    age: int = 0
    """Sweeps since the factors were last initialised."""
    has_shrunk: bool = False
    guesses_left: int = 6

    @classmethod
    def initial(
        cls, observed: Entries, regressions: tuple[Regression, Regression], seed: int, max_rank: int
    ) -> VariationalPosterior:
        # Packed second moments are the bulk of the memory, so they are held to a multiple of the entries.
        affordable = int(np.sqrt(2 * max(3e7, 6 * len(observed)) / sum(observed.shape)))
        max_width = min(max_rank, min(observed.shape) - 1, affordable)
        offsets = Standardization.without_offsets(observed, scale_columns=False)
        residuals = replace(offsets, unit=1.0).forward(observed)
        x = _first_components(residuals, seed, max_width)
        return cls(
            *_guess(x, offsets.row_offsets, offsets.col_offsets, noise=0.1 * offsets.unit), regressions, seed, max_width
        )

    @classmethod
    def resumed(
        cls, observed: Entries, regressions: tuple[Regression, Regression], earlier: Summary
    ) -> VariationalPosterior:
        """It keeps its width, but for components that fade."""
        rows, cols = earlier.rows.side(regressions[0]), earlier.cols.side(regressions[1])
        seconds = earlier.col_seconds(observed, cols)
        return cls(
            rows,
            cols,
            seconds,
            earlier.precisions,
            regressions,
            0,
            cols.factors.shape[1],
            age=max(_AGES_TO_CUT),
            guesses_left=0,
        )

    @property
    def width(self) -> int:
        return self.cols.factors.shape[1]

    def freedom(self) -> float:
        return self.rows.freedom() + self.cols.freedom()

    def steps(self, observed: Entries, memory: Memory) -> Iterator[Step]:
        """The gap is how far a sweep moved the fit, relative to its own uncertainty about a cell."""
        is_resumed = not self.guesses_left and self.age >= max(_AGES_TO_CUT)
        start = LowRank.from_factors(*self._centered()) if is_resumed else LowRank.zero(observed.shape)
        before, last = memory.recall(start, cast(tuple[Step, _Rotation] | None, None))
        while True:
            if last:
                self._adapt_width(observed, *last)
            cost = self._sweep(observed)
            left, right = self._centered()
            rotation = _Rotation.of(left[:, :-2], right[:, :-2], observed, self.precisions)
            alive = slice(rotation.n_alive)
            estimate = LowRank.from_factors(
                left[:, :-2] @ rotation.left[:, alive], right[:, :-2] @ rotation.right[:, alive]
            )
            whole, noise = LowRank.from_factors(left, right), float(np.mean(1 / self.precisions)) ** 0.5
            moved = whole.distance(before) / np.sqrt(observed.shape[0] * observed.shape[1])
            self.age += 1
            gap = np.inf if self._is_young else moved / self._uncertainty(whole, noise)
            residual, offsets = observed.changed(Minus(left, right)).rms(), (left[:, -2].copy(), right[:, -1].copy())
            step = Step(estimate, residual, cost, gap, offsets=offsets, resolved={"noise": noise})
            before, last = whole, (step, rotation)
            memory.keep(before, last)
            yield step

    @property
    def _is_young(self) -> bool:
        return self.width < self.max_width and self.age <= _SWEEPS_BEFORE_WIDENING

    def _adapt_width(self, observed: Entries, step: Step, rotation: _Rotation) -> None:
        cramped = bool(np.all(rotation.strengths > _STRONG)) and not self.has_shrunk
        if self._is_young and self.age == _SWEEPS_BEFORE_WIDENING and self._widen(observed, step, cramped):
            self.age, self.has_shrunk = 0, False
        elif self.age in _AGES_TO_CUT and self._cut_at_gap(observed, rotation, step.objective):
            self.has_shrunk = True
        elif rotation.n_alive < self.width:
            self._keep(rotation, rotation.n_alive)
            self.has_shrunk = True

    def _sweep(self, observed: Entries) -> float:
        """Updates the rows, the columns and the noise. Returns the negative evidence bound for each entry."""
        columns = Moments(self.cols.means, self.col_seconds)
        means, second, log_dets, evidence = observed.total(
            partial(_update_rows, columns, self.precisions, self.rows.prior)
        )
        self.rows = Side.fitted(stacked(means), second, self.regressions[0])
        found, counts = Posterior.of(Evidence(*evidence), self.cols.prior, self.precisions), observed.col_counts
        self.cols = Side.fitted(found.moments.means, found.moments.total_second, self.regressions[1])
        self.col_seconds, self.precisions = found.moments.seconds, noise_precisions(found.squared_errors, counts)
        of_noise = (self.precisions @ found.squared_errors - counts @ np.log(self.precisions)) / 2
        return float(self.rows.cost(log_dets) + self.cols.cost(float(found.log_dets.sum())) + of_noise) / len(observed)

    def _cut_at_gap(self, observed: Entries, rotation: _Rotation, cost: float) -> bool:
        """Components that only share out the noise fade very slowly. Drop a flat tail, if the evidence then rises."""
        strengths = rotation.strengths[rotation.strengths > _FADED]
        before_gap = np.flatnonzero(strengths[:-1] > _GAP * strengths[1:]) + 1
        count = next((int(k) for k in before_gap if strengths[k] < _FLAT * np.median(strengths[k:])), None)
        if count is None:
            return False
        cut = copy(self)
        cut._keep(rotation, count)
        if not any(cut._sweep(observed) < cost for _ in range(4)):
            return False
        vars(self).update(vars(cut))
        return True

    def _uncertainty(self, whole: LowRank, noise: float) -> float:
        order = swapped(self.width + 2)
        second = np.vdot(self.rows.total_second, self.cols.total_second[np.ix_(order, order)])
        return float(np.sqrt(noise**2 + max(second - whole.norm**2, 0) / (len(whole.u) * len(whole.v))))

    def _centered(self) -> tuple[Floats, Floats]:
        """The fit as left @ right.T, with the factors' means moved into the offsets."""
        to_rows, to_cols = self._centering()
        return self.rows.means @ to_rows.T, self.cols.means @ to_cols[swapped(self.width + 2)].T

    def _centering(self) -> tuple[Floats, Floats]:
        row_mean = self.rows.factors.mean(axis=0)
        col_mean = self.cols.factors.mean(axis=0)
        to_rows, to_cols = np.eye(self.width + 2), np.eye(self.width + 2)
        to_rows[:-2, -1], to_rows[-2, :-2], to_rows[-2, -1] = -row_mean, col_mean, -row_mean @ col_mean
        to_cols[:-2, -1], to_cols[-2, :-2] = -col_mean, row_mean
        return to_rows, to_cols

    def _keep(self, rotation: _Rotation, count: int) -> None:
        to_rows, to_cols = self._centering()
        self.rows = self.rows.mapped(np.vstack([rotation.left[:, :count].T @ to_rows[:-2], to_rows[-2:]]))
        to_cols = np.vstack([rotation.right[:, :count].T @ to_cols[:-2], to_cols[-2:]])
        self.col_seconds = padded(pack(to_cols @ unpack(self.col_seconds, self.width + 2) @ to_cols.T))
        self.cols = self.cols.mapped(to_cols)

    def _widen(self, observed: Entries, step: Step, cramped: bool) -> bool:
        """Guess again with more components, if all are in use or the residual still holds some."""
        x, offsets = step.estimate, step.offsets
        assert offsets
        residuals = x.residuals(observed, offsets)
        sample = None if cramped else telling_rows(residuals)
        if (
            sample
            and _explained(sample, standing_out(sample, self.seed, self.max_width - x.rank)) < _WORTH_WIDENING / 2
        ):
            return False
        residuals = residuals.kept()
        least = max(0, min(self.width // 2 + 4, _WIDE - self.width)) if cramped else 0
        fresh = standing_out(residuals, self.seed, self.max_width - x.rank, least)
        by_chance = fresh.rank * sum(observed.shape) / len(observed)
        worthwhile = _explained(residuals, fresh) > max(_WORTH_WIDENING, 3 * by_chance) or (
            cramped and fresh.rank > self.width // 8
        )
        if not (worthwhile and self.guesses_left):
            return False
        self.rows, self.cols, self.col_seconds, self.precisions = _guess(x.plus(fresh), *offsets, 0.5 * residuals.rms())
        self.guesses_left -= 1
        return True


@dataclass(frozen=True)
class _Rotation:
    """Maps for the two factors that keep their product, and sort the components by strength."""

    left: Floats
    strengths: Floats
    right: Floats

    @property
    def n_alive(self) -> int:
        return int(np.count_nonzero(self.strengths > _FADED))

    @classmethod
    def of(cls, left: Floats, right: Floats, observed: Entries, precisions: Floats) -> _Rotation:
        a = orthonormalize(left * np.sqrt(observed.counts)[:, None])[1]
        b = orthonormalize(right * np.sqrt(observed.col_counts * precisions)[:, None])[1]
        p, s, qt = np.linalg.svd(a @ b.T)
        roots = np.sqrt(np.maximum(s, 1e-300))
        edge = np.sqrt(len(observed)) * (np.sqrt(observed.shape[0]) + np.sqrt(observed.shape[1]))
        return cls(b.T @ qt.T / roots, s / edge, a.T @ p / roots)


def _first_components(residuals: Entries, seed: int, max_width: int) -> LowRank:
    """Those that stand out and many more, or only a few more where the spectrum ends at a cliff."""
    may_end = len(residuals) > MANY_ENTRIES and min(residuals.shape) > _NARROW
    sample = telling_rows(residuals) if may_end and len(residuals) > MOST_KEPT else None
    if sample and (spectrum := Spectrum.of(sample, seed, max_width)).ends_at_a_cliff:
        # The first sweep makes the rows anew from the columns, and takes only their prior from this guess.
        x = spectrum.fitted(min(spectrum.n_visible + _SPARE_AT_A_CLIFF, max_width))
        return LowRank.from_factors(np.resize(x.u, (residuals.shape[0], x.rank)), x.v * x.s)
    spectrum = Spectrum.of(residuals, seed, max_width)
    visible = min(spectrum.n_visible, max_width)
    if may_end and spectrum.ends_at_a_cliff:
        return spectrum.fitted(min(visible + _SPARE_AT_A_CLIFF, max_width))
    width = _NARROW if min(residuals.shape) <= _NARROW else max(min(2 * visible + 10, _WIDE), visible + 6)
    return standing_out(spectrum.residuals, seed, most=min(width, max_width), least=width)


def _explained(residuals: Entries, x: LowRank) -> float:
    return residuals.changed(Product(x.u, x.v * x.s)).squared_norm() / (residuals.squared_norm() or 1.0)


def _guess(x: LowRank, row_offsets: Floats, col_offsets: Floats, noise: float) -> tuple[Side, Side, Floats, Floats]:
    """The noise starts low: a component that is shrunk away early does not come back."""
    left, right = x.balanced()
    rows, cols = Side.guess(left, row_offsets), Side.guess(right, col_offsets)
    return rows, cols, Moments.certain(cols.means).seconds, np.full(len(right), 1 / max(noise, 1e-4) ** 2)


def _update_rows(
    columns: Moments, precisions: Floats, prior: Prior, part: Observed, rows: slice
) -> tuple[list[Floats], Floats, float, Evidence]:
    """These rows' posteriors, and at once what they say of the columns."""
    own_prior = Prior(prior.means[rows], prior.covariance)
    found = Posterior.of(Evidence.for_rows(part, columns, precisions), own_prior, np.ones(part.shape[0]))
    moments = found.moments
    return [moments.means], moments.total_second, float(found.log_dets.sum()), Evidence.for_columns(part, moments)
