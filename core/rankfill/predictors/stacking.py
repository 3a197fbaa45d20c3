"""Stacked regression (Breiman, 1996): non-negative weights for guesses, by their errors on held-out entries."""

import numpy as np
import scipy

from rankfill.kernels.arrays import Floats, Indices, rms
from rankfill.preprocessing.robust import huber_roots

# A group's weights are drawn, by this many entries' worth, toward this share of the group's before.
_PRIOR_ENTRIES, _FADING = 30, 0.8
_LEAST_GAIN = 0.005
_PARTS = 5


def weights_for(changes: Floats, errors: Floats, groups: Indices, n_groups: int) -> Floats:
    """For each group of entries, how much of each guess's change to take. All zero unless that clearly helps.

    `changes` has a row for each guess. The groups run from easy to hard.
    """
    weights = np.zeros((n_groups, len(changes)))
    if not (len(changes) and errors.any()):
        return weights
    trust = _trust(changes, errors)
    a, b = (changes * trust).T, errors * trust
    for group in range(n_groups):
        own, expected = groups == group, _FADING * weights[group - 1]
        if own.any():
            pull = np.sqrt(_PRIOR_ENTRIES * np.mean(a[own] ** 2) / len(changes)) * np.eye(len(changes))
            expected = _nonnegative(np.vstack([a[own], pull]), np.append(b[own], pull @ expected))
        weights[group] = expected
    left = b - np.einsum("ek,ek->e", a, weights[groups])
    by_chance = np.count_nonzero(weights[np.unique(groups)]) / len(errors)
    return weights if rms(left) < (1 - _LEAST_GAIN - by_chance) * rms(b) else np.zeros_like(weights)


def cross_fitted(changes: Floats, errors: Floats, groups: Indices, n_groups: int, clusters: Indices) -> Floats:
    """For each entry, the change that is made by weights which neither it nor its cluster has helped to choose."""
    made, parts = np.zeros(len(errors)), np.unique(clusters, return_inverse=True)[1] % _PARTS
    for part in np.unique(parts):
        own = parts == part
        weights = weights_for(changes[:, ~own], errors[~own], groups[~own], n_groups)
        made[own] = np.einsum("ke,ek->e", changes[:, own], weights[groups[own]])
    return made


def _trust(changes: Floats, errors: Floats) -> Floats:
    """Huber's weights, so that a few wild entries do not choose for all the rest."""
    trust: Floats = np.ones(len(errors))
    for _ in range(3):
        trust = huber_roots(np.abs(errors - _nonnegative((changes * trust).T, errors * trust) @ changes))
    return trust


def _nonnegative(a: Floats, b: Floats) -> Floats:
    return scipy.optimize.nnls(a, b, maxiter=1000)[0]
