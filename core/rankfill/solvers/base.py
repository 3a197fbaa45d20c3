"""What every solver is given, and what it gives back."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import Field

from rankfill.data.entries import Entries, Observed
from rankfill.data.holdout import Holdout
from rankfill.data.schema import Strict
from rankfill.kernels.arrays import Floats
from rankfill.linalg.factors import Surface
from rankfill.linalg.lowrank import LowRank
from rankfill.loop.driver import Driver, Run
from rankfill.loop.journal import Memory
from rankfill.preprocessing.units import Scaling
from rankfill.solvers.glrm.factors import Factors

Iterations = Annotated[int, Field(ge=1, description="The most iterations that one fit may take.")]
Tolerance = Annotated[float, Field(ge=0, lt=1, description="The relative distance from a solution at which to stop.")]


@dataclass(frozen=True, eq=False)
class Task:
    """A matrix with no empty line, turned so that any lines with units of their own are its columns."""

    observed: Entries
    scale_columns: bool
    holdout: Holdout | None
    validate: bool
    """Whether the caller wants a trial. A solver may still use the holdout to tune itself."""
    max_rank: int
    driver: Driver
    start: tuple[Floats, Floats] | None = None
    """The two factors of an earlier fit."""
    weights: Observed | None = None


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
class Learned:
    """What a solver with a model of the noise has found out."""

    noise: float
    freedom: float
    """The effective number of parameters."""


@dataclass(frozen=True, eq=False)
class Fit:
    surface: Surface
    run: Run
    solver: "Solver"
    """The solver with its open parameters filled in."""
    trial: Surface | None
    """The same fit without the held-out entries."""
    learned: Learned | None = None
    factors: Factors | None = None
    trial_factors: Factors | None = None
    """Where the surface is not the whole of the model."""
    exact_rank: int | None = None
    """The rank at which another method has matched the entries."""


class Solver(Strict):
    """A solver's parameters, which are also its schema, and its algorithm."""

    keeps_layout: ClassVar[bool] = False
    """Whether it needs the caller's own columns: not transposed, and with the empty lines in."""

    works_in_parts: ClassVar[bool] = False
    """Whether its fit can do without the entries whole."""

    name: str
    max_iterations: Iterations = 1000
    tolerance: Tolerance = 1e-6
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the starting vectors and the choice of held-out entries.")
    scaling: Scaling | None = Field(
        None,
        description="Which lines get a scale of their own. Left open, the data decides, "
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

    @abstractmethod
    def fit(self, task: Task) -> Fit: ...
