"""The one reader: a file of any format becomes entries, their labels, and what it takes to write the file back."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from rankfill.data.causes import Cause, Undecided
from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits, checked
from rankfill.data.reading import ReadOptions, Source
from rankfill.formats import compression, tables
from rankfill.formats.grid import Grid, Head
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
        return array_dataset(read_mtx(content, limits, options.duplicates or "refuse"), options)
    return read_table(content, options, limits)


def read_table(content: memoryview, options: ReadOptions, limits: SizeLimits) -> Dataset:
    """Or one refusal, with all that the table leaves open."""
    grid = read_grid(content, options, limits)
    grid.causes.extend([grid.head.doubt] if grid.head.doubt else [])
    try:
        reading = tables.describe(grid, options)
        read = tables.long_dataset if reading.layout == "long" else tables.wide_dataset
        dataset = read(grid, Source(content, options, reading), limits)
        timeline = TimelineFinder(grid, reading, options, dataset).find() if len(dataset.observed) else None
    except InvalidInput as error:
        last = error.causes if isinstance(error, Undecided) else [Cause(message=str(error))]
        raise Undecided([*grid.causes, *last]) from None
    if grid.causes:
        raise Undecided(grid.causes)
    if timeline:
        reading.time, reading.group = timeline.source_names, timeline.group_names
    return replace(dataset, timeline=timeline)


def read_grid(content: memoryview, options: ReadOptions, limits: SizeLimits, head: Head | None = None) -> Grid:
    """Each format's libraries load only when they are needed."""
    if options.format in ("csv", "tsv"):
        from rankfill.formats import delimited

        grid = delimited.read_grid(content, options, head)
    elif options.format == "parquet":
        from rankfill.formats import parquet

        grid = parquet.read_grid(content, limits)
    elif options.format in ("xlsx", "xlsm", "xls", "ods"):
        from rankfill.formats.workbooks import sheets

        grid = sheets.read_grid(content, options, limits, head)
    elif options.format in ("dta", "sav", "sas7bdat", "xpt"):
        from rankfill.formats import statistical

        grid = statistical.read_grid(content, options, limits)
    else:
        raise InvalidInput(f"This must be a table, which {options.format} cannot hold.")
    return grid.without_footer(options.skip_footer)


def grid_of(source: Source, limits: SizeLimits) -> Grid:
    """As it was read at first. Nothing is decided anew, as a later release might decide otherwise."""
    reading = source.reading
    names = [column.name or "" for column in reading.columns] if reading.header else None
    decided = reading.model_dump(include={"delimiter", "encoding", "sheet", "skip_footer"}, exclude_none=True)
    head = Head(names, reading.skip_lines, reading.first_data_line)
    return read_grid(source.content, source.options.model_copy(update=decided), limits, head)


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
