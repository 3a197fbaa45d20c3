"""Gross errors: values far from what their column and their row lead one to expect.

There are two tests, each at a false discovery rate of 1% (Benjamini and Hochberg, 1995). A value fails the first if its
column makes it very unlikely, and no witness bears it out. It fails the second if it is far beyond all its witnesses,
where they are as a rule close. Witnesses are the related columns, and the rows above and below.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankfill.data.changes import Without
from rankfill.data.entries import Entries, Observed
from rankfill.data.gaps import SPARSE
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.preprocessing.related import N_RELATED, related_columns
from rankfill.preprocessing.tails import Tails, outside

_FALSE_DISCOVERIES, _MOST_CONTAMINATED = 0.01, 0.05
# Errors hide each other, so the tests are run again without those found.
_ROUNDS = 4
# An error that stays does far more harm than a good value that goes, so for each one found this many may go.
_SPARED = 0.3
_OF_THE_ROW = 8
# A witness is itself in its tail, and within this factor of the value that it bears out.
_WITHIN = 8
# Among many errors some meet by chance, so a kind of witness must bear out this share, and far more than by chance.
_LEAST_BORNE_OUT, _OVER_CHANCE = 0.2, 3
# In `Tails.levels`: where no normal value reaches, and how far an error is at least from every witness.
_REMOTE, _GROSS = 2.5, 2.0
_FEWEST_WITNESSED = 15


@dataclass(frozen=True, eq=False)
class Screen:
    """Judges values by these entries, whose columns are the variables."""

    entries: Entries
    n_found: int = 0
    """Errors that have been taken out of them."""

    def suspects(self, rounds: int = _ROUNDS) -> Observed | None:
        """Of the entries themselves."""
        found = _joined(self._unsupported(), self._misfits(self.entries))
        if not found or rounds == 1:
            return found
        rest = Screen(self.entries.changed(Without(found)), self.n_found + len(found))
        return _joined(found, rest.suspects(rounds - 1))

    def trusted(self, new_rows: Observed) -> Observed:
        """New rows without their suspects. Each is judged alone, and a row's only entry has nothing against it."""
        if found := self._unlikely(new_rows, each_alone=True):
            by_related, by_row, _ = self._bearing_out(new_rows, found, found.rows)
            cleared = by_related | by_row | (found.counts == new_rows.counts)[found.rows]
            new_rows = new_rows.changed(Without(found.without(np.flatnonzero(cleared))))
        misfits = self._misfits(new_rows)
        return new_rows.changed(Without(misfits)) if misfits else new_rows

    @cached_property
    def _tails(self) -> Tails:
        return Tails.of(self.entries)

    def _unsupported(self) -> Observed | None:
        if not (found := self._unlikely(self.entries)):
            return None
        m, count, cleared = self.entries.shape[0], len(found) + self.n_found, np.zeros(len(found), dtype=bool)
        is_doubtful = self._tails.chances(found.values, found.cols) * len(self.entries) > _FALSE_DISCOVERIES * count
        others = (found.rows + np.random.default_rng(0).integers(2, max(m - 1, 3), len(found))) % m
        for by_own, by_chance in zip(
            *(self._bearing_out(self.entries, found, at) for at in (found.rows, others)), strict=True
        ):
            is_telling = by_own.sum() > max(_LEAST_BORNE_OUT * count, _OVER_CHANCE * by_chance.sum())
            cleared |= by_own & (is_telling | (is_doubtful & (self.n_found > 0)))
        return found.without(np.flatnonzero(cleared))

    def _unlikely(self, entries: Entries, each_alone: bool = False) -> Observed:
        found = outside(
            entries,
            self._tails.fences(
                2 * (_FALSE_DISCOVERIES * _MOST_CONTAMINATED + _SPARED * self.n_found / len(self.entries))
            ),
        )
        return self._discoveries(found, self._tails.chances(found.values, found.cols) / 2, each_alone)

    def _misfits(self, entries: Entries) -> Observed | None:
        """The excess over a witness is taken to fall off exponentially, as it does among a side's outer values."""
        tails, is_own = self._tails, entries is self.entries
        if self.entries.density < SPARSE or not (remote := outside(entries, tails.at_level(_REMOTE))):
            return None
        chosen = remote.col_counts > 0
        found = outside(entries, tails.at_level(1 if is_own else _REMOTE) + np.where(chosen, 0, np.nan))
        usual = found if is_own else outside(self.entries, tails.at_level(1) + np.where(chosen, 0, np.nan))
        usual_levels, usual_excess = self._excess(self.entries, usual)
        levels, excess = (usual_levels, usual_excess) if is_own else self._excess(entries, found)
        excess[:, N_RELATED:] += 0 if is_own else np.nan
        groups, n_groups = 2 * usual.cols + (usual_levels > 0), 2 * entries.shape[1]
        own, [level] = 2 * found.cols + (levels > 0), _quantiles(np.abs(usual_levels), groups, n_groups, [0.5])
        middle, upper = np.stack([_quantiles(each, groups, n_groups, [0.5, 0.75]) for each in usual_excess.T], axis=2)
        excess = np.where((middle < level[:, None] / 2)[own], excess, np.nan)
        spread = upper - middle + 0.04
        if self.n_found and not np.isnan(spread).all():  # A column with many errors would excuse them.
            spread = np.minimum(spread, 2 * np.nanmedian(spread))
        halvings = np.sort(np.nan_to_num((excess - middle[own]) / spread[own]).clip(0), axis=1)
        # Until errors are known to be about, it takes two witnesses.
        chances = 0.5 ** (1 + halvings[:, -1 if self.n_found else -2])
        # Where they are, one witness against several may be an error too.
        is_borne_out = (excess <= _GROSS).sum(axis=1) > (self.n_found > 0) * ((excess > 2 * _GROSS).sum(axis=1) > 1)
        return self._discoveries(found, np.where(is_borne_out, 1, chances), not is_own)

    def _discoveries(self, found: Observed, chances: Floats, each_alone: bool) -> Observed:
        ordered, ranks = np.sort(chances), 1 if each_alone else np.arange(1, len(found) + 1)
        passed = ordered[ordered * len(self.entries) <= _FALSE_DISCOVERIES * ranks + _SPARED * self.n_found]
        return found.only(np.flatnonzero(chances <= passed.max(initial=-1)))

    def _excess(self, entries: Entries, found: Observed) -> tuple[Floats, Floats]:
        """The values' levels, and how much further out they are than each witness."""
        levels = self._tails.levels(found.values, found.cols)
        values, cols, signs = self._witnesses(entries, found, found.rows)
        return levels, (levels[:, None] - self._tails.levels(values, cols) * signs) * np.sign(levels)[:, None]

    def _bearing_out(self, entries: Entries, found: Observed, rows: Indices) -> list[Flags]:
        """Whether each value, were it in this row, is borne out: by a related column, the row, the rows beside."""
        sizes = self._tails.sizes(found.values, found.cols)[:, None]
        needed = np.maximum(np.abs(sizes) / _WITHIN, 1)
        values, cols, signs = self._witnesses(entries, found, rows)
        agrees = self._tails.sizes(values, cols) * signs * np.sign(sizes) >= needed
        counts = entries.counts[rows, None]
        places = np.minimum(
            entries.starts[rows, None] + np.arange(_OF_THE_ROW) * counts // _OF_THE_ROW, len(entries) - 1
        )
        _, cols, values = entries.at_positions(places.ravel())
        is_other = (cols.reshape(places.shape) != found.cols[:, None]) & (counts > 0)
        in_row = (np.abs(self._tails.sizes(values, cols)).reshape(places.shape) >= needed) & is_other
        by_row = 2 * in_row.sum(axis=1) > is_other.sum(axis=1)
        return [np.any(agrees[:, :N_RELATED], axis=1), by_row, np.any(agrees[:, N_RELATED:], axis=1)]

    def _witnesses(self, entries: Entries, found: Observed, rows: Indices) -> tuple[Floats, Indices, Floats]:
        """For each value, were it in this row: its witnesses' values, their columns, and their signs."""
        related, signs = self._related[0][found.cols], self._related[1][found.cols]
        at = rows[:, None] + np.array([0] * N_RELATED + [-1, 1])
        cols = np.column_stack([related, found.cols, found.cols])
        signs = np.column_stack([signs, np.where((at >= 0) & (at < entries.shape[0]), 1, np.nan)[:, N_RELATED:]])
        return entries.values_at(at.clip(0, entries.shape[0] - 1), cols), cols, signs

    @cached_property
    def _related(self) -> tuple[Indices, Floats]:
        return related_columns(self.entries, self._tails)


def _quantiles(values: Floats, groups: Indices, n_groups: int, shares: list[float]) -> list[Floats]:
    """Of each group's values that are not NaN. They are NaN for a group with too few."""
    values, groups = values[~np.isnan(values)], groups[~np.isnan(values)]
    ordered, counts = np.append(values[np.lexsort((values, groups))], np.nan), np.bincount(groups, minlength=n_groups)
    starts = np.cumsum(counts) - counts
    return [
        ordered[np.where(counts >= _FEWEST_WITNESSED, starts + (share * counts).astype(int), -1)] for share in shares
    ]


def _joined(one: Observed | None, other: Observed | None) -> Observed | None:
    if not (one and other):
        return one or other or None
    return Observed.from_cells(
        one.shape, np.append(one.rows, other.rows), np.append(one.cols, other.cols), np.append(one.values, other.values)
    )
