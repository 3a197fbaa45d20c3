"""The interface of every way to predict a cell."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from rankfill.data.dataset import Dataset
from rankfill.kernels.arrays import Floats, Indices


class Predictor(ABC):
    """A fitted rule that gives any cell a value, in the data's own units and orientation.

    Each is a frozen dataclass, and is saved field by field under its `kind`. A field named `trusted` is for the
    entries that it was fitted on, which are saved only once.
    """

    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type[Predictor]]] = {}

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            cls.kinds[cls.kind] = cls

    @abstractmethod
    def at(self, rows: Indices, cols: Indices) -> Floats:
        """The values at pairs of indices or, where `rows` has the shape (k, 1), of those rows at all of `cols`."""

    @abstractmethod
    def fold_in(self, new_rows: Dataset) -> Floats:
        """The values of every cell of rows that the fit never saw."""

    @abstractmethod
    def average_row(self, cols: Indices) -> Floats:
        """The values of a row about which nothing is known."""

    def parameters(self) -> dict[str, Floats]:
        """Its own arrays that callers may download, by name."""
        return {}


@dataclass(frozen=True, eq=False)
class Refinement(Predictor):
    """A predictor that changes some of another's answers, and passes on the rest."""

    base: Predictor

    def fold_in(self, new_rows: Dataset) -> Floats:
        return self.base.fold_in(new_rows)

    def average_row(self, cols: Indices) -> Floats:
        return self.base.average_row(cols)

    def parameters(self) -> dict[str, Floats]:
        return self.base.parameters()
