"""Rows that the fit never saw."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from rankfill.data import intake
from rankfill.data.categories import Categories
from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.intake import UNLIMITED
from rankfill.formats.number_text import Notation
from rankfill.kernels.arrays import Floats, Indices
from rankfill.model.model import Model
from rankfill.queries.lookup import AskedLabels, known_indices_of
from rankfill.queries.new_times import Text, new_timeline

_MOST_NAMED = 20


def transform(
    model: Model,
    matrix: Floats,
    col_labels: AskedLabels = None,
    text: Text | None = None,
    times: Sequence[str | float] | None = None,
    groups: Sequence[str | int] | None = None,
    max_cells: float = math.inf,
) -> dict[str, Any]:
    """The `matrix` and the `text` with their gaps filled, and the `unseen` words of each category.

    The matrix's columns are those labelled, or else all of the model's.
    """
    cols, width, text = known_indices_of(model, "col", None, col_labels), model.shape[1], text or {}
    UNLIMITED.check_shape((len(matrix), matrix.shape[1] + len(text)) if matrix.ndim == 2 else matrix.shape)
    if len(np.unique(cols)) < len(cols):
        raise InvalidInput("col_labels names a column twice.")
    if matrix.shape[1] != len(cols):
        raise InvalidInput(f"matrix has {matrix.shape[1]} columns, but needs {len(cols)}.")
    if len(matrix) * width > max_cells:
        raise TooLarge(f"These rows have {len(matrix) * width:,} cells at full width; the limit is {max_cells:,}.")
    _check_text(model.dataset, text, len(matrix))
    full, source = np.full((len(matrix), width), np.nan), model.dataset.source
    notation = Notation(".", None, tuple(source.options.missing if source else ()))
    full[:, cols] = notation.without_codes(matrix)
    if source and source.reading.layout == "wide" and any(":" in own for own in notation.own_gaps):
        for col, position in enumerate(source.reading.positions("number")):
            full[:, col] = Notation(".", None, tuple(source.reading.columns[position].missing)).without_codes(
                full[:, col]
            )
    sent = _coded(model.dataset.categories, text, len(matrix))
    observed = intake.from_dense(full, UNLIMITED, allow_empty=True).whole()
    timeline = new_timeline(model.dataset, full, text, times, groups)
    numbers, codes = model.fold_in(Dataset(observed, categories=sent, timeline=timeline))
    answer: dict[str, Any] = {"matrix": numbers.take(cols, axis=1), "text": dict(text), "unseen": {}}
    for at, name in enumerate(sent.titles if sent else ()):
        if sent and codes is not None and name in text:
            answer["text"][name], unseen = _filled(text[name], sent, at, codes[:, at], notation)
            answer["unseen"] |= {name: unseen} if unseen else {}
    return answer


def _check_text(dataset: Dataset, text: Text, n_rows: int) -> None:
    for name, cells in text.items():
        if name not in dataset.text_names:
            raise InvalidInput(f"text: the fit uses no column {name[:60]}. It uses {dataset.text_names[:_MOST_NAMED]}.")
        if len(cells) != n_rows:
            raise InvalidInput(f"text: {name} has {len(cells)} cells, but matrix has {n_rows} rows.")


def _coded(known: Categories | None, text: Text, n_rows: int) -> Categories | None:
    if known is None:
        return None
    columns = (pa.array(text.get(name, [None] * n_rows), pa.string()) for name in known.titles)
    return replace(known, codes=np.column_stack([known.coded(at, cells) for at, cells in enumerate(columns)]))


def _filled(
    cells: Sequence[str | None], sent: Categories, column: int, codes: Indices, notation: Notation
) -> tuple[list[str | None], list[str]]:
    """A word that the fit never saw tells nothing, as a gap does, but comes back as sent."""
    filled, unseen = list(cells), set()
    gaps = np.flatnonzero((sent.codes[:, column] < 0) & (codes >= 0))
    for row, word in zip(gaps.tolist(), sent.words.at(codes[gaps]), strict=True):
        if (cell := (cells[row] or "").strip()).lower() in notation.gaps_among_words:
            filled[row] = word
        else:
            unseen.add(cell)
    return filled, sorted(unseen)[:_MOST_NAMED]
