"""Growing randomised trees, and asking them."""

from typing import Any

import numpy as np

from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.kernels.compiling import inlined, kernel


@kernel
def grow(
    features: Floats,
    targets: Floats,
    labels: Indices,
    choices: Indices,
    n_tries: int,
    smallest_leaf: int,
    seed: int,
    rows: Indices,
    nodes: Indices,
    thresholds: Floats,
) -> int:
    """Grows one tree on `rows`, which it sorts by leaf, and returns the number of its nodes.

    `features` has a row for each feature. A split is the best of `n_tries`, each on one of `choices` and halfway
    between two random rows. It is judged by the squared error of `targets`, or by Gini's index if there are `labels`.
    A node is its feature and its first child. A leaf is the complement of its end in `rows`, and its start.
    """
    n_classes = labels.max() + 1 if len(labels) else 0
    totals, lefts = np.zeros(n_classes, np.int64), np.zeros(n_classes, np.int64)
    state, node, n_nodes = np.uint64(seed), 0, 1
    nodes[0, 0], nodes[0, 1] = ~len(rows), 0
    while node < n_nodes:
        start, stop = nodes[node, 1], ~nodes[node, 0]
        here, size, total, best_feature, tried = rows[start:stop], stop - start, np.float32(0), -1, 0
        best = 0.0
        is_mixed = not n_classes
        if n_classes:
            totals[:] = 0
            for at in range(size):
                totals[labels[here[at]]] += 1
            is_mixed = totals[labels[here[0]]] < size
        else:
            for at in range(size):
                total += targets[here[at]]
        for _ in range(3 * n_tries if is_mixed and size >= 2 * smallest_leaf else 0):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            feature, count, left = choices[_below(state, 48, len(choices))], 0, np.float32(0)
            one, other = here[_below(state, 32, size)], here[_below(state, 16, size)]
            threshold = (features[feature, one] + features[feature, other]) * np.float32(0.5)
            if n_classes:
                lefts[:] = 0
                for at in range(size):
                    is_left = features[feature, here[at]] <= threshold
                    count += is_left
                    lefts[labels[here[at]]] += is_left
            else:
                for at in range(size):
                    is_left = features[feature, here[at]] <= threshold
                    count += is_left
                    left += targets[here[at]] * np.float32(is_left)
            if min(count, size - count) < smallest_leaf:
                continue
            on_left, on_right = float(left) ** 2, float(total - left) ** 2
            for label in range(n_classes):
                on_left += lefts[label] ** 2
                on_right += (totals[label] - lefts[label]) ** 2
            gain = on_left / count + on_right / (size - count)
            if gain > best:
                best = gain
                best_feature, thresholds[node] = feature, threshold
            tried += 1
            if tried == n_tries:
                break
        if best_feature >= 0:
            middle = start + _partition(here, features[best_feature], thresholds[node])
            nodes[node, 0], nodes[node, 1] = best_feature, n_nodes
            nodes[n_nodes, 0], nodes[n_nodes, 1] = ~middle, start
            nodes[n_nodes + 1, 0], nodes[n_nodes + 1, 1] = ~stop, middle
            n_nodes += 2
        node += 1
    return n_nodes


@kernel
def add_leaves(
    features: Floats,
    asks: Flags,
    rows: Indices,
    nodes: Indices,
    thresholds: Floats,
    targets: Floats,
    labels: Indices,
    sums: Floats,
) -> None:
    """For each row of `features` that asks this tree, adds its leaf's mean targets, or its shares of the labels."""
    for row in range(len(features)):
        if asks[row]:
            node = 0
            while nodes[node, 0] >= 0:
                node = nodes[node, 1] + (features[row, nodes[node, 0]] > thresholds[node])
            start, stop = nodes[node, 1], ~nodes[node, 0]
            share = 1 / (stop - start)
            for at in range(start, stop):
                if len(labels):
                    sums[row, labels[rows[at]]] += share
                for output in range(targets.shape[1]):
                    sums[row, output] += share * targets[rows[at], output]


@inlined
def _below(state: Any, shift: int, limit: int) -> Any:
    """A random number under the limit, from 16 bits of a linear congruential generator."""
    return np.int64((state >> np.uint64(shift)) & np.uint64(0xFFFF)) * limit >> 16


@inlined
def _partition(rows: Indices, values: Floats, threshold: float) -> int:
    count = 0
    for at in range(len(rows)):
        row = rows[at]
        rows[at], rows[count] = rows[count], row
        count += values[row] <= threshold
    return count
