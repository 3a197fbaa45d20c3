"""Whatever a Python caller holds, as a `Dataset`."""

import os
from pathlib import Path
from typing import Any

from rankfill.data import intake
from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput, refusing
from rankfill.data.intake import UNLIMITED
from rankfill.data.reading import ReadOptions
from rankfill.data.schema import parsed
from rankfill.formats.features import with_features
from rankfill.formats.numpy_files import from_sparse
from rankfill.formats.reader import array_dataset, read_dataset, read_table
from rankfill.portable.frames import apply_mask, as_array, as_parquet, is_sparse, is_table
from rankfill.portable.requests import features_reading, format_of


def dataset_of(data: Any, reading: dict[str, Any], mask: Any = None) -> Dataset:
    """A table goes by way of Parquet, so that it is read just as the client's would be."""
    is_path = isinstance(data, str | os.PathLike)
    if mask is not None and (is_path or is_table(data) or is_sparse(data)):
        raise InvalidInput("mask goes only with an array.")
    with refusing():
        format_name = "parquet" if is_table(data) else "npz" if is_sparse(data) else "npy"
        format_name = reading.get("format") or format_of(Path(data)) if is_path else format_name
    options = parsed(ReadOptions, reading | {"format": format_name})
    if is_path:
        return read_dataset(Path(data), options, UNLIMITED)
    if is_table(data):
        return read_table(memoryview(as_parquet(data)), options, UNLIMITED)
    if is_sparse(data):
        return array_dataset(from_sparse(data, UNLIMITED, options.duplicates), options)
    with refusing():
        matrix = as_array(data)
        UNLIMITED.check_shape(matrix.shape)
        matrix = matrix if mask is None else apply_mask(matrix, mask)
    return array_dataset(intake.from_dense(matrix, UNLIMITED), options)


def described(dataset: Dataset, features: dict[Any, Any]) -> Dataset:
    """With the features that are given, by side."""
    for side, data in features.items():
        if data is not None:
            dataset = with_features(dataset, side, dataset_of(data, features_reading(data)), UNLIMITED)
    return dataset
