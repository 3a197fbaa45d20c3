"""What a caller asks of a completion, and what may come with its entries."""

from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from rankfill.data.dataset import Categories
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.labels import Labels
from rankfill.data.schema import Strict
from rankfill.linalg.factors import Surface
from rankfill.preprocessing.bounds import Bounds
from rankfill.solvers.auto import Auto
from rankfill.solvers.choice import AnySolver
from rankfill.solvers.glrm.coding import Coding
from rankfill.solvers.glrm.solver import Glrm


class Options(Strict):
    """Everything about a completion but its data."""

    solver: AnySolver = Auto(name="auto")
    validation: bool = Field(True, description="Measure the error on held-out entries. `interval` and `draws` need it.")
    interval: float | None = Field(None, gt=0, lt=1, description="Ask for bounds that cover this share of the gaps.")
    draws: int = Field(0, ge=0, le=1000, description="How many plausible matrices to offer for multiple imputation.")
    bounds: Bounds | None = None

    @property
    def needs_spread(self) -> bool:
        return self.interval is not None or self.draws > 0

    def check(self, observed: Observed) -> None:
        """What can be told without solving."""
        if self.bounds:
            self.bounds.check(observed.shape[1])
        if isinstance(self.solver, Glrm):
            losses = self.solver.losses(observed.shape[1])
            if not all(loss.is_numeric for loss in losses):
                Coding.of(observed.whole(), losses, np.zeros(len(losses)), np.ones(len(losses)))
            if self.needs_spread and any(loss.has_levels for loss in losses):
                raise InvalidInput("interval and draws are for numbers, and some columns here have levels.")


@dataclass(frozen=True, eq=False)
class Extras:
    """What may come with the entries."""

    labels: Labels = field(default_factory=Labels)
    categories: Categories | None = None
    start: Surface | None = None
    weights: Observed | None = None
