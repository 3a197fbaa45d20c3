"""Proper multiple imputation of a table (Rubin, 1987).

Each draw weighs the rows by a Bayesian bootstrap and fits its normal model again. It then draws one variable after
another, each given all that is known or drawn in its row, with the errors of training rows that are predicted alike.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import scipy

from rankfill.kernels.arrays import Floats, Indices
from rankfill.predictors.tabular.normal import Normal
from rankfill.predictors.tabular.regressions import Linear, Regressions, discriminated

# The share of a linear model's squared error that the other guesses must remove to be drawn around.
_CLEAR_GAIN = 0.1
# A donor is one of so many times the root of their number: few where it gives its value, more where only its error.
_FOR_VALUES, _FOR_ERRORS = 0.5, 4
# A number that has one value this often gets only values that it has had: predictive mean matching (Little, 1988).
_PILE = 0.1

Sampler = Callable[[Floats, Indices], Floats]
"""Draws one variable for records that lack it, given where they stand in the training set."""


class Draw:
    def __init__(self, regressions: Regressions, random: np.random.Generator) -> None:
        self._regressions, self._random = regressions, random
        coding, training = regressions.coding, regressions.training
        weights = random.exponential(size=int(regressions.blocks.max()) + 1)[regressions.blocks]
        self._weights = weights / weights.mean()
        normal = Normal.fit(coding.encode(training), coding.n_numbers, self._weights, regressions.scaled.normal)
        self._linear, self._sampler = Linear(coding, normal), cache(self._new_sampler)

    def completed(self, records: Floats, own_rows: Indices) -> Floats:
        # The categories go first: given those, a number is far more like a normal.
        for variable in np.flatnonzero(np.isnan(records).any(axis=0))[::-1].tolist():
            gaps = np.isnan(records[:, variable])
            records[gaps, variable] = self._sampler(variable)(records[gaps], own_rows[gaps])
        return records

    def _new_sampler(self, variable: int) -> Sampler:
        training = self._regressions.training
        rows = np.flatnonzero(~np.isnan(training[:, variable]))
        records = training[rows]
        records[:, variable] = np.nan
        make = self._of_number if variable < self._linear.coding.n_numbers else self._of_levels
        return make(variable, records, rows)

    def _of_number(self, variable: int, records: Floats, rows: Indices) -> Sampler:
        regressions, coding = self._regressions, self._linear.coding

        def centre(records: Floats, own_rows: Indices) -> tuple[Floats, Floats]:
            expected = self._linear.expected(records)
            means = expected.means[:, variable]
            if regressions.gains[variable] > _CLEAR_GAIN:
                given = regressions.given(records, own_rows)
                means += coding.scores(variable, regressions.predict(variable, given)) - given.scaled.means[:, variable]
            return means, np.sqrt(expected.variances[:, variable])

        truth, (means, deviations) = regressions.training[rows, variable], centre(records, rows)
        errors = (coding.scores(variable, truth) - means) / deviations
        is_discrete = np.unique(truth, return_counts=True)[1].max() > max(_PILE * len(truth), 3)

        def sample(records: Floats, own_rows: Indices) -> Floats:
            own, sizes = centre(records, own_rows)
            donors = self._donors(means, self._weights[rows], own, _FOR_VALUES if is_discrete else _FOR_ERRORS)
            return truth[donors] if is_discrete else coding.decode(variable, own + sizes * errors[donors])

        return sample

    def _donors(self, means: Floats, weights: Floats, wanted: Floats, reach: float) -> Indices:
        """For each wanted mean, a row with one near it, by the rows' weights."""
        order = np.lexsort((self._random.random(len(means)), means))
        ordered, before = means[order], np.append(0, np.cumsum(weights[order]))
        count = int(np.clip(reach * np.sqrt(len(means)), min(5, len(means)), len(means)))
        places = self._random.integers(np.searchsorted(ordered, wanted), np.searchsorted(ordered, wanted, "right") + 1)
        firsts = np.clip(places - (count + self._random.integers(2, size=len(wanted))) // 2, 0, len(means) - count)
        picks = np.searchsorted(before, self._random.uniform(before[firsts], before[firsts + count]), "right") - 1
        return order.take(picks, mode="clip")

    def _of_levels(self, variable: int, records: Floats, rows: Indices) -> Sampler:
        regressions = self._regressions

        def scores(records: Floats, own_rows: Indices) -> Floats:
            if regressions.gains[variable] > _CLEAR_GAIN:
                return np.log(regressions.predict(variable, regressions.given(records, own_rows)))
            place, shares = regressions.coding.place_of(variable), regressions.shares(variable)
            return np.log(discriminated(self._linear.expected(records), place, shares) + 1e-9)

        labels = regressions.training[rows, variable].astype(np.int64)
        slope, offsets = _recalibrated(scores(records, rows), labels, self._weights[rows])

        def sample(records: Floats, own_rows: Indices) -> Floats:
            logits = slope * scores(records, own_rows) + offsets
            return (logits + self._random.gumbel(size=logits.shape)).argmax(axis=1).astype(float)

        return sample


def _recalibrated(scores: Floats, labels: Indices, weights: Floats) -> tuple[float, Floats]:
    """The slope and the offsets of a multinomial regression on the scores, drawn a little toward leaving them be."""
    indicators = np.eye(scores.shape[1])[labels]

    def loss(changes: Floats) -> tuple[float, Floats]:
        logs = scipy.special.log_softmax((1 + changes[0]) * scores + changes[1:], axis=1)
        pulls = (np.exp(logs) - indicators) * weights[:, None]
        gradient = np.append(np.vdot(pulls, scores), pulls.sum(axis=0))
        return changes @ changes / 4 - weights @ np.vecdot(logs, indicators), gradient + changes / 2

    found = scipy.optimize.minimize(loss, np.zeros(scores.shape[1] + 1), jac=True, method="L-BFGS-B", tol=1e-6).x
    return 1 + found[0], found[1:]
