"""The times and the entities of new rows, read as the fit's own were."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.categories import Categories
from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput
from rankfill.data.timeline import Timeline
from rankfill.formats.grid import as_ids
from rankfill.formats.times import check_lengths, stated_times, timeline_of
from rankfill.kernels.arrays import Floats

Text = Mapping[str, Sequence[str | None]]
"""Columns that are not numbers, by name."""


def new_timeline(
    dataset: Dataset,
    matrix: Floats,
    text: Text,
    times: Sequence[str | float] | None,
    groups: Sequence[str | int] | None,
) -> Timeline | None:
    """None where the rows say neither. A time or a key that is a column of numbers may be in the full `matrix`."""
    own, m = dataset.timeline, len(matrix)
    check_lengths(times, groups, m)
    if own is None or own.axis:
        if times is not None or groups is not None:
            raise InvalidInput("times and groups: the fit's own rows have neither.")
        return None
    names = dataset.labels.cols.at(own.key_cols) if dataset.labels.cols else []
    numbers = {name: matrix[:, col] for name, col in zip(names, own.key_cols, strict=False)}
    columns = {name: pa.chunked_array([pa.array(cells, from_pandas=True)]) for name, cells in numbers.items()}
    columns |= {name: pa.chunked_array([pa.array(cells, pa.string())]) for name, cells in text.items()}
    found = None if times is None else stated_times(times, own)
    if found is None and own.sources and set(own.source_names) <= set(columns):
        found = timeline_of({name: columns[name] for name in own.source_names}, own.date_order, own)
        _check_read(found, own, columns[own.source_names[0]])
    if own.groups is None:
        return found
    keys = [columns.get(name) for name in own.group_names]
    if groups is not None and own.groups.codes.shape[1] == 1:
        keys = [pa.chunked_array([list(map(str, groups))])]
    if not keys or any(key is None for key in keys):
        return None
    return replace(found or Timeline(np.full(m, np.nan)), groups=_coded(own.groups, keys))


def _check_read(found: Timeline | None, own: Timeline, cells: pa.ChunkedArray) -> None:
    is_unread = np.isnan(found.times) | (found.is_dated != own.is_dated) if found else np.ones(len(cells), bool)
    if unread := [cell for cell in as_ids(cells).filter(is_unread).to_pylist() if cell]:
        raise InvalidInput(f"In {own.source_names[0]}, {unread[0][:60]} is not a time like those of the fit.")


def _coded(known: Categories, keys: list[pa.ChunkedArray]) -> Categories:
    """A key that the fit never saw gets a code beyond all others."""
    codes = []
    for at, cells in enumerate(map(as_ids, keys)):
        own = pc.index_in(cells, known.levels(at).cast(pa.string())).fill_null(-1).to_numpy()
        new = known.starts[-1] + cells.dictionary_encode().indices.to_numpy()
        codes.append(np.where(pc.equal(cells, ""), -1, np.where(own < 0, new, own + known.starts[at])))
    return replace(known, codes=np.column_stack(codes))
