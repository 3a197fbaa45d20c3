"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), each grown on a part of the rows.

scikit-learn's cannot leave out blocks of rows, and a table's forests take it many times as long.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rankfill.kernels import trees
from rankfill.kernels.arrays import Flags, Floats, Indices

_IN_BAG, _SMALLEST_LEAF, _TRIES = 0.7, 2, 2.2
# Steps of such irrational sizes leave every block out of the same share of the bags.
_STEPS = np.sqrt([2, 3, 5, 6, 7, 11, 13, 14, 19, 21, 22, 29]) % 1


@dataclass(frozen=True, eq=False)
class Tree:
    in_bag: Flags
    rows: Indices
    nodes: Indices
    thresholds: Floats


@dataclass(frozen=True, eq=False)
class Forest:
    """Predicts the columns of `targets`, splitting on the first, or else the shares of `labels`."""

    targets: Floats
    labels: Indices
    trees: list[Tree]

    def saplings(self, features: Floats, choices: Indices, blocks: Indices, seed: list[int]) -> Iterator[Tree]:
        """Ever more trees. Rows of one block are in a bag together, so that each is tested without its neighbours."""
        random, n_tries = np.random.default_rng(seed), round(_TRIES * np.sqrt(len(choices)))
        by_feature, first = np.ascontiguousarray(features.T, np.float32), self.targets[:, :1].ravel().astype(np.float32)
        n_blocks = int(blocks.max()) + 1
        steps, turns = random.choice(_STEPS, n_blocks)[blocks], random.random(n_blocks)[blocks]
        nodes, thresholds = np.empty((2 * len(blocks), 2), np.int32), np.empty(2 * len(blocks), np.float32)
        while True:
            turns += steps
            turns -= turns >= 1
            if len(rows := np.flatnonzero(in_bag := turns < _IN_BAG).astype(np.uint32)):
                settings = n_tries, _SMALLEST_LEAF, int(random.integers(2**62))
                count = trees.grow(by_feature, first, self.labels, choices, *settings, rows, nodes, thresholds)
                yield Tree(in_bag, rows, nodes[:count].copy(), thresholds[:count].copy())

    def predict(self, features: Floats, width: int, own_rows: Indices) -> Floats:
        """`own_rows` is where each stands among the rows grown on, or -1. It is asked only of trees without it."""
        features, sums = np.ascontiguousarray(features, np.float32), np.zeros((len(features), width))
        counts, is_new = np.zeros(len(features)), own_rows < 0
        for tree in self.trees:
            asks = is_new | ~tree.in_bag[own_rows]
            trees.add_leaves(features, asks, tree.rows, tree.nodes, tree.thresholds, self.targets, self.labels, sums)
            counts += asks
        return sums / np.maximum(counts, 1)[:, None]
