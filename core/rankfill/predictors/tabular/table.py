"""A table's regressions, with what they say of its gaps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rankfill.data.categories import Categories
from rankfill.data.dataset import Dataset
from rankfill.data.entries import Entries
from rankfill.data.gaps import Cells
from rankfill.kernels.arrays import Floats, Indices, starts_of
from rankfill.kernels.threads import in_order
from rankfill.predictors.mixture import Expert
from rankfill.predictors.tabular.records import Variables
from rankfill.predictors.tabular.regressions import Regressions

_ROWS_AT_ONCE = 16_384


@dataclass(frozen=True, eq=False)
class Answers:
    """About some rows' gaps."""

    numbers: Floats
    """A column for each of the regressions' numbers, with NaN where there is no gap."""
    chances: Floats
    """Of the levels of each gap in a category, in reading order."""


@dataclass(frozen=True, eq=False)
class Tabular(Expert):
    """Fills each gap from the numbers and the words of its row."""

    kind = "tabular"
    variables: Variables
    regressions: Regressions
    training_rows: Indices
    transposed: bool
    """Whether the records are the matrix's columns."""
    fills_numbers: bool
    scores: Floats | None = None
    """For each cell of its columns of numbers, the fill's z-score, or NaN where there is no gap."""
    chances: Floats | None = None

    def at(self, rows: Indices, cols: Indices) -> Floats:
        assert self.scores is not None
        records, places = self._located((rows, cols))
        coding = self.regressions.coding
        fills = coding.scales.of(places).inverse(coding.units.at(records, places).inverse(self.scores[records, places]))
        return np.where(places < 0, np.nan, fills)

    def fold_in(self, new_rows: Dataset) -> Floats:
        fills = np.full(new_rows.observed.shape, np.nan)
        if not self.transposed:
            fills[:, self.variables.cols] = self._about_new(new_rows, words=False).numbers
        return fills

    def words_of(self, new_rows: Dataset) -> Indices:
        """The codes of their categories, with the gaps filled."""
        assert new_rows.categories
        return self.likeliest(new_rows.categories.codes, self._about_new(new_rows, numbers=False).chances)

    def with_answers(self, entries: Entries, categories: Categories | None, pause: Callable[[], None]) -> Tabular:
        """For all gaps of the table that it was fitted to, whose rows are the records."""
        coding, scores, chances = self.regressions.coding, [], []
        for answers in self._answers(entries, categories, np.arange(entries.shape[0]), True, self.fills_numbers, True):
            pause()
            scores.append(coding.units.forward(coding.scales.forward(answers.numbers)).astype(np.float32))
            chances.append(answers.chances)
        return replace(self, scores=np.vstack(scores) if self.fills_numbers else None, chances=np.concatenate(chances))

    def held_out(self, training: Entries, categories: Categories | None, cells: Cells) -> Floats:
        """At cells that `training` lacks, by what was learned from other rows."""
        records, places = self._located(cells)
        rows, among = np.unique(records, return_inverse=True)
        numbers = np.vstack([own.numbers for own in self._answers(training, categories, rows, True, True, False)])
        return np.where(places < 0, np.nan, numbers[among, places])

    def likeliest(self, codes: Indices, chances: Floats | None) -> Indices:
        assert chances is not None
        filled, (rows, cols) = codes.copy(), np.nonzero(codes[:, self.variables.categories] < 0)
        widths = self.regressions.coding.n_levels[cols]
        starts = starts_of(widths)[:-1]
        if len(rows):
            best = np.flatnonzero(chances == np.maximum.reduceat(chances, starts).repeat(widths))
            levels = best[np.searchsorted(best, starts)] - starts
            filled[rows, self.variables.categories[cols]] = levels + self.variables.first_codes[cols]
        return filled

    def probabilities(self, categories: Categories) -> Iterator[Floats]:
        """For each row, those of all levels of all categories, in blocks. A known level has 1."""
        assert self.chances is not None
        starts, end = categories.starts, 0
        height = max(16 * _ROWS_AT_ONCE // starts[-1], 1)
        for first in range(0, len(categories.codes), height):
            codes = categories.codes[first : first + height].repeat(np.diff(starts), axis=1)
            block = (codes == np.arange(starts[-1])) * 1.0
            block[codes < 0] = self.chances[end : (end := end + int((codes < 0).sum()))]
            yield block

    def own_rows(self, rows: Indices) -> Indices:
        """Where these rows stand in the training set, or -1."""
        return _places_in(self.training_rows, rows)

    def _located(self, cells: Cells) -> Cells:
        records, variables = cells[::-1] if self.transposed else cells
        return records, _places_in(self.variables.cols, variables)

    def _about_new(self, new_rows: Dataset, numbers: bool = True, words: bool = True) -> Answers:
        rows = np.arange(new_rows.observed.shape[0])
        parts = list(self._answers(new_rows.observed, new_rows.categories, rows, False, numbers, words))
        return Answers(np.vstack([own.numbers for own in parts]), np.concatenate([own.chances for own in parts]))

    def _answers(
        self, entries: Entries, categories: Categories | None, rows: Indices, are_own: bool, numbers: bool, words: bool
    ) -> Iterator[Answers]:
        regressions, coding = self.regressions, self.regressions.coding
        n = coding.n_numbers
        is_asked = np.where(np.arange(len(coding.widths)) < n, numbers, words)

        def answer(first: int) -> Answers:
            own = rows[first : first + _ROWS_AT_ONCE]
            records = self.variables.records(entries, categories, own)
            given = regressions.given(records, self.own_rows(own) if are_own else np.full(len(own), -1))
            gaps, found = np.isnan(records) & is_asked, np.full((len(own), coding.starts[-1]), np.nan)
            open_variables = np.flatnonzero(gaps.any(axis=0)).tolist()
            predictions = in_order(lambda at: regressions.predict(at, given[gaps[:, at]]), open_variables)
            for at, predicted in zip(open_variables, predictions, strict=True):
                found[gaps[:, at], coding.place_of(at)] = predicted.reshape(len(predicted), -1)
            return Answers(found[:, :n].copy(), found[:, n:][~np.isnan(found[:, n:])].astype(np.float32))

        return in_order(answer, list(range(0, len(rows), _ROWS_AT_ONCE)))


def _places_in(ordered: Indices, wanted: Indices) -> Indices:
    places = np.searchsorted(ordered, wanted)
    return np.where(ordered.take(places, mode="clip") == wanted, places, -1)
