"""A matrix in the array store: its entries, and for a file also its labels and its bytes."""

from typing import Any

import numpy as np

from rankfill.data.dataset import Categories, Document
from rankfill.data.entries import Observed
from rankfill.data.labels import Labels
from rankfill.data.reading import Reading, ReadOptions, Source
from rankfill.formats.bundles import rebuild
from rankfill_worker.store.arrays import ArrayStore


def bundle_of(document: Document) -> dict[str, Any]:
    bundle: dict[str, Any] = {
        "observed": document.observed,
        "labels": document.labels.indexed(),
        "categories": document.categories,
    }
    if source := document.source:
        bundle["content"] = np.frombuffer(source.content, dtype=np.uint8)
        bundle |= {"options": source.options.model_dump(), "reading": source.reading.model_dump()}
    return bundle


def load_document(store: ArrayStore, name: str, lazy_entries: bool = False, with_source: bool = False) -> Document:
    """The source is only for writing the file back, and costs time for each column."""
    bundle, source = store.read(name, lazy_entries), None
    if with_source and "content" in bundle:
        source = Source(bundle["content"][:].data, ReadOptions(**bundle["options"]), Reading(**bundle["reading"]))
    categories = rebuild(Categories, bundle["categories"]) if bundle["categories"] else None
    return Document(rebuild(Observed, bundle["observed"]), rebuild(Labels, bundle["labels"]), source, categories)
