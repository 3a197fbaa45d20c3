"""Alternating minimisation of a generalised low-rank model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rankfill.kernels.arrays import Floats, rms
from rankfill.linalg.lowrank import LowRank
from rankfill.linalg.spectrum import standing_out
from rankfill.loop.driver import Step
from rankfill.loop.journal import Memory
from rankfill.preprocessing import robust
from rankfill.solvers.glrm.coding import Coding
from rankfill.solvers.glrm.factors import Features, GlrmFactors, Regularizer
from rankfill.solvers.losses import LOSSES, Loss


@dataclass
class Descent:
    """Steps improve `factors` in place, so one fit can go on from another."""

    factors: GlrmFactors
    col_regularizer: Regularizer
    has_offsets: bool
    fixed_threshold: float | None
    seed: int

    @classmethod
    def initial(
        cls,
        features: Features,
        coding: Coding,
        rank: int,
        regularizers: tuple[Regularizer, Regularizer],
        has_offsets: bool,
        threshold: float | None,
        seed: int,
    ) -> Descent:
        m, n = features.observed.shape
        factors = GlrmFactors(coding, np.zeros((m, rank)), np.zeros((n, rank)), np.zeros(n), regularizers[0], 1.0)
        descent = cls(factors, regularizers[1], has_offsets, threshold, seed)
        for _ in range(has_offsets * (8 if features.losses.any() else 1)):
            fit = descent._refreshed(features)
            descent.factors = descent.factors.with_better_columns(features, fit, regularizers[1], has_offsets)
        return descent

    def widened(self, rank: int) -> Descent:
        """With more components, which are zero."""
        factors = self.factors
        left, right = (np.pad(side, [(0, 0), (0, rank - side.shape[1])]) for side in (factors.left, factors.right))
        return replace(self, factors=replace(factors, left=left, right=right))

    def with_ridge(self, row_ridge: float, col_ridge: float) -> Descent:
        factors = replace(self.factors, row_regularizer=replace(self.factors.row_regularizer, ridge=row_ridge))
        return replace(self, factors=factors, col_regularizer=replace(self.col_regularizer, ridge=col_ridge))

    def downhill(self, features: Features) -> tuple[Floats, float]:
        """Half the loss's slope at each entry, turned round, and the mean curvature."""
        fit = self._refreshed(features)
        weights, targets = features.parabolas(fit, self.factors.threshold)
        return weights * (targets - fit), float(weights.mean()) or 1.0

    def steps(self, features: Features, memory: Memory) -> Iterator[Step]:
        """The gap is the share of the objective that a sweep gained."""
        if not memory.values:
            self._revive(features)
        values = features.observed.values
        fit = self.factors.on(features.observed) if memory.values else self._refreshed(features)
        least = features.least_loss()
        size = len(values) * ((robust.clipped_rms(values) if features.is_robust else rms(values)) or 1.0) ** 2
        previous, earlier, streak = memory.recall(np.inf, self.factors, 0)
        while True:
            start, earlier = self._ahead(features, earlier, streak), self.factors
            factors = start.with_better_rows(features, fit)
            fit = factors.on(features.observed) if features.losses.any() else fit  # Squares need no fit.
            self.factors = self._balanced(
                factors.with_better_columns(features, fit, self.col_regularizer, self.has_offsets)
            )
            fit, factors = self._refreshed(features), self.factors
            loss = features.loss(fit, factors.threshold) - least
            # Gross errors would dwarf all that a sweep can gain.
            ordinary = (
                features.loss(features.near(fit, 5 * factors.threshold), factors.threshold) - least
                if features.is_robust
                else loss
            )
            objective = loss + factors.row_regularizer.value(factors.left) + self.col_regularizer.value(factors.right)
            residual = (max(ordinary, 0.0) / size) ** 0.5
            overshot = start is not earlier and objective > previous
            gap = (
                0.0
                if residual < 1e-7 or objective <= loss - ordinary
                else np.inf
                if overshot
                else abs(previous - objective) / (objective - loss + ordinary)
            )
            previous, streak = objective, 0 if overshot else streak + 1
            memory.keep(previous, earlier, streak)
            yield Step(
                LowRank.zero(features.observed.shape), residual, objective, gap, count=int(_alive(factors).sum())
            )

    def _ahead(self, features: Features, earlier: GlrmFactors, streak: int) -> GlrmFactors:
        """Momentum on the columns. It needs a loss whose parabolas stand still, and factors that do not rotate."""
        factors = self.factors
        if streak < 2 or features.losses.any() or self._is_free_to_rotate:
            return factors
        right = factors.right + min(streak / (streak + 4), 0.85) * (factors.right - earlier.right)
        return replace(factors, right=np.maximum(right, 0) if self.col_regularizer.nonnegative else right)

    @property
    def _is_free_to_rotate(self) -> bool:
        return all(
            side.ridge and not (side.l1 or side.nonnegative)
            for side in (self.factors.row_regularizer, self.col_regularizer)
        )

    def _refreshed(self, features: Features) -> Floats:
        """The fit at each entry. The Huber threshold of a robust loss follows its residuals."""
        fit = self.factors.on(features.observed)
        if features.is_robust:
            losses = {LOSSES[code] for code in np.unique(features.losses)}
            where, values = features.robust_entries, features.observed.values
            residuals = (values - fit)[where]
            threshold = (
                robust.huber_threshold(residuals) or 0.1 * float(np.abs(residuals).mean()) if len(residuals) else 1.0
            )
            # Too low for the ridge, or too soon, and a strong row would be written off as wrong.
            m, n = features.observed.shape
            ridge = self.factors.row_regularizer.ridge * self.col_regularizer.ridge
            for_ridge = 2 * ridge**0.5 / (len(values) ** 0.5 * (m**-0.5 + n**-0.5)) * (Loss.HUBER in losses)
            floor = max(
                for_ridge, 0.8 * self.factors.threshold * _alive(self.factors).any(), 1e-9 * robust.deviation(values)
            )
            self.factors = replace(self.factors, threshold=self.fixed_threshold or max(threshold, floor, 1e-250))
        return fit

    def _revive(self, features: Features) -> None:
        """A component at zero stays there, so each gets a start along the steepest way down."""
        dead = np.flatnonzero(~_alive(self.factors))
        if not len(dead):
            return
        slope, curvature = self.downhill(features)
        left, right = self.factors.left.copy(), self.factors.right.copy()
        residuals = features.observed.with_values(slope / curvature)
        fresh = standing_out(residuals, self.seed, len(dead), least=len(dead)).balanced()
        signed = self.factors.row_regularizer.nonnegative, self.col_regularizer.nonnegative
        if any(signed):
            fresh = _positive_parts(*fresh, signed)
        left[:, dead[: fresh[0].shape[1]]], right[:, dead[: fresh[0].shape[1]]] = fresh
        self.factors = replace(self.factors, left=left, right=right)

    def _balanced(self, factors: GlrmFactors) -> GlrmFactors:
        """Of all the ways to write the same product, the one with the least ridge. Sweeps alone find it slowly."""
        rows, cols = factors.row_regularizer, self.col_regularizer
        if not self._is_free_to_rotate:
            return factors
        x = LowRank.from_factors(factors.left, factors.right)
        tilt = (cols.ridge / rows.ridge) ** 0.25
        left, right = (np.pad(side, [(0, 0), (0, factors.left.shape[1] - x.rank)]) for side in x.balanced())
        return replace(factors, left=left * tilt, right=right / tilt)


def _alive(factors: GlrmFactors) -> np.ndarray:
    sizes = np.sqrt(
        np.einsum("ij,ij->j", factors.left, factors.left) * np.einsum("ij,ij->j", factors.right, factors.right)
    )
    return sizes > 1e-5 * sizes.max()


def _positive_parts(left: Floats, right: Floats, signed: tuple[bool, bool]) -> tuple[Floats, Floats]:
    """Each pair with the sign that has more in its positive parts (Boutsidis and Gallopoulos)."""

    def parts(sign: Floats | int) -> list[Floats]:
        return [
            np.maximum(sign * side, 0) if held else sign * side
            for side, held in zip((left, right), signed, strict=True)
        ]

    as_is, flipped = (np.linalg.norm(a, axis=0) * np.linalg.norm(b, axis=0) for a, b in (parts(1), parts(-1)))
    a, b = parts(np.where(as_is >= flipped, 1.0, -1.0))
    return a, b
