"""A fitted generalised low-rank model, and the half-sweep that improves it."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import scipy

from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.predictor import Predictor
from rankfill.kernels import coordinates
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.kernels.lanes import padded
from rankfill.kernels.threads import matmul, over_rows
from rankfill.linalg.products import cell_values, multiply, multiply_transposed, sample
from rankfill.linalg.regression import Moments, pack
from rankfill.preprocessing import robust
from rankfill.solvers.glrm.coding import Coding
from rankfill.solvers.losses import CURVES, LOSSES, Curve, Loss

_PASSES = 3
_NEW_ROW_STEPS = 40


@dataclass(frozen=True)
class Regularizer:
    """ridge * ||f||^2 + l1 * ||f||_1, and perhaps f >= 0"""

    ridge: float
    l1: float
    nonnegative: bool

    def value(self, factor: Floats) -> float:
        return float(self.ridge * np.vdot(factor, factor) + self.l1 * np.abs(factor).sum())


@dataclass(frozen=True, eq=False)
class Features:
    """Coded entries, with their weights and their losses."""

    observed: Observed
    weights: Floats | float
    losses: Indices

    @classmethod
    def of(cls, observed: Observed, coding: Coding, weights: Observed | None) -> Features:
        features, entry = coding.encode(observed)
        if weights is None:
            return cls(features, 1.0, coding.feature_losses)
        at = weights.positions(observed.rows, observed.cols)
        return cls(features, np.where(at < 0, 1.0, weights.values[at])[entry], coding.feature_losses)

    @cached_property
    def groups(self) -> list[tuple[Curve, Indices | slice]]:
        codes = np.unique(self.losses)
        if len(codes) == 1:
            return [(CURVES[LOSSES[codes[0]]], slice(None))]
        return [(CURVES[LOSSES[code]], np.flatnonzero(self.losses[self.observed.cols] == code)) for code in codes]

    @cached_property
    def is_plain(self) -> bool:
        """Every cell is known and counts the same, so all rows share one Gram matrix."""
        return self.observed.density == 1 and np.isscalar(self.weights) and not self.losses.any()

    @cached_property
    def robust_entries(self) -> Flags:
        return np.array([loss.is_robust for loss in LOSSES])[self.losses][self.observed.cols]

    @cached_property
    def is_robust(self) -> bool:
        return any(LOSSES[code].is_robust for code in np.unique(self.losses))

    def near(self, fit: Floats, distance: float) -> Floats:
        """The fit, brought within this distance of each entry that has a robust loss."""
        values = self.observed.values
        return np.where(self.robust_entries, np.clip(fit, values - distance, values + distance), fit)

    def loss(self, fit: Floats, threshold: float) -> float:
        if self.is_plain:
            return float(np.linalg.norm(self.observed.values - fit) ** 2)
        terms = np.empty(len(fit))
        for curve, where in self.groups:
            terms[where] = curve.value(self.observed.values[where], fit[where], threshold)
        return float((self.weights * terms).sum())

    def least_loss(self) -> float:
        """Only the Poisson loss is not zero at its best."""
        if LOSSES.index(Loss.POISSON) not in self.losses:
            return 0.0
        counts = self.losses[self.observed.cols] == LOSSES.index(Loss.POISSON)
        values = self.observed.values * counts
        return float((self.weights * (values - scipy.special.xlogy(values, values))).sum())

    def error(self, fit: Floats) -> float:
        """For comparing fits. Entries with a robust loss count by a size that their gross errors cannot move."""
        if not self.is_robust:
            return self.loss(fit, 1.0)
        where, values = self.robust_entries, self.observed.values
        ordinary = robust.clipped_rms((values - fit)[where]) ** 2 * where.sum() if where.any() else 0.0
        return self.loss(np.where(where, values, fit), 1.0) + float(ordinary)

    def parabolas(self, fit: Floats, threshold: float) -> tuple[Floats, Floats]:
        weights, targets = np.empty((2, len(fit)))
        for curve, where in self.groups:
            weights[where], targets[where] = curve.parabola(self.observed.values[where], fit[where], threshold)
        return weights * self.weights, targets


@dataclass(frozen=True, eq=False)
class GlrmFactors(Predictor):
    """A feature's fit is left @ right.T + offsets."""

    kind = "glrm"
    coding: Coding
    left: Floats
    right: Floats
    offsets: Floats
    row_regularizer: Regularizer
    threshold: float

    def at(self, rows: Indices, cols: Indices) -> Floats:
        return self._decoded(self.left[rows], cols)

    def average_row(self, cols: Indices) -> Floats:
        return self._decoded(self.left.mean(axis=0)[None, None], cols)[0]

    def parameters(self) -> dict[str, Floats]:
        return {"left": self.left, "right": self.right, "offsets": self.offsets}

    def _decoded(self, left: Floats, cols: Indices) -> Floats:
        return self.coding.decode(cols, lambda at: cell_values(left, self.right[at]) + self.offsets[at])

    def on(self, features: Observed) -> Floats:
        return sample(
            features, np.column_stack([self.left, np.ones(len(self.left))]), np.column_stack([self.right, self.offsets])
        )

    def with_better_rows(self, features: Features, fit: Floats) -> GlrmFactors:
        observed = features.observed
        if features.is_plain:
            grams = Moments.certain(self.right).seconds.sum(axis=0, keepdims=True)
            rhs = matmul(observed.values.reshape(observed.shape), self.right) - self.offsets @ self.right
        else:
            weights, targets = features.parabolas(fit, self.threshold)
            grams = multiply(observed, weights, Moments.certain(self.right).seconds)
            rhs = multiply(observed, weights * (targets - self.offsets.take(observed.cols)), self.right)
        return replace(self, left=_descended(self.left, grams, rhs, self.row_regularizer, self.left.shape[1]))

    def with_better_columns(
        self, features: Features, fit: Floats, regularizer: Regularizer, offsets: bool
    ) -> GlrmFactors:
        observed, rank = features.observed, self.left.shape[1]
        left = np.column_stack([self.left, np.full(len(self.left), float(offsets))])
        if features.is_plain:
            grams = padded(pack(left.T @ left)[None])
            rhs = observed.values.reshape(observed.shape).T @ left
        else:
            weights, targets = features.parabolas(fit, self.threshold)
            grams = multiply_transposed(observed, weights, Moments.certain(left).seconds)
            rhs = multiply_transposed(observed, weights * targets, left)
        solved = _descended(np.column_stack([self.right, self.offsets]), grams, rhs, regularizer, rank)
        return replace(self, right=np.ascontiguousarray(solved[:, :rank]), offsets=solved[:, rank].copy())

    def fold_in(self, new_rows: Dataset) -> Floats:
        """The half-sweep on new rows, starting from the average one."""
        features = Features.of(new_rows.observed, self.coding, None)
        m, n = new_rows.observed.shape
        rows = replace(self, left=np.tile(self.left.mean(axis=0), (m, 1)))
        for _ in range(_NEW_ROW_STEPS):
            rows = rows.with_better_rows(features, rows.on(features.observed))
        return rows.at(np.arange(m)[:, None], np.arange(n))


def _descended(start: Floats, grams: Floats, rhs: Floats, regularizer: Regularizer, n_penalized: int) -> Floats:
    solution, (n_rows, size) = np.array(start, order="C"), start.shape
    penalty = float(regularizer.ridge), float(regularizer.l1), regularizer.nonnegative, n_penalized
    task = partial(
        coordinates.descend, np.ascontiguousarray(grams), np.ascontiguousarray(rhs), *penalty, _PASSES, solution
    )
    over_rows(task, np.arange(n_rows + 1), 2 * _PASSES * n_rows * size**2)
    return solution
