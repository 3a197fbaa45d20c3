"""What a caller asks of a completion."""

from typing import Annotated, Literal, Self

from pydantic import Field

from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.reading import NO_NUMBERS
from rankfill.data.schema import Strict
from rankfill.model.report import WarningCode
from rankfill.preprocessing.bounds import Bounds
from rankfill.preprocessing.symmetry import check_symmetric
from rankfill.solvers.auto import Auto
from rankfill.solvers.choice import AnySolver
from rankfill.solvers.losses import WITH_LEVELS, has_loss

MAX_RANK = 2_000
"""Unless an operator sets another."""


class Options(Strict):
    """Everything about a completion but its data."""

    solver: AnySolver = Auto(name="auto")
    validation: bool = Field(True, description="Measure the error on held-out entries. `interval` and `draws` need it.")
    interval: float | None = Field(None, gt=0, lt=1, description="Ask for bounds that cover this share of the gaps.")
    draws: int = Field(0, ge=0, le=1000, description="How many plausible matrices to offer for multiple imputation.")
    bounds: Bounds | None = None
    outliers: Literal["resist", "keep"] | None = Field(
        None, description="`resist` leaves gross errors out of the fit, and lists them. It is the default of `auto`."
    )
    symmetric: bool | None = Field(None, description="Whether cell (i, j) is cell (j, i). Left open, the data decides.")
    periods: list[Annotated[float, Field(ge=2)]] | None = Field(
        None,
        max_length=4,
        description="The lengths of the cycles, in steps along the order. Left open, they are found.",
    )
    recommend: bool | None = Field(
        None, description="Also fit who has what, for `recommend`. It is on where all entries have the same value."
    )
    fail_on: list[WarningCode] = Field(default=[], fail_fast=True, description="Warnings that fail the job instead.")

    @property
    def needs_calibration(self) -> bool:
        return self.interval is not None or self.draws > 0

    @property
    def resists_outliers(self) -> bool:
        return self.outliers == "resist" if self.outliers else self.solver.resists_by_default

    def placed(self, dataset: Dataset) -> Self:
        """With indices for the columns that are named by label."""
        if self.bounds is None:
            return self
        columns = [own.placed(dataset.labels, dataset.observed.shape[1]) for own in self.bounds.columns]
        return self.model_copy(update={"bounds": self.bounds.model_copy(update={"columns": columns})})

    def check(self, observed: Observed) -> None:
        """Refuses what can be told to be wrong without solving."""
        if not len(observed):
            raise InvalidInput(NO_NUMBERS)
        if self.bounds:
            self.bounds.check(observed.shape[1])
        self.solver.check(observed)
        if self.symmetric:
            check_symmetric(observed)
        if self.needs_calibration and has_loss(self.solver.loss_codes(observed.shape[1]), *WITH_LEVELS).any():
            raise InvalidInput("interval and draws are for numbers, and some columns here have levels.")

    def check_extras(self, has_start: bool, has_weights: bool, has_times: bool, has_features: bool) -> None:
        for name, is_given, solver in (
            ("start_from", has_start, "als"),
            ("weights", has_weights, "glrm"),
            ("Each of times, groups and periods", has_times or bool(self.periods), "auto"),
            ("Each of row_features and col_features", has_features, "auto"),
        ):
            if is_given and self.solver.name != solver:
                raise InvalidInput(f"{name} goes only with the solver {solver}")
