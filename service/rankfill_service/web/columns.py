"""Each column's fills beside its known values, and a series' over time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill_service.web import figures
from rankfill_service.web.sheet import Column, Sheet, as_dates, evenly, shown

_SCANNED_ROWS, _SAMPLED, _SUMMARISED = 200_000, 2000, 40
MOST_CHOICES, WINDOW = 1000, 500


@dataclass(frozen=True)
class View:
    """One column, or in a table whose columns are times, one row."""

    index: int
    entity: int
    figures: dict[str, str]
    error: str
    first_step: int = 0
    n_steps: int = 0


class Columns:
    def __init__(self, sheet: Sheet, validation: dict[str, Any] | None) -> None:
        self._sheet, self._model, self._validation = sheet, sheet.model, validation or {}
        timeline = sheet.model.dataset.timeline
        self.timeline = timeline if timeline and not np.isnan(timeline.times).all() else None
        self.by_row = bool(self.timeline and self.timeline.axis == 1)

    def choices(self) -> list[str]:
        if self.by_row:
            return self._sheet.row_labels(np.arange(min(self._model.shape[0], MOST_CHOICES)))
        return [column.name for column in self._sheet.columns(np.arange(min(self._sheet.n_columns, MOST_CHOICES)))]

    def entities(self) -> list[str]:
        return list(map(self._sheet.entity_of, self._entities[0][:MOST_CHOICES].tolist()))

    def summaries(self) -> list[list[str]]:
        """For the first columns that have fills: the name, their count, the known values, the fills and the error."""
        columns = self._sheet.columns(self._with_fills[:_SUMMARISED])
        return [
            [
                own.name,
                f"{self._count_filled(own):,}",
                *(self._range(own, part) for part in self._samples(own)),
                self._error(own),
            ]
            for own in columns
        ]

    def view(self, index: int | None = None, entity: int = 0, first_step: int | None = None) -> View:
        """By default, the first that has fills, at its first gap."""
        m = self._model.shape[0]
        if self.by_row:
            index = (
                int(np.argmax(self._model.observed.counts < self._model.shape[1]))
                if index is None
                else min(index, m - 1)
            )
            steps = np.arange(self._model.shape[1])
            plots, first, count = self._over_time(steps, np.full(len(steps), index), steps, first_step, "")
            return View(index, 0, plots, "", first, count)
        index = int(next(iter(self._with_fills), 0)) if index is None else min(index, self._sheet.n_columns - 1)
        [column], categories = self._sheet.columns(np.array([index])), self._model.dataset.categories
        (known, fills), error = self._samples(column), self._error(column)
        if categories and column.is_words:
            return View(index, 0, {"Known words and fills": figures.shares(known, fills, categories.words.at)}, error)
        spread = {"Known values and fills": figures.histograms(known, fills, column.name)}
        if self.timeline is None:
            return View(index, 0, spread, error)
        entity = min(entity, max(len(self._entities[0]) - 1, 0))
        rows = np.flatnonzero(self._entities[1] == entity) if self.timeline.groups else np.arange(m)
        plots, first, count = self._over_time(rows, rows, np.full(len(rows), column.index), first_step, column.name)
        return View(index, entity, plots | spread, error, first, count)

    def _over_time(
        self, steps: Indices, rows: Indices, cols: Indices, first: int | None, name: str
    ) -> tuple[dict[str, str], int, int]:
        assert self.timeline
        times, model = self.timeline.times[steps], self._model
        order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
        if first is None:
            first = int(np.argmax(np.append(model.observed.positions(rows[order], cols[order]) < 0, True))) % max(
                len(order), 1
            )
        first = min(first, max(len(order) - 1, 0)) // WINDOW * WINDOW
        own = order[first : first + WINDOW]
        ends = [model.cells(rows[own], cols[own], view) for view in ("lower", "upper") if model.has_interval]
        when = as_dates(times[own]) if self.timeline.is_dated else times[own]
        return (
            {"Over time": figures.series(when, *self._sheet.numbers(rows[own], cols[own]), ends, name)},
            first,
            len(order),
        )

    def _samples(self, column: Column) -> tuple[Floats, Floats]:
        """Some of its known values, and some of its fills."""
        rows, categories = evenly(self._model.shape[0], _SCANNED_ROWS), self._model.dataset.categories
        if categories and column.is_words:
            is_gap = categories.codes[rows, column.index] < 0
        else:
            is_gap = self._model.observed.positions(rows, np.full(len(rows), column.index)) < 0
        known, fills = (
            self._sheet.grid(own[evenly(len(own), _SAMPLED)], [column])[0][:, 0]
            for own in (rows[~is_gap], rows[is_gap])
        )
        return known, fills[~np.isnan(fills)]

    def _range(self, column: Column, values: Floats) -> str:
        if not len(values):
            return ""
        if column.is_words and (categories := self._model.dataset.categories):
            counts = np.bincount(values.astype(int))
            return f"{counts.max() / len(values):.0%} {categories.words.at(np.array([counts.argmax()]))[0]}"
        low, middle, high = map(shown, np.quantile(values, [0.05, 0.5, 0.95]))
        return f"{middle} ({low} to {high})"

    def _count_filled(self, column: Column) -> int:
        categories = self._model.dataset.categories
        return int(
            (categories.gap_counts if categories and column.is_words else self._sheet.filler.col_counts)[column.index]
        )

    def _error(self, column: Column) -> str:
        for own in self._validation.get("categories", ()) if column.is_words else ():
            if own["name"] == column.name:
                return f"{own['accuracy']:.0%} right, against {own['baseline_accuracy']:.0%} for the commonest word"
        for own in () if column.is_words else self._validation.get("columns") or ():
            if own["column"] == column.index and own.get("error") is not None:
                return f"off by about {shown(own['error'])}, against {shown(own['baseline_error'])} for its mean"
        return "not measured"

    @cached_property
    def _with_fills(self) -> Indices:
        places = np.arange(min(self._sheet.n_columns, MOST_CHOICES))
        return places[[self._count_filled(column) > 0 for column in self._sheet.columns(places)]]

    @cached_property
    def _entities(self) -> tuple[Indices, Indices]:
        """Each one's first row, and each row's entity."""
        if not (self.timeline and self.timeline.groups) or self.by_row:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        of_row = self.timeline.entities()
        return np.unique(of_row, return_index=True)[1], of_row
