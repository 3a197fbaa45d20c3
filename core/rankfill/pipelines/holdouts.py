"""The entries to hold out of a prepared dataset."""

import numpy as np

from rankfill.data.entries import Observed
from rankfill.evaluation.holdout import Imitation
from rankfill.kernels.arrays import Indices
from rankfill.pipelines.preparation import Prepared


class Holdouts:
    """An `Imitation` of the entries in their order, with the variables as columns. It answers as the caller's lie."""

    def __init__(self, prepared: Prepared, seed: int) -> None:
        ordering, self._turn = prepared.ordering, prepared.orientation.turn
        self._panel, transposed = ordering.panel, prepared.orientation.transposed
        entries = self._panel.sorted(prepared.entries) if self._panel else prepared.entries
        axes = [axis ^ transposed for axis in ordering.axes]
        self._imitation = Imitation(self._turn(entries), seed, axes, prepared.symmetry is not None)
        gaps = self._imitation.gaps[::-1] if transposed else self._imitation.gaps
        self.gaps = self._panel.unsorted_cells(gaps) if self._panel else gaps

    def draw(self, number: int = 0) -> tuple[Observed, Indices] | None:
        if not (drawn := self._imitation.draw(number)):
            return None
        hidden, clusters = (self._turn(own) for own in (drawn[0], drawn[0].with_values(drawn[1] * 1.0)))
        if self._panel:
            hidden, clusters = self._panel.unsorted(hidden), self._panel.unsorted(clusters)
        return hidden, clusters.values.astype(np.int64)
