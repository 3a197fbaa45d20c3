"""rankfill as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from rankfill_client.client import Client


class RankfillImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills NaN from a model that lives on the server. It holds only the job's id, so it can be pickled.

    The key comes from RANKFILL_API_KEY, which keeps it out of pickles and printed pipelines. With `keep`, the model
    never expires.
    """

    def __init__(self, url: str | None = None, solver: str | dict[str, Any] = "auto", keep: bool = False) -> None:
        self.url = url
        self.solver = solver
        self.keep = keep

    def fit(self, X: Any, y: Any = None) -> Self:
        with Client(self.url) as client:
            fit = client.fit(self._checked(X, reset=True), solver=self.solver, keep=self.keep)
        self.job_id_ = fit.job_id
        self.rank_ = fit.result["rank"]
        self.validation_ = fit.result["validation"]
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if hasattr(X, "columns") and set(X.columns) == set(getattr(self, "feature_names_in_", ())):
            X = X[self.feature_names_in_]
        with Client(self.url) as client:
            return client.load(self.job_id_).transform(self._checked(X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, reset: bool) -> np.ndarray:
        return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
