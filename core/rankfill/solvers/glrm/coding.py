"""A table's columns as features, each with one scalar loss, and the way back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.formats.words import MOST_LEVELS
from rankfill.kernels.arrays import Flags, Floats, Indices, starts_of
from rankfill.solvers.losses import LOSSES, Loss, has_loss, rates


@dataclass(frozen=True, eq=False)
class Coding:
    """A category is one yes/no feature for each level; an ordered one, one for reaching each level but the lowest.

    Any other column is one feature: (value - center) / scale.
    """

    losses: Indices
    """Each column's place in LOSSES."""
    centers: Floats
    scales: Floats
    level_starts: Indices
    levels: Floats
    """Each column's own values, sorted, one column after another."""

    @classmethod
    def of(cls, observed: Observed, losses: list[Loss], centers: Floats, scales: Floats) -> Coding:
        by_col = observed.T
        levels = [
            _levels(col, loss, by_col.values[by_col.starts[col] : by_col.starts[col + 1]])
            for col, loss in enumerate(losses)
        ]
        codes = np.array(
            [
                LOSSES.index(loss if len(own) or not loss.has_levels else Loss.SQUARED)
                for loss, own in zip(losses, levels, strict=True)
            ]
        )
        numeric = np.array([loss.is_numeric for loss in losses])
        starts = np.cumsum([0, *map(len, levels)])
        return cls(
            codes,
            np.where(numeric, centers, 0),
            np.where(numeric, scales, 1),
            starts,
            np.concatenate(levels),
        )

    def has(self, *losses: Loss) -> Flags:
        return has_loss(self.losses, *losses)

    @cached_property
    def starts(self) -> Indices:
        """Where each column's features start."""
        n_levels = np.diff(self.level_starts)
        return starts_of(np.where(self.has(Loss.CATEGORICAL), n_levels, np.maximum(n_levels - 1, 1)))

    @cached_property
    def feature_losses(self) -> Indices:
        return self.losses.repeat(np.diff(self.starts))

    def encode(self, observed: Observed) -> tuple[Observed, Indices]:
        """The features, and for each the entry that it comes from."""
        widths = np.diff(self.starts)[observed.cols]
        ends = np.cumsum(widths)
        entry = np.arange(len(observed)).repeat(widths)
        within = np.arange(len(entry)) - (ends - widths)[entry]
        cols = observed.cols[entry]
        values = (observed.values[entry] - self.centers[cols]) / self.scales[cols]
        if len(self.levels):
            nominal = self.has(Loss.CATEGORICAL)[cols]
            level = self.level_starts[cols] + within
            reaches = values > self.levels.take(level, mode="clip")
            values = np.where(
                np.diff(self.level_starts)[cols] > 0,
                np.where(nominal, values == self.levels.take(level, mode="clip"), reaches),
                values,
            )
        features = (self.starts[cols] + within).astype(np.int32)
        return Observed(
            (observed.shape[0], int(self.starts[-1])), np.append(0, ends)[observed.starts], features, values
        ), entry

    def decode(self, cols: Indices, fit_of: Callable[[Indices], Floats]) -> Floats:
        """The value of cells in these columns, given a function from their features to the fit."""
        first, widths = self.starts[cols], np.diff(self.starts)[cols]
        fit = fit_of(first)
        values = np.where(self.has(Loss.POISSON)[cols], rates(fit), fit * self.scales[cols] + self.centers[cols])
        n_levels = np.diff(self.level_starts)[cols]
        if not n_levels.any():
            return values
        best = fit
        likeliest = np.zeros(fit.shape, dtype=np.int64)
        reached = (fit > 0) * 1
        for step in range(1, int(widths.max())):
            fit = np.where(step < widths, fit_of(first + np.minimum(step, widths - 1)), -np.inf)
            likeliest = np.where(fit > best, step, likeliest)
            best = np.maximum(fit, best)
            reached = reached + (fit > 0)
        level = np.minimum(np.where(self.has(Loss.CATEGORICAL)[cols], likeliest, reached), n_levels - 1)
        return np.where(n_levels > 0, self.levels.take(self.level_starts[cols] + level, mode="clip"), values)


def _levels(col: int, loss: Loss, values: Floats) -> Floats:
    if loss is Loss.POISSON and (values < 0).any():
        raise InvalidInput(f"Column {col} has a negative value, which the poisson loss does not allow.")
    levels = np.unique(values) if loss.has_levels else values[:0]
    most = 2 if loss is Loss.LOGISTIC else MOST_LEVELS
    if len(levels) > most:
        raise InvalidInput(f"Column {col} has {len(levels):,} different values; the {loss} loss allows {most}.")
    return levels
