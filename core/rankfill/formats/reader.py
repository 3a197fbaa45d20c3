"""The one reader: a file of any format becomes entries, their labels, and what it takes to write the file back."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits, checked
from rankfill.data.reading import ReadOptions, Source
from rankfill.formats import compression, delimited, parquet, tables, workbook
from rankfill.formats.grid import Grid
from rankfill.formats.market import read_mtx
from rankfill.formats.number_text import Notation
from rankfill.formats.numpy_files import read_npy, read_npz
from rankfill.formats.timelines import TimelineFinder


def read_dataset(path: Path, options: ReadOptions, limits: SizeLimits) -> Dataset:
    if options.format == "npy":
        return array_dataset(read_npy(path, limits), options)
    if options.format == "npz":
        return array_dataset(read_npz(path, limits, options.duplicates), options)
    content = read_content(path, limits)
    if options.format == "mtx":
        return array_dataset(read_mtx(content, limits, options.duplicates), options)
    return read_table(content, options, limits)


def read_table(content: memoryview, options: ReadOptions, limits: SizeLimits) -> Dataset:
    grid = read_grid(content, options, limits)
    reading = tables.describe(grid, options)
    read = tables.long_dataset if reading.layout == "long" else tables.wide_dataset
    dataset = read(grid, Source(content, options, reading), limits)
    return (
        replace(dataset, timeline=TimelineFinder(grid, reading, options, dataset).find())
        if len(dataset.observed)
        else dataset
    )


def read_grid(content: memoryview, options: ReadOptions, limits: SizeLimits) -> Grid:
    if options.format == "xlsx":
        grid = workbook.read_grid(content, options, limits)
    else:
        grid = (
            parquet.read_grid(content, limits) if options.format == "parquet" else delimited.read_grid(content, options)
        )
    return grid.without_footer(options.skip_footer)


def read_content(path: Path, limits: SizeLimits) -> memoryview:
    content = path.read_bytes()
    is_packed = content.startswith(compression.MAGIC)
    return memoryview(b"".join(compression.unpacked(io.BytesIO(content), limits.check_bytes)) if is_packed else content)


def array_dataset(observed: Observed, options: ReadOptions) -> Dataset:
    """An array has no header, columns or dialect, so an option about those would be silently ignored."""
    if unused := sorted(options.model_dump(exclude_defaults=True).keys() - {"format", "duplicates", "missing"}):
        raise InvalidInput(f"The option `{unused[0]}` is for tables, not for {options.format}.")
    if not options.missing:
        return Dataset(observed)
    observed = observed.whole()
    values = Notation(".", None, tuple(options.missing)).without_codes(observed.values)
    return Dataset(checked(observed.without(np.flatnonzero(np.isnan(values)))))
