"""The numbers to write into a table, by their place in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from rankfill.data.reading import Reading
from rankfill.formats.number_writing import as_text
from rankfill.kernels.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Fills:
    """Whole rows' worth, in reading order. Rows count the table's rows of data, and positions all of its columns."""

    rows: Indices
    positions: Indices
    values: Floats
    words: dict[int, Word] = field(default_factory=dict)
    """By their index in these arrays: the fills that are text."""

    def with_words(self, rows: Indices, positions: Indices, words: list[str]) -> Fills:
        rows, positions = np.append(rows, self.rows), np.append(positions, self.positions)
        order = np.lexsort((positions, rows))
        placed = dict(zip(np.argsort(order)[: len(words)].tolist(), map(Word, words), strict=True))
        return Fills(rows[order], positions[order], np.append(np.zeros(len(words)), self.values)[order], placed)


class Word(str):
    """A fill that is text, and may need quoting."""


def by_row(blocks: Iterable[Fills], reading: Reading) -> Iterator[tuple[int, list[int], list[str]]]:
    """Each row's fills as text, written as their columns write numbers."""
    units = {position: column.unit for position, column in enumerate(reading.columns) if column.unit}
    for fills in blocks:
        rows, positions = fills.rows.tolist(), fills.positions.tolist()
        texts = as_text(fills.values, reading.decimal if reading.delimiter else ".")
        for index in np.flatnonzero(np.isin(fills.positions, list(units))).tolist():
            texts[index] = Word(with_unit(texts[index].replace(".", reading.decimal), units[positions[index]]))
        for index, word in fills.words.items():
            texts[index] = word
        for start, stop in pairwise([*np.flatnonzero(np.diff(fills.rows, prepend=-1)).tolist(), len(rows)]):
            yield rows[start], positions[start:stop], texts[start:stop]


def with_unit(number: str, unit: str) -> str:
    return "-" * number.startswith("-") + unit.replace("#", number.removeprefix("-"))
