"""A dataset with new and changed entries."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits
from rankfill.data.labels import Labels, Names
from rankfill.data.timeline import Timeline
from rankfill.formats.times import timeline_of
from rankfill.kernels.arrays import Floats, Indices, starts_of


def merged(old: Dataset, new: Dataset, limits: SizeLimits) -> Dataset:
    """Matched by label where both have labels, else by position. A new value replaces the old, and events add up."""
    if old.weights is not None:
        raise InvalidInput("A fit with weights takes no updates, since the new entries have none.")
    if old.categories or (old.timeline and old.timeline.axis == 0 and not old.is_long):
        raise InvalidInput("A table with categories or times takes no updates. Use `transform`, or fit it again whole.")
    if old.is_long and new.stated_types is not None:
        raise InvalidInput("The job's file is long, but the update was read as a wide table. Set its `layout` to long.")
    (rows, row_names), (cols, col_names) = (
        _places(getattr(old.labels, side), getattr(new.labels, side), own, theirs, side)
        for side, own, theirs in zip(("rows", "cols"), old.observed.shape, new.observed.shape, strict=True)
    )
    shape = max(old.observed.shape[0], int(rows.max()) + 1), max(old.observed.shape[1], int(cols.max()) + 1)
    limits.check_shape(shape)
    limits.check_entries(len(old.observed) + len(new.observed))
    dataset, sent = old.extended(Labels(row_names, col_names), shape), new.observed.whole()
    order = np.lexsort((cols[sent.cols], rows[sent.rows]))
    rows, cols, known = rows[sent.rows][order], cols[sent.cols][order], dataset.observed
    if not new.has_values:
        if not old.is_implicit:
            raise InvalidInput("The job's entries have values, but the update's have none.")
        sent = sent.with_values(np.full(len(sent), known.values[0]))
    places = known.positions(rows, cols)
    is_new, before = places < 0, known.first_from(rows, cols)[places < 0]

    def joined(own: Floats, theirs: Floats, adds: bool) -> Floats:
        own = own.astype(np.result_type(own, np.float32 if (theirs.astype(np.float32) == theirs).all() else float))
        own[places[~is_new]] = theirs[~is_new] + adds * own[places[~is_new]]
        return np.insert(own, before, theirs[is_new])

    starts = known.starts + starts_of(np.bincount(rows[is_new], minlength=shape[0]))
    observed = Observed(
        shape, starts, np.insert(known.cols, before, cols[is_new]), joined(known.values, sent.values[order], False)
    )
    dataset = replace(dataset, observed=observed, source=None, kept=None, strengths=None, timeline=_timeline(dataset))
    if not dataset.is_implicit:
        return dataset
    own, theirs = (
        np.ones(len(each.observed), np.float32) if each.strengths is None else each.strengths for each in (old, new)
    )
    return replace(dataset, strengths=joined(own, theirs[order], True))


def _places(own: Names | None, theirs: Names | None, size: int, count: int, side: str) -> tuple[Indices, Names | None]:
    """Where each of the update's rows or columns goes, and the labels of all."""
    if own and theirs:
        places = own.find(theirs.array)
        added = theirs.array.filter(places < 0)
        places[places < 0] = size + np.arange(len(added))
        return places, Names.of(pa.concat_arrays([own.array, added])) if len(added) else own
    if own and count > size:
        raise InvalidInput(f"The job's {side} have labels, so new ones need labels too. Send the update as a file.")
    if theirs:
        raise InvalidInput(f"The update's {side} have labels, but the job's have none. Send it by position.")
    return np.arange(count), own


def _timeline(dataset: Dataset) -> Timeline | None:
    """One that was read from the labels is read again."""
    old = dataset.timeline
    names = old and (dataset.labels.cols if old.axis else dataset.labels.rows)
    if not (old and names and old.sources):
        return old
    found = timeline_of({old.source_names[0]: pa.chunked_array([names.array])}, old.date_order, old)
    return replace(old, times=found.times) if found else old
