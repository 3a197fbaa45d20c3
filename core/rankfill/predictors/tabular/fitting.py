"""Fits a table's regressions. Every known cell weighs the guesses, each of which is made without that cell."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import scipy

from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.threads import in_order
from rankfill.predictors.tabular.coding import Coding
from rankfill.predictors.tabular.forest import Forest
from rankfill.predictors.tabular.normal import Normal
from rankfill.predictors.tabular.regressions import N_GUESSES, Linear, Regressions
from rankfill.preprocessing.robust import huber_roots
from rankfill.preprocessing.scales import Scales

# A forest has as many trees as grow on this many rows in all, within these limits.
TREE_ROWS, _FEWEST_TREES, MOST_TREES = 120_000, 24, 72
# A forest on many rows goes on only if its first few trees take this share off the squared error.
_TRIAL_TREES, _MANY_ROWS, _LEAST_GAIN = 10, 500, 0.002
# A variable's weights are drawn toward the other variables' by this many entries' worth.
_PRIOR_ENTRIES = 30


@dataclass(frozen=True, eq=False)
class _Trial:
    """One variable's guesses at its known cells."""

    n_trees: int
    products: Floats
    """Of the guesses' errors with each other, where the best one's square is 1."""
    guesses: Floats | None
    """Kept only for a category."""
    truth: Floats


def fit_regressions(
    training: Floats,
    blocks: Indices,
    n_levels: Indices,
    scales: Scales,
    mixed_on: Scales,
    first: int,
    seed: int,
    pause: Callable[[], None],
) -> tuple[Regressions, list[tuple[int, float, float]]]:
    """Of the variables from the `first` on. The others only inform them.

    With them come, for each category: its known cells, the share named right, and the share of its commonest level.
    """

    def linear(own: Scales) -> Linear:
        coding = Coding.of(training, own, n_levels)
        return Linear(coding, Normal.fit(coding.encode(training), coding.n_numbers))

    n, count = len(scales.powers), training.shape[1]
    scaled, *raw = in_order(linear, [scales, Scales.none(n)][: 1 + scales.of_amounts.any()])
    n_trees, weights, gains = np.zeros(count, np.int64), np.zeros((count, N_GUESSES)), np.zeros(count)
    regressions = Regressions(training, blocks, scaled, next(iter(raw), None), mixed_on, seed, n_trees, weights, gains)
    trials, variables = {}, list(range(first, count))
    for variable, trial in zip(variables, in_order(partial(_tried, regressions), variables), strict=True):
        pause()
        trials[variable], n_trees[variable] = trial, trial.n_trees
    accuracies = []
    for variable, trial in trials.items():
        alike = [_tempered(other.products) for at, other in trials.items() if (at < n) == (variable < n)]
        products = regressions.counts[variable] * trial.products + _PRIOR_ENTRIES * np.mean(alike, axis=0)
        own = _convex_weights(products)
        weights[variable, : len(own)], gains[variable] = own, 1 - _left(trial.products) - len(own) / len(trial.truth)
        if trial.guesses is not None:
            right = np.tensordot(own, trial.guesses, 1).argmax(axis=1) == trial.truth
            accuracies.append((len(right), right.mean(), np.mean(trial.truth == regressions.shares(variable).argmax())))
    return regressions, accuracies


def _tried(regressions: Regressions, variable: int) -> _Trial:
    given, truth = regressions.left_out(variable)
    is_number = variable < regressions.coding.n_numbers

    def judged(forest: Forest | None) -> _Trial:
        guesses, n_trees = regressions.guesses(variable, given, forest), len(forest.trees) if forest else 0
        if not is_number:
            errors = guesses - np.eye(guesses.shape[2])[truth.astype(np.int64)]
            return _Trial(n_trees, _products(errors.reshape(len(errors), -1)), guesses.astype(np.float32), truth)
        scale = regressions.mixed_on.of(variable)
        both = guesses - truth, scale.forward(guesses) - scale.forward(truth)
        return _Trial(n_trees, np.mean([_products(_resistant(errors)) for errors in both], axis=0), None, truth)

    # A variable with no gap is asked for only in new rows.
    most = MOST_TREES if len(truth) < len(regressions.training) else _FEWEST_TREES
    forest, saplings = regressions.planted(variable, given, truth)
    forest.trees.extend(islice(saplings, _TRIAL_TREES))
    if len(truth) > _MANY_ROWS:
        without = judged(None)
        if _left(judged(forest).products) > (1 - _LEAST_GAIN) * _left(without.products):
            return without
    forest.trees.extend(islice(saplings, np.clip(TREE_ROWS // len(truth), _FEWEST_TREES, most) - _TRIAL_TREES))
    regressions.forests[variable] = forest
    return judged(forest)


def _left(products: Floats) -> float:
    """The share of the first guess's squared error that the best weights leave. That guess is the linear one."""
    weights = _convex_weights(products)
    return float(weights @ products @ weights / products[0, 0])


def _products(errors: Floats) -> Floats:
    errors = errors / (np.abs(errors).max() or 1.0)
    products = errors @ errors.T + 1e-30 * np.eye(len(errors))
    return products / products.diagonal().min()


def _resistant(errors: Floats) -> Floats:
    """With Huber's weights on the cells where most guesses are far off."""
    return errors * huber_roots(np.abs(np.median(errors, axis=0)))


def _tempered(products: Floats) -> Floats:
    """That a guess is useless for one variable says little about another."""
    excess = np.sqrt(np.maximum(products.diagonal() / 2, 1))
    return products / np.outer(excess, excess)


def _convex_weights(products: Floats) -> Floats:
    """Those with the least squared error that are not negative, and add up to 1."""
    root = np.linalg.cholesky(products + 1e-8 * np.diag(products.diagonal())).T / np.sqrt(products.diagonal().min())
    weights = scipy.optimize.nnls(np.vstack([root, np.ones(len(root))]), np.eye(len(root) + 1)[-1], maxiter=1000)[0]
    return weights / weights.sum()
