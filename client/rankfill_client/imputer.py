"""The scikit-learn transformer, for those who want the server to compute."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rankfill_client.client import Client
from rankfill_client.fit import Fit
from rankfill_client.portable.imputing import BaseImputer


class RankfillImputer(BaseImputer):
    """Fills NaN from a model that lives on the server. It holds only the job's id, so it can be pickled.

    The key comes from RANKFILL_API_KEY, which keeps it out of pickles and printed pipelines. With `keep`, the model
    never expires.
    """

    def __init__(self, url: str | None = None, solver: str | dict[str, Any] = "auto", keep: bool = False) -> None:
        self.url = url
        self.solver = solver
        self.keep = keep

    def _fit_to(self, data: Any, **reading: Any) -> Fit:
        with Client(self.url) as client:
            fit = client.fit(data, solver=self.solver, keep=self.keep, **reading)
        self.job_id_ = fit.job_id
        return fit

    @contextmanager
    def _fitted(self) -> Iterator[Fit]:
        with Client(self.url) as client:
            yield client.load(self.job_id_)
