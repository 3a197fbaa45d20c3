"""Datasets and models as bundles. The service stores the two apart; a model's file holds both."""

from typing import Any

from rankfill.data.categories import Categories
from rankfill.data.dataset import Dataset, Trusted
from rankfill.data.entries import Observed
from rankfill.data.kept import Kept
from rankfill.data.labels import Labels
from rankfill.data.reading import ReadOptions, Source
from rankfill.data.timeline import Timeline
from rankfill.formats.bundles import as_tree, rebuild
from rankfill.model.migration import model_of_format_1
from rankfill.model.model import Model

Bundle = dict[str, Any]
_PLAIN = "stated_types", "strengths", "row_features", "col_features", "has_values"


def dataset_bundle(dataset: Dataset) -> Bundle:
    # In memory, or mapped: the entries of a bucket's bundle are only references.
    observed = dataset.observed.row_block(0, dataset.observed.shape[0], dtype=None)
    bundle: Bundle = {"observed": observed, "labels": dataset.labels.indexed(), "categories": dataset.categories}
    bundle |= {name: getattr(dataset, name) for name in ("timeline", "kept", *_PLAIN)}
    bundle |= {} if dataset.weights is None else {"weights": dataset.weights}
    if source := dataset.source:
        bundle["content"] = source.content
        bundle |= {"options": source.options.model_dump(), "reading": source.reading.model_dump()}
    return bundle


def dataset_from(bundle: Bundle, with_source: bool = False) -> Dataset:
    """The source is only for writing the file back, and may have to be fetched."""
    source = None
    if with_source and "content" in bundle:
        source = Source(bundle["content"][:].data, ReadOptions(**bundle["options"]), bundle["reading"])
    timeline = rebuild(Timeline, bundle["timeline"]) if bundle.get("timeline") else None
    categories = rebuild(Categories, bundle["categories"]) if bundle["categories"] else None
    return Dataset(
        rebuild(Observed, bundle["observed"]),
        rebuild(Labels, bundle["labels"]),
        source,
        categories,
        weights=rebuild(Observed, bundle["weights"]) if "weights" in bundle else None,
        timeline=timeline,
        kept=rebuild(Kept, bundle["kept"]) if bundle.get("kept") else None,
        **{name: bundle[name] for name in _PLAIN if name in bundle},
    )


def model_bundle(model: Model, result: bytes) -> Bundle:
    """The model without its dataset, and the job's `result` as JSON."""
    return {"model": as_tree(model, omit=("dataset", "trusted")), "json": result}


def model_from(bundle: Bundle, dataset: Dataset) -> Model:
    tree = model_of_format_1(bundle["model"]) if bundle["format"] == 1 else bundle["model"]
    return rebuild(Model, tree, dataset=dataset, trusted=Trusted(dataset.observed, tree["diagnostics"]["suspects"]))
