"""What every solver is given, and what it gives back."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from rankfill.data.entries import Entries, Observed
from rankfill.data.holdout import Holdout
from rankfill.data.predictor import Predictor
from rankfill.data.schema import Strict
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.factors import Factors
from rankfill.linalg.lowrank import LowRank
from rankfill.loop.driver import Driver, Run
from rankfill.loop.journal import Memory
from rankfill.preprocessing.units import Scaling
from rankfill.solvers.bayes.summary import Summary
from rankfill.solvers.losses import LOSSES, Loss

Iterations = Annotated[int, Field(ge=1, description="The most iterations that one fit may take.")]
Tolerance = Annotated[float, Field(ge=0, lt=1, description="The relative distance from a solution at which to stop.")]


@dataclass(frozen=True, eq=False)
class Task:
    """What a solver is given: a matrix with no empty row or column, whose side with units is the columns."""

    observed: Entries
    scale_columns: bool
    holdout: Holdout | None
    validate: bool
    """Whether to return a fit without the held-out entries. Either way, the solver may tune itself on them."""
    max_rank: int
    driver: Driver
    start: tuple[Floats, Floats] | None = None
    """The two factors of an earlier fit."""
    weights: Observed | None = None
    phase: str = "fit"
    """What its last run is called."""
    features: tuple[Floats | None, Floats | None] = None, None
    """Of the rows and of the columns."""
    earlier: Summary | None = None
    """A fit of most of these entries, to go on from."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Entries whose root mean square is 1. Multiplying by `unit` gives the units of parameters and objectives."""

    observed: Entries
    unit: float
    max_rank: int
    memory: Memory
    start: LowRank | None = None
    has_offsets: bool = False
    """Whether offsets have been taken out of the entries."""
    is_gradual: bool = False
    """Whether it is to stop at the noise of many entries, where hundreds of components pass a threshold at once."""

    def working(self, parameter: float, degree: int = 1) -> float:
        """A parameter in the data's units, or with degree -1 in their inverse, in working units."""
        return held_in_range(parameter / self.unit if degree > 0 else parameter * self.unit) if parameter else 0.0


@dataclass(frozen=True)
class Units:
    """What a working unit is worth, for the measurements and for the unknown. In a completion they are the same."""

    measured: float
    unknown: float


def held_in_range(parameter: float) -> float:
    """An absurd parameter in working units is held where it cannot overflow."""
    return min(max(parameter, 1e-50), 1e50)


@dataclass(frozen=True)
class NoiseModel:
    """What a solver with a model of the noise has found out."""

    noise: float
    freedom: float
    """The effective number of parameters."""
    summary: Summary | None = None
    """Where all values share a unit."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fitted matrix."""

    factors: Factors
    predictor: Predictor | None = None
    """The solver's own way to a cell's value, where the factors are only its linear part."""


@dataclass(frozen=True, eq=False)
class Solution:
    """What a solver gives back."""

    final: Estimate
    run: Run
    solver: Solver
    """The solver with its open parameters filled in."""
    without_holdout: Estimate | None
    """The same fit on the training entries alone."""
    noise_model: NoiseModel | None = None
    exact_rank: int | None = None
    """The rank at which another method has matched the entries."""


class Solver(Strict):
    """A solver's parameters, which are also its schema, and its algorithm."""

    keeps_orientation: ClassVar[bool] = False
    """Whether it needs the caller's own columns: not transposed, and with the empty ones in."""

    works_in_parts: ClassVar[bool] = False
    """Whether its fit can do without the entries whole."""

    resists_by_default: ClassVar[bool] = False
    """Whether gross errors are taken out of the entries before it gets them, unless the caller says otherwise."""

    name: str
    max_iterations: Iterations = 1000
    tolerance: Tolerance = 1e-6
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the starting vectors and the choice of held-out entries.")
    scaling: Scaling | None = Field(
        None,
        description="Which side gets a scale of their own. Left open, the data decides, "
        "unless a penalty or threshold is given: then there is none.",
    )

    @property
    def states_problem(self) -> bool:
        """Whether the caller has fixed the problem to solve, so that nothing may be rescaled or tuned unasked."""
        return False

    @property
    def is_robust(self) -> bool:
        """Whether it expects gross errors among the entries."""
        return False

    @property
    def stated_rank(self) -> int | None:
        return None

    @property
    def wants_corrections(self) -> bool:
        """Whether other predictors may be blended with its answer."""
        return False

    @property
    def stated_axes(self) -> list[int] | None:
        """The axes that the caller has declared ordered."""
        return None

    def loss_codes(self, n_cols: int) -> Indices:
        """Each column's loss, as its place in `LOSSES`."""
        return np.full(n_cols, LOSSES.index(Loss.HUBER if self.is_robust else Loss.SQUARED), np.int8)

    def check(self, observed: Observed) -> None:
        """Refuses entries that it cannot be fitted to."""

    def with_resolved(self, **values: object) -> Self:
        """A copy with those of these parameters that it has."""
        return self.model_copy(
            update={name: value for name, value in values.items() if name in type(self).model_fields}
        )

    @abstractmethod
    def fit(self, task: Task) -> Solution: ...
