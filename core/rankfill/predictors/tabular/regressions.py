"""Each variable of a table given the rest of its row, as a weighted mean of several guesses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

import numpy as np
import scipy

from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.predictors.tabular.coding import Coding
from rankfill.predictors.tabular.forest import Forest, Tree
from rankfill.predictors.tabular.normal import Normal
from rankfill.preprocessing.scales import Scales

N_GUESSES, N_LEVEL_GUESSES = 8, 4
_MOST_LEVERAGE = 0.7
# A number is extrapolated only where the others leave less than this share of its variance, in a row not this odd.
_PRECISE, _ODD = 0.02, 1e-6


@dataclass(frozen=True, eq=False)
class Expected:
    """Coded rows with a normal's means in their gaps, and the variances of those."""

    means: Floats
    variances: Floats
    features: Floats
    """The means before a hidden cell's pull on them is undone. From that undoing, a forest could read the cell."""

    def __getitem__(self, rows: Flags) -> Expected:
        return Expected(self.means[rows], self.variances[rows], self.features[rows])


@dataclass(frozen=True, eq=False)
class Linear:
    """A normal model of coded records."""

    coding: Coding
    normal: Normal

    def expected(self, records: Floats, learned: Floats | None = None, counts: Indices | None = None) -> Expected:
        """`learned` is what the fit saw of these rows, and `counts` how much of each variable it saw in all.

        Its pull on a cell that is hidden now is undone, as in a regression's leave-one-out residual.
        """
        means, variances = self.normal.conditioned(self.coding.encode(records))
        features = means
        if learned is not None and counts is not None:
            means = means.copy()
            rows, places = np.nonzero((np.isnan(records) & ~np.isnan(learned)).repeat(self.coding.widths, axis=1))
            leverages = (1 + self.normal.distances(means))[rows] / counts.repeat(self.coding.widths)[places]
            truth = self.coding.encode(learned)[rows, places]
            means[rows, places] = truth - (truth - means[rows, places]) / (1 - np.minimum(leverages, _MOST_LEVERAGE))
        return Expected(means, variances, features)


@dataclass(frozen=True, eq=False)
class Given:
    """What the two normal models expect of some rows. `own_rows` is where each stands in the training set, or -1."""

    scaled: Expected
    raw: Expected
    own_rows: Indices

    def __getitem__(self, rows: Flags) -> Given:
        scaled = self.scaled[rows]
        return Given(scaled, scaled if self.raw is self.scaled else self.raw[rows], self.own_rows[rows])


@dataclass(frozen=True, eq=False)
class Regressions:
    """`fitting.py` fits one. Its forests are not stored: they follow from the seed, and grow again when first asked."""

    training: Floats
    blocks: Indices
    scaled: Linear
    raw: Linear | None
    """Where some numbers have a scale: a model of them as they are, since sums are linear only there."""
    mixed_on: Scales
    seed: int
    n_trees: Indices
    weights: Floats
    """For each variable, those of its guesses."""
    gains: Floats
    """For each variable, the share of the linear model's squared error that they remove."""

    @property
    def coding(self) -> Coding:
        return self.scaled.coding

    def given(self, records: Floats, own_rows: Indices) -> Given:
        learned = np.where(own_rows[:, None] < 0, np.nan, self.training[own_rows]) if own_rows.max() >= 0 else None
        scaled = self.scaled.expected(records, learned, self.counts)
        return Given(scaled, self.raw.expected(records, learned, self.counts) if self.raw else scaled, own_rows)

    def left_out(self, variable: int) -> tuple[Given, Floats]:
        """The training rows that have this variable, each as if it did not; and its values there."""
        rows = np.flatnonzero(~np.isnan(self.training[:, variable]))
        records = self.training[rows]
        records[:, variable] = np.nan
        return self.given(records, rows), self.training[rows, variable]

    def predict(self, variable: int, given: Given) -> Floats:
        """For rows that lack it: a number's fills, or for a category a row of probabilities each."""
        weights, forest = self.weights[variable], self.forest(variable)
        if variable >= self.coding.n_numbers:
            return np.tensordot(weights[:N_LEVEL_GUESSES], self.guesses(variable, given, forest), 1)
        scale = self.mixed_on.of(variable)
        return scale.inverse(weights @ scale.forward(self.guesses(variable, given, forest)))

    def guesses(self, variable: int, given: Given, forest: Forest | None) -> Floats:
        guess = self._of_number if variable < self.coding.n_numbers else self._of_levels
        places = np.cumsum(~np.isnan(self.training[:, variable])) - 1
        was_grown_on = (given.own_rows >= 0) & ~np.isnan(self.training[given.own_rows, variable])
        own_rows = np.where(was_grown_on, places[given.own_rows], -1)
        width = 3 if variable < self.coding.n_numbers else self.coding.widths[variable]
        return guess(
            variable, given, forest.predict(self._features(variable, given), width, own_rows) if forest else None
        )

    def forest(self, variable: int) -> Forest | None:
        if self.n_trees[variable] and variable not in self.forests:
            forest, saplings = self.planted(variable, *self.left_out(variable))
            forest.trees.extend(islice(saplings, self.n_trees[variable]))
            self.forests[variable] = forest
        return self.forests.get(variable)

    def planted(self, variable: int, given: Given, truth: Floats) -> tuple[Forest, Iterator[Tree]]:
        """An empty forest, and the trees for it."""
        coding, features = self.coding, self._features(variable, given)
        if variable < coding.n_numbers:
            scores = coding.scores(variable, truth)
            forest = Forest(
                np.column_stack([scores, scores - given.scaled.means[:, variable], truth]), np.zeros(0, np.int64), []
            )
        else:
            forest = Forest(np.zeros((len(truth), 0)), truth.astype(np.int64), [])
        # A number is tried as often as a category of two levels.
        choices = np.concatenate([np.arange(coding.n_numbers), np.arange(coding.starts[-1] + 1), coding.starts[-1:]])
        return forest, forest.saplings(features, choices, self.blocks[given.own_rows], [self.seed, variable])

    @cached_property
    def forests(self) -> dict[int, Forest]:
        return {}

    @cached_property
    def counts(self) -> Indices:
        return (~np.isnan(self.training)).sum(axis=0)

    def shares(self, variable: int) -> Floats:
        """Of a category's levels."""
        own = self.training[:, variable]
        counts = np.bincount(own[~np.isnan(own)].astype(np.int64), minlength=self.coding.widths[variable]) + 0.1
        return counts / counts.sum()

    def _features(self, variable: int, given: Given) -> Floats:
        """The expected rows, which have not seen the variable, and how unsure of it they leave the normal."""
        return np.column_stack(
            [given.scaled.features, given.scaled.variances[:, self.coding.place_of(variable)].sum(axis=1)]
        )

    def _of_number(self, variable: int, given: Given, leaves: Floats | None) -> Floats:
        """The linear median and mean, both again with the forest's residual, the raw line, the forest, the mean."""
        decode, known = partial(self.coding.decode, variable), self.training[:, variable]
        linear, variances = given.scaled.means[:, variable], given.scaled.variances[:, variable]
        scores, residuals, values = (linear, 0, decode(linear)) if leaves is None else leaves.T
        guesses = np.array(
            [
                *(decode(own, spread) for own in (linear, linear + residuals) for spread in (0, variances)),
                (self.raw or self.scaled).coding.decode(variable, given.raw.means[:, variable]),
                decode(scores),
                values,
                np.full(len(linear), np.nanmean(known)),
            ]
        )
        low, high, normal = np.nanmin(known), np.nanmax(known), self.scaled.normal
        held, guesses = guesses.clip(low, high), guesses.clip(2 * low - high, 2 * high - low)
        if normal.precision[variable, variable] * _PRECISE > 1 and (beyond := held[0] != guesses[0]).any():
            beyond[beyond] = normal.distances(given.scaled.means[beyond]) < scipy.special.chdtri(len(normal.mean), _ODD)
            held[:, beyond] = guesses[[0, 1, 0, 1, 4, 0, 4, 0]][:, beyond]  # A forest knows nothing out there.
        return held

    def _of_levels(self, variable: int, given: Given, leaves: Floats | None) -> Floats:
        """Discriminant analysis on either scale, the indicators' regression, and the forest."""
        place, shares = self.coding.place_of(variable), self.shares(variable)
        scaled, raw = (discriminated(own, place, shares) for own in (given.scaled, given.raw))
        guesses = np.array([scaled, raw, given.scaled.means[:, place], scaled if leaves is None else leaves]).clip(1e-6)
        return guesses / guesses.sum(axis=2, keepdims=True)


def discriminated(expected: Expected, place: slice, shares: Floats) -> Floats:
    """The chance of each level against the rest, as linear discriminant analysis gives it, from its regression."""
    shares = shares.clip(1e-6, 1 - 1e-6)
    prior = scipy.special.logit(shares) - (shares - 0.5) / (shares * (1 - shares))
    return scipy.special.expit(prior + (expected.means[:, place] - 0.5) / expected.variances[:, place])
