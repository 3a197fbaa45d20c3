"""rankfill as a scikit-learn transformer, whoever does the computing."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .fits import BaseFit
from .frames import is_frame, with_fills

# Every column of numbers is filled, whatever it is called or holds.
_AS_IT_STANDS = {"layout": "wide", "include": "*", "real": "*"}


class BaseImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    """Fills every column of numbers, and gives an array. A DataFrame that has other columns comes back as one."""

    _has_text = False

    def fit(self, X: Any, y: Any = None) -> Self:
        self._learn(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The completed matrix, which unlike `transform` may use the order of the rows."""
        self._learn(X)
        with self._fitted() as fit:
            return with_fills(X, fit.frame(fill_empty_columns=True)) if self._has_text else fit.array("matrix")

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        if is_frame(X) and set(X.columns) == set(getattr(self, "feature_names_in_", ())):
            X = X[self.feature_names_in_]
        checked = self._checked(X, reset=False)
        with self._fitted() as fit:
            return fit.transform(checked)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @abstractmethod
    def _fit_to(self, data: Any, **reading: Any) -> BaseFit:
        """Fits, and keeps what `_fitted` needs."""

    @abstractmethod
    def _fitted(self) -> AbstractContextManager[BaseFit]: ...

    def _learn(self, X: Any) -> None:
        self._has_text = is_frame(X) and not {dtype.kind for dtype in X.infer_objects().dtypes} <= set("fiub")
        data = self._checked(X, reset=True)
        if is_frame(X) and not self._has_text:
            data = type(X)(data, X.index, X.columns)
        result = self._fit_to(data, **_AS_IT_STANDS if is_frame(data) else {}).result
        self.rank_, self.validation_ = result["rank"], result["validation"]

    def _checked(self, X: Any, reset: bool) -> Any:
        if not self._has_text:
            return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        if not is_frame(X):
            raise ValueError("The imputer was fitted on a DataFrame with text, and needs another one.")
        return validate_data(self, X, reset=reset, skip_check_array=True)
