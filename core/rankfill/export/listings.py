"""Lists of cells with their values: the filled ones, each row's best, or those that a second file names."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits
from rankfill.data.labels import Names
from rankfill.data.reading import ReadOptions, Source
from rankfill.export.filler import Filler, Gaps
from rankfill.export.plain_tables import OutputFormat, write_tables
from rankfill.export.streams import Download
from rankfill.formats.grid import Grid, as_ids
from rankfill.formats.number_text import looks_numeric
from rankfill.formats.number_writing import rounded
from rankfill.formats.reader import read_grid
from rankfill.kernels.arrays import Floats, Indices
from rankfill.model.model import Model
from rankfill.queries.cells import cells_or_averages
from rankfill.queries.highest import top_unseen


@dataclass
class Listing(Download):
    """A table of row, column and value."""

    dataset: Dataset
    blocks: Callable[[], Iterable[Gaps]]
    count: int
    cells: int
    words: WordListing | None = None
    """They follow the numbers. Where a column has one type, they stand in a fourth, `word`."""

    def write(self, format: OutputFormat) -> Iterator[bytes]:
        return write_tables(self._tables(is_typed=format == "parquet"), (self.count, 3), format)

    def table(self) -> pa.Table:
        return pa.concat_tables(self._tables(is_typed=True))

    def _tables(self, is_typed: bool) -> Iterator[pa.Table]:
        if self.words is None or not is_typed:
            yield from chain(self._of_numbers(), [self.words.table()] if self.words else [])
            return
        words = self.words.table().rename_columns({"value": "word"})
        schema = words.schema.insert(2, pa.field("value", pa.float64()))
        for table in self._of_numbers():
            yield table.append_column("word", pa.nulls(len(table))).cast(schema)
        yield words.add_column(2, "value", pa.nulls(len(words))).cast(schema)

    def _of_numbers(self) -> Iterator[pa.Table]:
        labels, titles = self.dataset.labels, titles_of(self.dataset.source)
        return (
            pa.table([_named(labels.rows, rows), _named(labels.cols, cols), values], titles)
            for rows, cols, values in self.blocks()
        )


@dataclass
class WordListing(Download):
    """A table of row, column and word, for every gap of a category."""

    model: Model
    cells: int

    def write(self, format: OutputFormat) -> Iterator[bytes]:
        return write_tables(iter([self.table()]), (self.cells, 3), format)

    def table(self) -> pa.Table:
        categories, codes = self.model.dataset.categories, self.model.category_codes
        assert categories and codes is not None
        rows, cols = np.nonzero(categories.codes < 0)
        columns = [pa.array(categories.titles).take(cols), categories.words.array.take(codes[rows, cols])]
        return pa.table([_named(self.model.dataset.labels.rows, rows), *columns], titles_of(None))


def top_cells(
    filler: Filler, count: int, rank: Callable[[Model, Indices, int], Iterator[tuple[Indices, Floats]]]
) -> Iterator[Gaps]:
    rows = np.arange(filler.model.shape[0])
    found = rank(filler.model, rows, count)
    for start, stop in filler.model.spans():
        each_cols, each_values = zip(*islice(found, stop - start), strict=True)
        cols, values = np.concatenate(each_cols), np.concatenate(each_values)
        values = filler.tidied(values, cols) if rank is top_unseen else rounded(values)
        yield rows[start:stop].repeat(list(map(len, each_cols))), cols, values


def write_pairs(
    content: memoryview,
    options: ReadOptions,
    filler: Filler,
    limits: SizeLimits,
    format: OutputFormat,
) -> Iterator[bytes]:
    """The pairs of a second file, with `unknown` true where the job has not seen an id, and an average stands in."""
    labels, source = filler.model.dataset.labels, filler.model.dataset.source
    if labels.rows is None or labels.cols is None:
        raise InvalidInput("Pairs are named by labels, and this job's matrix has none. Use predict with indices.")
    grid = read_grid(
        content, options.model_copy(update={"header": False, "skip_lines": options.skip_lines or 0}), limits
    )
    row_ids, col_ids = _pair_columns(grid, options, titles_of(source), labels.rows, labels.cols)
    rows, cols = labels.rows.find(row_ids), labels.cols.find(col_ids)
    values = filler.tidied(cells_or_averages(filler.model, rows, cols, "matrix"), cols)
    table = pa.table([row_ids, col_ids, values, (rows < 0) | (cols < 0)], [*titles_of(source), "unknown"])
    return write_tables(iter([table]), table.shape, format)


def _pair_columns(
    grid: Grid, options: ReadOptions, titles: list[str], rows: Names, cols: Names
) -> tuple[pa.Array, pa.Array]:
    """Ids may be words, so a header is told by its names being the first file's, or by neither being an id."""
    if len(grid.columns) < 2:
        raise InvalidInput("The file of pairs needs two columns: the row id and the column id.")
    columns = [as_ids(column) for column in grid.columns]
    first = [name.casefold() for name in grid.head.names or [column[0].as_py() for column in columns]]
    wanted = [
        (given or title).casefold() for given, title in zip((options.row_id, options.col_id), titles, strict=False)
    ]
    is_named = all(title in first for title in wanted)
    row_ids, col_ids = (columns[first.index(title)] for title in wanted) if is_named else columns[:2]
    has_header = options.header
    if has_header is None:
        strangers = rows.find(row_ids[:1])[0] < 0 and cols.find(col_ids[:1])[0] < 0
        has_header = is_named or (strangers and not any(map(looks_numeric, first[:2])))
    skipped = int(has_header and grid.head.names is None)
    return row_ids[skipped:], col_ids[skipped:]


def titles_of(source: Source | None) -> list[str]:
    usual = ["row", "column", "value"]
    if source is None or source.reading.layout == "wide":
        return usual
    names: dict[str, str | None] = {column.role: column.name for column in source.reading.columns}
    return [names.get(role) or title for role, title in zip(("row_id", "col_id", "number"), usual, strict=True)]


def _named(names: Names | None, indices: Indices) -> pa.Array | Indices:
    return names.array.take(indices) if names else indices
