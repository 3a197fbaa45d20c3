"""Arrays, sparse matrices and DataFrames, to and from what the service takes. pandas and SciPy are optional."""

import io
from typing import Any

import numpy as np


def is_frame(data: Any) -> bool:
    return hasattr(data, "iloc")


def numeric_positions(frame: Any, exclude: tuple[Any, ...]) -> list[int]:
    """Text, dates, categories and booleans pass through."""
    if strangers := [name for name in exclude if name not in frame.columns]:
        raise KeyError(f"exclude names columns that the frame does not have: {strangers}")
    return [
        position
        for position, (name, dtype) in enumerate(frame.dtypes.items())
        if dtype.kind in "fiu" and name not in exclude
    ]


def as_array(data: Any) -> np.ndarray:
    """With NaN in the gaps."""
    if is_frame(data):
        return data.to_numpy(dtype=float, na_value=np.nan)
    return (
        np.ma.filled(data.astype(float), np.nan)
        if isinstance(data, np.ma.MaskedArray)
        else np.asarray(data, dtype=float)
    )


def as_file(data: Any) -> tuple[str, bytes]:
    file = io.BytesIO()
    if hasattr(data, "tocoo"):
        import scipy.sparse

        scipy.sparse.save_npz(file, data.tocoo() if data.format in ("lil", "dok") else data, compressed=False)
        return "npz", file.getvalue()
    np.save(file, as_array(data))
    return "npy", file.getvalue()


def with_fills(frame: Any, positions: list[int], filled: np.ndarray) -> Any:
    """A copy in which only the columns with gaps have changed."""
    result = frame.copy()
    for position, values in zip(positions, filled.T, strict=True):
        column = frame.iloc[:, position]
        if column.isna().any():
            result.isetitem(
                position,
                column.__class__(values, frame.index).astype(column.dtype if column.dtype.kind == "f" else float),
            )
    return result
