"""The one reader: a file of any format becomes entries, their labels, and what it takes to write the file back."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from rankfill.data.causes import Cause, Undecided
from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits, checked
from rankfill.data.reading import Reading, ReadOptions, Source
from rankfill.formats import compression, tables
from rankfill.formats.grid import Grid, Head
from rankfill.formats.long_tables import long_dataset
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
    grid, more, reading = _long_in_pieces(content, options, limits) or (read_grid(content, options, limits), (), None)
    grid.causes[:0] = [grid.head.doubt] if grid.head.doubt else []
    try:
        source = Source(content, options, reading := reading or tables.describe(grid, options))
        is_long = reading.layout == "long"
        dataset = long_dataset(grid, more, source, limits) if is_long else tables.wide_dataset(grid, source, limits)
        timeline = TimelineFinder(grid, reading, options, dataset).find() if len(dataset.observed) else None
    except InvalidInput as error:
        last = error.causes if isinstance(error, Undecided) else [Cause(message=str(error))]
        raise Undecided([*grid.causes, *last]) from None
    if grid.causes:
        raise Undecided(grid.causes)
    if timeline:
        reading.time, reading.group = timeline.source_names, timeline.group_names
    return replace(dataset, timeline=timeline)


def _long_in_pieces(
    content: memoryview, options: ReadOptions, limits: SizeLimits
) -> tuple[Grid, Iterator[Grid], Reading] | None:
    """For a large file whose start shows it to be long: that start, the other pieces, and the reading."""
    if options.format in ("csv", "tsv"):
        from rankfill.formats import delimited

        pieces = delimited.read_pieces(content, options)
    elif options.format == "parquet":
        from rankfill.formats import parquet

        pieces = parquet.read_pieces(content, limits)
    else:
        return None
    with suppress(InvalidInput):  # The whole file then says what is wrong.
        first = next(pieces, None) if options.layout != "wide" else None
        if first and (reading := tables.describe(first, options)).layout == "long":
            pairs = pairwise(chain(pieces, [None]))
            more = (own if after else own.without_footer(options.skip_footer) for own, after in pairs if own)
            return first, more, reading
    return None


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
    with path.open("rb") as file:
        if file.peek(2).startswith(compression.MAGIC):
            return memoryview(b"".join(compression.unpacked(io.BytesIO(file.read()), limits.check_bytes)))
        if not path.is_file():  # A pipe has no size.
            return memoryview(file.read())
        content = limits.array(path.stat().st_size, np.uint8).data
        return content[: file.readinto(content)]


def array_dataset(observed: Observed, options: ReadOptions) -> Dataset:
    """An array has no header, columns or dialect, so an option about those would be silently ignored."""
    if unused := sorted(options.model_dump(exclude_defaults=True).keys() - {"format", "duplicates", "missing"}):
        raise InvalidInput(f"The option `{unused[0]}` is for tables, not for {options.format}.")
    if not options.missing:
        return Dataset(observed)
    observed = observed.whole()
    values = Notation(".", None, tuple(options.missing)).without_codes(observed.values)
    return Dataset(checked(observed.without(np.flatnonzero(np.isnan(values)))))
