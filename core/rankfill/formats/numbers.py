"""A table's modelled columns as numbers, with what else their cells hold."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.causes import Cause, Choice, quoted
from rankfill.data.errors import InvalidInput
from rankfill.data.reading import Reading, ReadOptions
from rankfill.formats.grid import Grid, as_ids, is_text
from rankfill.formats.number_text import CENSOR, COLON_GAP, FLAG, Notation, is_quantity
from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.threads import over_rows

_INFINITE = "is infinite"
_CELLS_AT_ONCE, _MOST_QUOTED, _MOST_CAUSES, _MOST_LEVELS = 1 << 18, 10, 200, 12


@dataclass(frozen=True, eq=False)
class Marked:
    """Those cells of a column that are more than a number or a gap."""

    n_flagged: int
    censored: Indices
    lower: Floats
    upper: Floats
    """The censored rows, and the range of each one's value."""
    strays: Indices


class Numbers:
    def __init__(self, grid: Grid, reading: Reading, options: ReadOptions) -> None:
        self._grid, self._positions = grid, reading.positions("number")
        self._units = {at: unit for at in self._positions if (unit := reading.columns[at].unit)}
        self._gaps = grid.by_column(options.missing, "missing")
        self._notation = Notation(reading.decimal, reading.thousands, tuple(self._gaps[None]))
        self.values = np.empty((len(self._positions), grid.n_rows))
        """A row for each column, with NaN where a cell has no plain value."""
        self.marked: dict[int, Marked] = {}
        """By the column's place among those of numbers."""
        are_alike = len(self._gaps) == 1 and all(is_text(grid.columns[at]) for at in self._positions)
        self._width = max(1, _CELLS_AT_ONCE // grid.n_rows) if are_alike else 1
        over_rows(self._parse, np.arange(len(self._positions) + 1), 20 * self.values.size)

    def causes(self) -> list[Cause]:
        """One for each column that has words among its numbers, and one for each that has infinities."""
        strays = sorted(col for col, own in self.marked.items() if len(own.strays))
        causes = [self._cause(self._positions[col], self.marked[col].strays) for col in strays[:_MOST_CAUSES]]
        for col in np.flatnonzero(np.isinf(self.values).any(axis=1))[:_MOST_CAUSES]:
            causes.append(self._cause(self._positions[col], np.flatnonzero(np.isinf(self.values[col])), _INFINITE))
        return causes

    def _parse(self, first: int, last: int) -> None:
        """Short columns are parsed side by side, as each call to Arrow has its cost."""
        for start in range(first, last, self._width):
            positions = self._positions[start : min(start + self._width, last)]
            group = [self._grid.columns[position] for position in positions]
            own_gaps = (*self._notation.own_gaps, *self._gaps.get(positions[0], ()))
            notation = replace(self._notation, own_gaps=own_gaps) if positions[0] in self._gaps else self._notation
            if not is_text(group[0]):
                self.values[start] = notation.without_codes(_as_floats(group[0], self._grid.title_of(positions[0])))
                continue
            values, odd = notation.parse(pa.chunked_array([chunk for column in group for chunk in column.chunks]))
            self.values[start : start + len(group)] = values.reshape(len(group), -1)
            cols, rows = np.divmod(odd, self._grid.n_rows)
            for col in np.unique(cols).tolist():
                self.marked[start + col] = self._parse_marked(start + col, rows[cols == col], notation)

    def _parse_marked(self, col: int, rows: Indices, notation: Notation) -> Marked:
        position = self._positions[col]
        cells = as_ids(self._grid.columns[position].take(rows))
        is_below, is_above, is_flagged, is_gap = (
            pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)
            for pattern in ("^[<≤].*\\d", "^[>≥].*\\d", rf"\d{FLAG}$", f"^{COLON_GAP}$")
        )
        marks = [f"^{CENSOR}", *[f"{FLAG}$"] * self._grid.has_flags]
        if unit := self._units.get(position):
            marks.append(rf"[\s\x{{a0}}]?{re.escape(unit.replace('#', '').strip())}[\s\x{{a0}}]?")
        bare = pc.replace_substring_regex(cells, "|".join(marks), "")
        values, words = notation.parse(pa.chunked_array([bare]))
        is_stray = ~pc.match_substring_regex(bare, r"\d").to_numpy(zero_copy_only=False)
        is_stray[words] = True
        is_censored = (is_below | is_above) & ~np.isnan(values)
        # Beside 7%, a bare 0.05 may be in either unit.
        bare_rows = np.flatnonzero(np.nan_to_num(self.values[col]) if "%" in (unit or "") else [])
        self.values[col, rows] = np.where(is_censored, np.nan, values)
        lower, upper = np.where(is_above, values, -np.inf), np.where(is_below, values, np.inf)
        n_flagged = int((is_flagged & ~is_stray).sum())
        return Marked(
            n_flagged,
            rows[is_censored],
            lower[is_censored],
            upper[is_censored],
            np.union1d(rows[is_stray & ~is_gap], bare_rows),
        )

    def _cause(self, position: int, rows: Indices, complaint: str = "is not a number") -> Cause:
        grid, name = self._grid, self._grid.option_name(position)
        words = pc.unique(as_ids(grid.columns[position].take(rows)))
        shown = words[:_MOST_QUOTED].to_pylist()
        message = f"The cell at {grid.cell_title(int(rows[0]), position)} {complaint}: {quoted(shown[0])}."
        if len(rows) > 1:
            others = f": {', '.join(map(quoted, shown[1:]))}" if shown[1:] else " like it"
            message += f" The column has {len(rows) - 1:,} more{others}."
        choices = [Choice.of("To pass the column through", "exclude", name)] if len(self._positions) > 1 else []
        if choices and len(pc.unique(grid.columns[position])) <= min(_MOST_LEVELS, grid.n_rows // 3):
            choices.append(Choice.of("If it is a category", "categories", name))
        if any(map(is_quantity, shown)) and complaint != _INFINITE:
            message += " That is another notation or unit than the rest have: check `decimal` and `thousands`."
        elif len(words) <= _MOST_QUOTED and not re.search(r"\d", "".join(shown).replace("#DIV/0!", "")):
            choices.insert(0, Choice.of("If that marks a gap", "missing", *(f"{name}:{word}" for word in shown)))
        return Cause(message=message, column=name, cells=shown, choices=choices)


def _as_floats(column: pa.ChunkedArray, title: str) -> Floats:
    try:
        # By way of text, a decimal becomes the double that is nearest to it.
        column = column.cast(pa.string()) if pa.types.is_decimal(column.type) else column
        return column.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowException:
        raise InvalidInput(f"The type of {title} is {column.type}, which is not a number.") from None
