"""Arrays and DataFrames, to and from the files that the one reader takes. pandas and Arrow load only when needed."""

import io
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

FRAME_MARK = b"rankfill.frame"
"""In a Parquet file's metadata: its types are meant, so text is never read as numbers, and integers stay integers."""
LABEL_COLUMN = "__index_level_labels__"
"""A frame's index as text, which labels its rows."""
ARRAY_MARK = b"rankfill.array"
"""In a Parquet file's metadata: it holds an array, and this says whether its `rows` and `cols` are labelled."""


def is_frame(data: Any) -> bool:
    return hasattr(data, "iloc") and data.ndim == 2


def is_table(data: Any) -> bool:
    return is_frame(data) or (hasattr(data, "__arrow_c_stream__") and not hasattr(data, "iloc"))


def is_sparse(data: Any) -> bool:
    return hasattr(data, "tocoo")


def as_array(data: Any) -> np.ndarray:
    """With NaN in the gaps, which are NaN, None, masked cells, or the cells that a sparse matrix does not store."""
    if is_frame(data):
        return data.to_numpy(dtype=float, na_value=np.nan)
    if is_sparse(data):
        array, entries = np.full(data.shape, np.nan), data.tocoo()
        array[entries.row, entries.col] = entries.data
        return array
    if np.iscomplexobj(data):
        raise ValueError("The matrix must hold real numbers, but these are complex.")
    if np.ma.isMaskedArray(data):
        return np.ma.filled(data.astype(float), np.nan)
    return data if getattr(data, "dtype", None) == np.float32 else np.asarray(data, dtype=float)


def apply_mask(matrix: np.ndarray, mask: Any) -> np.ndarray:
    """The matrix with NaN wherever the mask is false."""
    mask = np.asarray(mask, dtype=bool)
    if mask.shape != matrix.shape:
        raise ValueError(f"mask has the shape {mask.shape}, but matrix has {matrix.shape}.")
    if (contradicted := mask & np.isnan(matrix)).any():
        row, col = np.argwhere(contradicted)[0]
        raise ValueError(f"mask[{row}][{col}] calls the cell observed, but matrix[{row}][{col}] holds no number.")
    kept, hidden = matrix[mask], matrix[~mask & np.isfinite(matrix)]
    if kept.size and hidden.size and kept.min() == kept.max() and hidden.min() < hidden.max():
        raise ValueError(
            "The mask is probably inverted: it keeps one constant and hides varied numbers. True or 1 means observed."
        )
    return np.where(mask, matrix, np.nan)


def as_labels(keys: Iterable[Any]) -> list[str]:
    """As text. A date is the same label whether or not it comes with the time of midnight."""
    if isinstance(keys, np.ndarray) and keys.dtype.kind == "M":
        keys = keys.astype("datetime64[us]").tolist()
    return [key if isinstance(key, str) else str(key).removesuffix(" 00:00:00") for key in keys]


def column_labels(frame: Any) -> list[str]:
    """A name that stands twice gets a number the second time, as pandas gives it when reading."""
    seen: Counter[str] = Counter()
    labels = []
    for name in as_labels(frame.columns):
        labels.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return labels


def as_parquet(data: Any) -> bytes:
    """A DataFrame or an Arrow table."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def written(table: Any) -> bytes:
        marked = table.replace_schema_metadata((table.schema.metadata or {}) | {FRAME_MARK: b""})
        pq.write_table(marked, file := io.BytesIO(), use_dictionary=False, write_statistics=False)
        return file.getvalue()

    if not is_frame(data):
        return written(pa.table(data))
    try:
        return written(_as_table(data, objects_as_text=False))
    except pa.ArrowException, TypeError, OverflowError:
        return written(_as_table(data, objects_as_text=True))


def as_frame(table: Any) -> Any:
    """The DataFrame of a table that was downloaded."""
    frame = table.drop_columns([LABEL_COLUMN] * (LABEL_COLUMN in table.column_names)).to_pandas()
    labelled = (table.schema.metadata or {}).get(ARRAY_MARK)
    if labelled is None:
        return frame
    if b"rows" in labelled:
        frame = frame.iloc[:, 1:].set_axis(frame.iloc[:, 0].rename(None))
    return frame if b"cols" in labelled else frame.set_axis(range(frame.shape[1]), axis=1)


def with_fills(frame: Any, filled: Any) -> Any:
    """The caller's own index, names and types, around the values of the frame that came back for it."""
    result = filled.set_axis(frame.columns, axis=1).set_axis(frame.index)
    for position, (own, new) in enumerate(zip(frame.dtypes, filled.dtypes, strict=True)):
        if own.kind not in "fiu":
            column, fills = frame.iloc[:, position], result.iloc[:, position]
            gaps = (column.isna() & fills.notna()).to_numpy()
            result.isetitem(position, column.mask(gaps, fills.to_numpy()) if gaps.any() else column)
        elif own != new:
            result.isetitem(position, result.iloc[:, position].astype(own))
    result.attrs = frame.attrs
    return result


def with_numbers(frame: Any, positions: list[int], matrix: np.ndarray) -> Any:
    """A copy whose columns at these positions hold the matrix, each in its own type."""
    import pandas as pd

    result = frame.copy()
    for position, values in zip(positions, matrix.T, strict=True):
        column = frame.iloc[:, position]
        if not np.array_equal(column.to_numpy(dtype=float, na_value=np.nan), values):
            dtype = column.dtype if column.dtype.kind in "fiu" else np.dtype(float)
            values = values if dtype.kind == "f" else nearest_integers(values, getattr(dtype, "numpy_dtype", dtype))
            result.isetitem(position, pd.Series(values, frame.index).astype(dtype))
    return result


def text_columns(frame: Any, names: list[str]) -> dict[str, list[str | None]]:
    """Those of the frame's columns and index levels that have these names, spelled as the reader spells them."""
    index = {
        str("index" if name is None else name): frame.index.get_level_values(at)
        for at, name in enumerate(frame.index.names)
    }
    columns = {
        name: own for name, own in index.items() if name in names and (name != "index" or own.dtype.kind not in "iu")
    }
    columns |= {name: frame.iloc[:, position] for position, name in enumerate(column_labels(frame)) if name in names}
    return {
        name: [None if is_gap else _spelled(cell) for cell, is_gap in zip(column, column.isna(), strict=True)]
        for name, column in columns.items()
    }


def with_words(frame: Any, text: dict[str, list[str | None]]) -> Any:
    """The frame, changed in place to hold these words in its gaps, each column in its own type."""
    import pandas as pd

    for position, name in enumerate(column_labels(frame)):
        column = frame.iloc[:, position]
        if name in text and (gaps := column.isna().to_numpy() & pd.notna(np.array(text[name], object))).any():
            is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
            known = {
                _spelled(cell): cell for cell in (column.cat.categories if is_categorical else column.dropna().unique())
            }
            if is_categorical:
                column = column.cat.add_categories(sorted(set(np.array(text[name], object)[gaps]) - set(known)))
            elif column.dtype.kind in "fiu" and known:
                known |= {word: float(word) for word in text[name] if word}
            elif column.dtype.kind == "b" or any(isinstance(cell, bool | np.bool_) for cell in known.values()):
                known |= {"true": True, "false": False}
            elif column.dtype.kind == "f":
                column = column.astype(object)
            frame.isetitem(
                position,
                column.mask(gaps, np.array([known.get(word or "", word) for word in text[name]], object)).astype(
                    column.dtype
                ),
            )
    return frame


def _spelled(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else as_labels([cell])[0]


def nearest_integers(values: np.ndarray, dtype: Any) -> np.ndarray:
    """Still as floats, but each one that the type can hold."""
    return np.clip(np.rint(values), np.iinfo(dtype).min, np.iinfo(dtype).max)


def _as_table(frame: Any, objects_as_text: bool) -> Any:
    import pandas as pd
    import pyarrow as pa

    plain = frame.copy(deep=False)
    plain.attrs = {}
    if not (frame.columns.is_unique and frame.columns.inferred_type in ("string", "integer")):
        plain.columns = column_labels(frame)
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.SparseDtype):
            plain.isetitem(position, frame.iloc[:, position].sparse.to_dense())
        elif dtype.kind in "Oc":
            column = frame.iloc[:, position]
            if pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float"):
                plain.isetitem(position, pd.to_numeric(column).astype(float))
            elif objects_as_text:
                plain.isetitem(position, column.astype(object).map(str, na_action="ignore").astype("string"))
    table = pa.Table.from_pandas(plain.reset_index(drop=True) if objects_as_text else plain)
    if not frame.index.is_unique or frame.index.equals(pd.RangeIndex(len(frame))):
        return table
    return table.append_column(LABEL_COLUMN, pa.array(as_labels(frame.index)))
