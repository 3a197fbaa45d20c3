"""rankfill as a scikit-learn transformer, whoever does the computing."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .fits import BaseFit
from .frames import as_array, is_frame, with_numbers


class BaseImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    """Fills every column of numbers, and gives an array. A DataFrame that has other columns comes back as one."""

    _number_positions: list[int] | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        self._learn(self._numbers(X, reset=True))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The completed matrix, which unlike `transform` may use the order of the rows."""
        self._learn(self._numbers(X, reset=True))
        with self._fitted() as fit:
            return self._like(X, fit.array("matrix"))

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        if is_frame(X) and set(X.columns) == set(getattr(self, "feature_names_in_", ())):
            X = X[self.feature_names_in_]
        numbers = self._numbers(X, reset=False)
        with self._fitted() as fit:
            return self._like(X, fit.transform(numbers))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @abstractmethod
    def _fit_to(self, numbers: np.ndarray) -> BaseFit:
        """Fits, and keeps what `_fitted` needs."""

    @abstractmethod
    def _fitted(self) -> AbstractContextManager[BaseFit]: ...

    def _learn(self, numbers: np.ndarray) -> None:
        result = self._fit_to(numbers).result
        self.rank_, self.validation_ = result["rank"], result["validation"]

    def _numbers(self, X: Any, reset: bool) -> np.ndarray:
        if reset:
            self._number_positions = _number_positions(X) if is_frame(X) else None
        if self._number_positions is None:
            return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        if not is_frame(X):
            raise ValueError("The imputer was fitted on a DataFrame with text, and needs another one.")
        return as_array(validate_data(self, X, reset=reset, skip_check_array=True).iloc[:, self._number_positions])

    def _like(self, X: Any, filled: np.ndarray) -> Any:
        return filled if self._number_positions is None else with_numbers(X, self._number_positions, filled)


def _number_positions(frame: Any) -> list[int] | None:
    """None where all columns can be taken for numbers."""
    kinds = [dtype.kind for dtype in frame.infer_objects().dtypes]
    return None if set(kinds) <= set("fiub") else [position for position, kind in enumerate(kinds) if kind in "fiu"]
