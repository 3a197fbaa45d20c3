"""A completion's cells as its download has them, for people to look at."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from rankfill.data.intake import SizeLimits
from rankfill.export.filler import Filler, FillOptions
from rankfill.export.filling import FilledTable, is_patched_workbook
from rankfill.export.listings import titles_of
from rankfill.export.outputs import OutputOptions, Outputs
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.model.model import Model

State = Literal["known", "filled", "suspect", "open"]
PAGE_ROWS, PAGE_COLUMNS = 25, 30


@dataclass(frozen=True)
class Column:
    name: str
    is_words: bool
    index: int
    """Among the matrix's columns, or among the categories."""


@dataclass(frozen=True)
class Cell:
    text: str
    state: State = "known"
    interval: str = ""


@dataclass(frozen=True)
class TablePage:
    header: list[str]
    rows: list[tuple[str, list[Cell]]]
    first_row: int
    first_column: int
    n_rows: int
    n_columns: int


class Sheet:
    def __init__(self, model: Model, limits: SizeLimits, options: FillOptions | None = None) -> None:
        self.model, self._limits, self.source = model, limits, model.dataset.source
        own_format: Any = self.source and self.source.options.format
        options = options or FillOptions(keep_formulas=is_patched_workbook(self.source, own_format))
        self.outputs = Outputs(model, limits, OutputOptions(**options.model_dump()))
        self.filler: Filler = self.outputs.filler
        self.is_long = bool(self.source and self.source.reading.layout == "long")

    @property
    def n_columns(self) -> int:
        return self.model.shape[1] + len(self._titles)

    def offered(self) -> list[str]:
        """The downloads that suit this table, the likeliest first."""
        has_blanks = not (self.source and self.source.reading.blank_values == 0)
        names = (
            ["matrix", "filled", "lower", "upper"] * has_blanks + ["recommended", "top"] * self.is_long + ["suspects"]
        )
        return list(filter(self.outputs.downloads().__contains__, names))

    def columns(self, places: Indices) -> list[Column]:
        """At these places, in the file's order."""
        own, n = self._order[places] if self._titles else places, self.model.shape[1]
        names = iter(self.model.dataset.labels.spoken(False, own[own < n]))
        return [
            Column(next(names), False, at) if at < n else Column(self._titles[at - n], True, at - n)
            for at in own.tolist()
        ]

    def numbers(self, rows: Indices, cols: Indices) -> tuple[Floats, Flags]:
        """NaN where a gap stays open, and whether each is filled."""
        is_gap = self.model.observed.positions(rows, cols) < 0
        is_filled = is_gap & self.filler.may_fill(rows, cols)
        values = self.model.cells(rows, cols, "matrix")
        return np.where(is_filled, self.filler.tidied(values, cols), np.where(is_gap, np.nan, values)), is_filled

    def codes(self, rows: Indices, index: int) -> tuple[Indices, Flags]:
        """Of a category, with -1 where a gap stays open, and whether each is filled."""
        categories, filled = self.model.dataset.categories, self.model.category_codes
        assert categories
        sent = categories.codes[rows, index]
        return (
            (sent, np.zeros(len(rows), bool))
            if filled is None
            else (filled[rows, index], (sent < 0) & (filled[rows, index] >= 0))
        )

    def grid(self, rows: Indices, columns: list[Column]) -> tuple[Floats, Flags]:
        """As `numbers` for these rows by these columns, with a word's code for its number."""
        values, is_filled = np.empty((len(rows), len(columns))), np.empty((len(rows), len(columns)), bool)
        places = [at for at, column in enumerate(columns) if not column.is_words]
        cols = np.array([columns[at].index for at in places], np.int64)
        values[:, places], is_filled[:, places] = (
            own.reshape(len(rows), len(cols)) for own in self.numbers(rows.repeat(len(cols)), np.tile(cols, len(rows)))
        )
        for at, column in enumerate(columns):
            if column.is_words:
                codes, is_filled[:, at] = self.codes(rows, column.index)
                values[:, at] = np.where(codes < 0, np.nan, codes)
        return values, is_filled

    def page(self, first_row: int, first_column: int) -> TablePage:
        """Of a long file, its lines that were filled."""
        if self.source and self.is_long:
            [(rows, cols, _)] = FilledTable(self.source, self.filler, self._limits).gaps()
            some = _window(first_row, PAGE_ROWS, len(rows))
            spoken, cells = self.model.dataset.labels.spoken, self._number_cells(rows[some], cols[some], True)
            lines = zip(spoken(True, rows[some]), spoken(False, cols[some]), cells, strict=True)
            labelled = [(row, [Cell(col), cell]) for row, col, cell in lines]
            return TablePage(titles_of(self.source)[1:], labelled, int(some.min(initial=len(rows))), 0, len(rows), 2)
        rows, places = (
            _window(first_row, PAGE_ROWS, self.model.shape[0]),
            _window(first_column, PAGE_COLUMNS, self.n_columns),
        )
        columns = self.columns(places)
        by_row = zip(*(self._cells(rows, column) for column in columns), strict=True)
        labelled = list(zip(self.row_labels(rows), map(list, by_row), strict=True))
        return TablePage(
            [own.name for own in columns], labelled, rows[0], places[0], self.model.shape[0], self.n_columns
        )

    def row_labels(self, rows: Indices) -> list[str]:
        labels, timeline = self.model.dataset.labels, self.model.dataset.timeline
        if labels.rows or not (timeline and timeline.axis == 0 and timeline.is_dated):
            return labels.spoken(True, rows)
        dates = np.datetime_as_string(as_dates(timeline.times[rows]), "auto").tolist()
        return [" ".join(filter(None, (self.entity_of(row), date))) for row, date in zip(rows, dates, strict=True)]

    def entity_of(self, row: int) -> str:
        groups = self.model.dataset.timeline.groups if self.model.dataset.timeline else None
        return ", ".join(groups.words.at(groups.codes[row][groups.codes[row] >= 0])) if groups else ""

    def _cells(self, rows: Indices, column: Column) -> list[Cell]:
        if not column.is_words:
            return self._number_cells(rows, np.full(len(rows), column.index), False)
        (codes, is_filled), categories = self.codes(rows, column.index), self.model.dataset.categories
        assert categories
        return [
            Cell("", "open") if code < 0 else Cell(word, "filled" if filled else "known")
            for word, code, filled in zip(categories.words.at(np.maximum(codes, 0)), codes, is_filled, strict=True)
        ]

    def _number_cells(self, rows: Indices, cols: Indices, all_filled: bool) -> list[Cell]:
        model, suspects = self.model, self.model.diagnostics.suspects
        values, is_filled = (
            (self.filler.at(rows, cols), np.ones(len(rows), bool)) if all_filled else self.numbers(rows, cols)
        )
        is_suspect = np.isin(model.observed.positions(rows, cols), [] if suspects is None else suspects)
        ends = [model.cells(rows, cols, view) for view in ("lower", "upper") if model.has_interval]
        cells = []
        for at, value in enumerate(values):
            if np.isnan(value):
                cells.append(Cell("", "open"))
            elif is_filled[at]:
                cells.append(Cell(shown(value, 5), "filled", " to ".join(shown(end[at], 5) for end in ends)))
            else:
                cells.append(Cell(shown(value, 12), "suspect" if is_suspect[at] else "known"))
        return cells

    @cached_property
    def _titles(self) -> list[str]:
        return self.model.dataset.categories.titles if self.model.dataset.categories else []

    @cached_property
    def _order(self) -> Indices:
        if self.source is None:
            return np.arange(self.n_columns)
        return np.argsort([*self.source.reading.positions("number"), *self.source.reading.positions("category")])


def shown(value: float, digits: int = 3) -> str:
    """With all of its whole digits, and an exponent only where it is very large or small."""
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    return np.format_float_positional(value + 0.0, max(digits, len(f"{abs(value):.0f}")), fractional=False, trim="-")


def as_dates(seconds: Floats) -> np.ndarray:
    return np.where(np.isnan(seconds), np.datetime64("NaT", "s"), np.nan_to_num(seconds).astype("M8[s]"))


def evenly(size: int, most: int) -> Indices:
    return np.linspace(0, size - 1, min(size, most)).round().astype(np.int64)


def _window(first: int, length: int, size: int) -> Indices:
    """One that starts past the end is the last."""
    first = first if first < size else max(size - 1, 0) // length * length
    return np.arange(first, min(first + length, size))
