"""The columns that a row is likely to take up and to like."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import scipy

from rankfill.data import intake
from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.kernels.arrays import Flags, Floats, Indices, ranges, starts_of
from rankfill.kernels.blas import one_blas_thread
from rankfill.kernels.threads import in_order
from rankfill.model.model import Model
from rankfill.predictors.ranker import Ranker, as_pattern
from rankfill.queries.lookup import AskedIndices, AskedLabels, check_count, indices_of, listed_row

Columns = Sequence[int | str]
"""Each by its index or its label."""

# The score is multiplied by the chance of a good value to this power, for so many candidates a place and a few more.
_LIKING, _CANDIDATES_A_PLACE, _MORE_CANDIDATES = 0.4, 3, 30
_SCORES_AT_ONCE = 8_000_000


def recommend(
    model: Model,
    n: int,
    rows: AskedIndices = None,
    row_labels: AskedLabels = None,
    history: Columns | Mapping[str, float] | None = None,
    only: Columns | None = None,
    exclude: Columns | None = None,
) -> dict[str, Any]:
    """As `top` answers. A row with no history, or an unknown label, gets what is `popular`.

    Labels of columns that the fit never saw are passed over, and listed as `unknown`.
    """
    check_count(n)
    if history is not None and (rows is not None or row_labels is not None):
        raise InvalidInput("Give either history or rows.")
    unknown: list[str] = []
    allowed = np.full(model.shape[1], only is None)
    for name, own, is_in in ("only", only, True), ("exclude", exclude, False):
        cols = _columns(model, name, own or [], unknown)
        allowed[cols[cols >= 0]] = is_in
    labels = model.dataset.labels
    names: Sequence[str | None] | None = None
    if history is not None:
        entries = _new_row(model, history, unknown)
        rows, counts, lists = np.array([-1]), entries.counts, _for_new_row(model, entries, n, allowed)
    else:
        rows = (
            np.arange(model.shape[0])
            if rows is None and row_labels is None
            else indices_of(model, "row", rows, row_labels)
        )
        names, starts = row_labels or (labels.rows.at(rows) if labels.rows else None), model.observed.starts
        counts, lists = (starts[rows + 1] - starts[rows]) * (rows >= 0), recommended(model, rows, n, allowed)
    found = [
        listed_row(model, row, name, cols, values) | {"popular": not count}
        for row, name, count, (cols, values) in zip(
            rows.tolist(), names or [None] * len(rows), counts.tolist(), lists, strict=True
        )
    ]
    return {"rows": found, "unknown": unknown}


def recommended(
    model: Model, rows: Indices, count: int, allowed: Flags | None = None
) -> Iterator[tuple[Indices, Floats]]:
    """For each row, up to `count` columns and their scores, the best first. The row -1 has no history."""
    ranker, height = ranker_of(model), _SCORES_AT_ONCE // model.shape[1] + 1

    def for_block(first: int) -> list[tuple[Indices, Floats]]:
        own = rows[first : first + height]

        def expected(cols: Indices) -> Floats:
            values = model.at(np.maximum(own, 0).repeat(cols.shape[1]), cols.ravel()).reshape(cols.shape)
            if (own < 0).any():
                values[own < 0] = model.predictor.average_row(cols[own < 0].ravel()).reshape(-1, cols.shape[1])
            return values

        return _ranked(model, ranker, histories_of(model.dataset, own), expected, count, allowed)

    return (each for block in in_order(for_block, list(range(0, len(rows), height))) for each in block)


def ranker_of(model: Model) -> Ranker:
    if model.ranker is None:
        raise InvalidInput("This fit has no ranking. Fit it with `recommend` set to true.")
    return model.ranker


def histories_of(dataset: Dataset, rows: Indices) -> Observed:
    observed = dataset.observed
    firsts = observed.starts[rows]
    lasts = np.where(rows < 0, firsts, observed.starts[rows + 1])
    picked = ranges(firsts, lasts)
    own = Observed(
        (len(rows), observed.shape[1]), starts_of(lasts - firsts), observed.cols[picked], np.zeros(len(picked))
    )
    return as_pattern(own, None if dataset.strengths is None else dataset.strengths[picked])


@one_blas_thread()
def _ranked(
    model: Model,
    ranker: Ranker,
    histories: Observed,
    expected: Callable[[Indices], Floats],
    count: int,
    allowed: Flags | None,
) -> list[tuple[Indices, Floats]]:
    liking = model.liking
    cols, scores = ranker.best(histories, _CANDIDATES_A_PLACE * count + _MORE_CANDIDATES if liking else count, allowed)
    if liking:
        chances = scipy.special.ndtr((expected(np.maximum(cols, 0)) - liking.good) / liking.noise)
        scores = scores * np.where(scores > 0, chances**_LIKING, 1)
        order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
        cols, scores = np.take_along_axis(cols, order, axis=1), np.take_along_axis(scores, order, axis=1)
    return [
        (own[:size], values[:size])
        for own, values, size in zip(cols, scores.astype(float), (cols >= 0).sum(axis=1).tolist(), strict=True)
    ]


def _new_row(model: Model, history: Columns | Mapping[str, float], unknown: list[str]) -> Observed:
    """With NaN for values that are not given."""
    keys: Columns = list(history)
    if isinstance(history, Mapping) and model.dataset.labels.cols is None:
        keys = [int(key) if key.isdecimal() and len(key) < 10 else key for key in history]
    cols = _columns(model, "history", keys, unknown)
    values = np.array(list(history.values()), float) if isinstance(history, Mapping) else np.full(len(cols), np.nan)
    return Observed.from_cells((1, model.shape[1]), 0 * cols[cols >= 0], cols[cols >= 0], values[cols >= 0])


def _for_new_row(model: Model, entries: Observed, count: int, allowed: Flags) -> Iterator[tuple[Indices, Floats]]:
    def expected(cols: Indices) -> Floats:
        if len(entries) and not np.isnan(entries.values).any():
            return model.predictor.fold_in(Dataset(intake.checked(entries)))[0, cols]
        return model.predictor.average_row(cols[0])[None]

    return iter(_ranked(model, ranker_of(model), as_pattern(entries, None), expected, count, allowed))


def _columns(model: Model, name: str, asked: Columns, unknown: list[str]) -> Indices:
    """With -1 for a label that is not known, which is added to `unknown`."""
    is_label = np.array([isinstance(own, str) for own in asked], bool)
    cols, labels = np.zeros(len(asked), np.int64), [own for own in asked if isinstance(own, str)]
    cols[~is_label] = [min(max(own, -(2**62)), 2**62) for own in asked if not isinstance(own, str)]
    intake.check_indices(name, cols, model.shape[1])
    if labels:
        cols[is_label] = indices_of(model, "col", None, labels)
        unknown += [label for label, col in zip(labels, cols[is_label], strict=True) if col < 0]
    return cols
