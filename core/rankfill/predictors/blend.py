"""What a model keeps of its corrections."""

from dataclasses import dataclass

from rankfill.kernels.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Correction:
    changes: Floats
    """To add to the bounded surface, for every cell. Zero where a cell was observed."""
    reach: Indices
    """Each cell's class of distance from a known one along the order, from 0 for next to it."""
    doubts: Floats
    """For each class, a factor on the typical error."""
    row_weights: Floats
    """The weights of the neighbours' guesses for a new row, which has no place in the order."""
