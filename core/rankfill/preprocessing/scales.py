"""The scale that suits each column: its own, a square root, or a logarithm (Box and Cox, 1964)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rankfill.data.entries import Observed
from rankfill.kernels.arrays import Flags, Floats, Indices

_POWERS = 1.0, 0.5, 0.0
# The log of the likelihood ratio that it takes to leave a column's own scale: in all, and for each value.
_EVIDENCE, _EVIDENCE_A_VALUE = 4.0, 0.01
_FEWEST_VALUES, _BELOW_THE_LEAST = 8, 10


@dataclass(frozen=True, eq=False)
class Scales:
    """For each variable, (value + shift) to a power. Power 0 stands for the logarithm, and power 1 changes nothing."""

    powers: Floats
    shifts: Floats
    floors: Floats
    """The least value that an amount is taken to have: zero if it holds any, and else under its least."""
    by_row: bool = False
    """Whether the variables are a matrix's rows. A single scale serves them all."""

    @classmethod
    def none(cls, n_cols: int) -> Scales:
        return cls(np.ones(n_cols), np.zeros(n_cols), np.zeros(n_cols))

    @classmethod
    def likeliest(
        cls, sample: Floats, stated: Floats | None = None, residuals: Callable[[Floats], Floats] = np.asarray
    ) -> Scales:
        """Those on which the `residuals` of these rows are most like a normal's. `stated` powers win, unless NaN."""
        positive = np.where(sample > 0, sample, np.nan)
        counts, n_zeros = (~np.isnan(positive)).sum(axis=0), (sample == 0).sum(axis=0)
        # The more zeros there are, the less they stand apart from the small values.
        places, ordered = counts * n_zeros // np.maximum(2 * (counts + n_zeros), 1), np.sort(positive, axis=0)
        low = np.nan_to_num(ordered[places, np.arange(sample.shape[1])], nan=1.0)
        shifts, floors = np.where(n_zeros, low, 0.0), np.where(n_zeros, 0.0, low / _BELOW_THE_LEAST)
        logs = np.log(positive + shifts)
        logs -= np.nansum(logs, axis=0) / np.maximum(counts, 1)  # Which makes every Jacobian 1.
        fits = np.array([_log_likelihood(residuals(np.expm1(p * logs) / p if p else logs)) for p in _POWERS])
        fits[0] += _EVIDENCE + _EVIDENCE_A_VALUE * counts
        is_varied = (np.diff(ordered, axis=0) > 0).sum(axis=0) >= _FEWEST_VALUES
        powers = np.where(is_varied & ~(sample < 0).any(axis=0), np.take(_POWERS, fits.argmax(axis=0)), 1.0)
        return cls(powers if stated is None else np.where(np.isnan(stated), powers, stated), shifts, floors)

    @property
    def of_amounts(self) -> Flags:
        return self.powers < 1

    def only(self, kept: Flags) -> Scales:
        return replace(self, powers=np.where(kept, self.powers, 1.0))

    def of(self, variables: Indices | int) -> Scales:
        """Those of some variables, to broadcast against their values."""
        powers, shifts, floors = (own.take(variables, mode="clip") for own in (self.powers, self.shifts, self.floors))
        return Scales(powers, shifts, floors)

    def at(self, rows: Indices, cols: Indices) -> Scales:
        """Those of some cells, indexed as for `Predictor.at`."""
        return self.of(rows if self.by_row else cols)

    def forward(self, values: Floats) -> Floats:
        if not self.of_amounts.any():
            return values
        shifted = np.maximum(values, self.floors) + self.shifts
        return np.where(self.of_amounts, np.where(self.powers, np.sqrt(shifted), np.log(shifted + 1e-300)), values)

    def inverse(self, values: Floats, variances: Floats | float = 0.0) -> Floats:
        """With `variances`, the mean of a normal on the scale. Without, its median."""
        if not self.of_amounts.any():
            return values
        held = np.clip(values, -700, 1e100)
        shifted = np.where(self.powers, held.clip(0) ** 2 + variances, np.exp(np.minimum(held + variances / 2, 230)))
        return np.where(self.of_amounts, np.maximum(shifted - self.shifts, self.floors), values)

    def of_entries(self, entries: Observed) -> Observed:
        return entries.with_values(self.at(entries.rows, entries.cols).forward(entries.values))


def _log_likelihood(residuals: Floats) -> Floats:
    counts = (~np.isnan(residuals)).sum(axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        squares = np.nansum((residuals - np.nansum(residuals, axis=0) / np.maximum(counts, 1)) ** 2, axis=0)
    return -counts / 2 * np.log(np.minimum(squares, 1e300) + 1e-20 * counts + 1e-300)
