"""A table that describes a matrix's rows or columns, as numbers matched to those."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.intake import SizeLimits
from rankfill.data.labels import Names
from rankfill.formats.grid import as_ids, can_be_ids, names_each_row
from rankfill.formats.reader import grid_of
from rankfill.kernels.arrays import Floats

_MOST_TAGS, _FEWEST_WITH_A_TAG, _MOST_CELLS = 200, 3, 200_000_000


def with_features(dataset: Dataset, side: Literal["row", "col"], table: Dataset, limits: SizeLimits) -> Dataset:
    """Matched by label where both have labels, else by position. In a long file, a new label adds a row or column."""
    name, own, size = f"{side}_features", getattr(dataset.labels, f"{side}s"), dataset.observed.shape[side == "col"]
    if table.is_long:
        raise InvalidInput(f"{name} was read as a long file. Set its `layout` to wide.")
    columns = grid_of(table.source, limits).columns if table.source else []
    key = _key_of(table, columns, own) if own else None
    theirs = table.labels.rows if key is None else Names.of(as_ids(columns[key]))
    features = _encoded(table, columns, key, name)
    if own and theirs:
        if dataset.is_long and (is_new := own.find(theirs.array) < 0).any() and not is_new.all():
            own = Names.of(pa.concat_arrays([own.array, theirs.array.filter(is_new)]))
            dataset = dataset.extended(replace(dataset.labels, **{f"{side}s": own}))  # type: ignore[arg-type]
        if (places := theirs.find(own.array)).max() < 0:
            raise InvalidInput(
                f"{name}: none of its labels, such as {theirs.at(np.arange(1))[0][:60]}, is one of the matrix's, "
                f"such as {own.at(np.arange(1))[0][:60]}. Check its `row_id`."
            )
        features = np.where(places[:, None] < 0, np.float32(0), features[places])
    elif len(features) != size:
        raise InvalidInput(f"{name} has {len(features):,} rows and no labels to match, but needs {size:,}.")
    return replace(dataset, **{name: features})  # type: ignore[arg-type]


def _key_of(table: Dataset, columns: list[pa.ChunkedArray], labels: Names) -> int | None:
    """The column that names most of these labels, of those that could label rows: ids, text, and the first."""
    if table.source is None or table.source.options.row_id:
        return None
    reading, labels = table.source.reading, labels.indexed()
    candidates = [at for at in {0, *reading.positions("id"), *reading.positions("text")} if names_each_row(columns[at])]
    shares = {at: np.mean(labels.find(as_ids(columns[at])) >= 0) for at in sorted(candidates)}
    return max(shares, key=shares.__getitem__) if any(shares.values()) else None


def _encoded(table: Dataset, columns: list[pa.ChunkedArray], key: int | None, name: str) -> Floats:
    """A number's z-score, with 0 in a gap, and an indicator for each common word."""
    observed, categories = table.observed.whole(), table.categories
    words = (
        [_tags(categories.words.array.take(pa.array(own, mask=own < 0))) for own in categories.codes.T]
        if categories
        else []
    )
    if reading := table.source and table.source.reading:
        words += [_tags(as_ids(columns[at])) for at in reading.positions("text") if can_be_ids(columns[at])]
        if key in reading.positions("number"):
            observed = observed.without(np.flatnonzero(observed.cols == reading.positions("number").index(key)))
    if (cells := observed.shape[0] * (observed.shape[1] + sum(own.shape[1] for own in words))) > _MOST_CELLS:
        raise TooLarge(f"{name} has {cells:,} cells with its words spelled out; the limit is {_MOST_CELLS:,}.")
    centered = observed.values - observed.col_means()[observed.cols] if len(observed) else observed.values
    sizes = np.sqrt(observed.col_sums(centered**2) / np.maximum(observed.col_counts, 1)) + 1e-300
    # Far values are pulled in, as features are often amounts.
    numbers = observed.dense(2 * np.arcsinh(centered / sizes[observed.cols] / 2))
    features = np.hstack([numbers, *(2 * own.toarray() for own in words)], dtype=np.float32)
    features = features[:, np.ptp(features, axis=0) > 0]
    if not features.size:
        raise InvalidInput(f"{name} has no column of numbers or of common words that varies.")
    return features - features.mean(axis=0)


def _tags(cells: pa.Array) -> sp.csr_array:
    """A cell may list several, as in Action|Comedy."""
    lists = pc.split_pattern_regex(pc.utf8_lower(cells.fill_null("")), r"\s*[|;,]\s*")
    coded, rows = pc.list_flatten(lists).dictionary_encode(), pc.list_parent_indices(lists).to_numpy()
    codes = coded.indices.to_numpy()
    counts = np.bincount(codes) * (pc.utf8_length(coded.dictionary).to_numpy() > 0)
    kept = np.argsort(-counts, kind="stable")[:_MOST_TAGS]
    return sp.csr_array((np.ones(len(codes), np.float32), (rows, codes)))[:, kept[counts[kept] >= _FEWEST_WITH_A_TAG]]
