"""The scikit-learn transformer."""

from contextlib import nullcontext
from typing import Any

from rankfill.library.calls import fit
from rankfill.library.fit import Fit
from rankfill.portable.imputing import BaseImputer


class RankfillImputer(BaseImputer):
    """Fills NaN. It holds its model, as `fit_`, so a pickled pipeline stands alone."""

    def __init__(self, solver: str | dict[str, Any] = "auto", bounds: dict[str, Any] | None = None) -> None:
        self.solver = solver
        self.bounds = bounds

    def _fit_to(self, data: Any, **reading: Any) -> Fit:
        self.fit_ = fit(data, solver=self.solver, bounds=self.bounds, **reading)
        return self.fit_

    def _fitted(self) -> nullcontext[Fit]:
        return nullcontext(self.fit_)
