"""What a report says of the data's structure, and of each column."""

from typing import Any

import numpy as np

from rankfill.data.dataset import Dataset
from rankfill.evaluation.scores import Scores
from rankfill.model.report import CategoryValidation, ColumnStructure, Structure, Validation
from rankfill.pipelines.preparation import Prepared
from rankfill.preprocessing.types import Types

_MOST_DESCRIBED, _HARDLY_BETTER, _FEWEST_HELD_OUT = 1000, 0.95, 10
_SCALES: dict[float, Any] = {1: "linear", 0.5: "square_root", 0: "log"}


def described_structure(dataset: Dataset, prepared: Prepared, types: Types, uses_order: bool) -> Structure:
    ordering = prepared.ordering
    timeline = dataset.timeline if uses_order and ordering.is_by_time else None
    unnamed = "times" if timeline and not np.isnan(timeline.times).all() else None
    return Structure(
        symmetric=prepared.symmetry is not None,
        long=dataset.is_long,
        implicit=dataset.is_implicit,
        time=" + ".join(timeline.source_names) or unnamed if timeline else None,
        group=timeline.group_names or ["groups"] if timeline and timeline.groups else [],
        periods=ordering.periods.round(2).tolist() if uses_order else [],
        columns=_described_columns(dataset, types),
    )


def _described_columns(dataset: Dataset, types: Types) -> list[ColumnStructure]:
    """Where the rows have types of their own, the columns are just numbers."""
    cols, labels = np.arange(min(dataset.observed.shape[1], _MOST_DESCRIBED)), dataset.labels.cols
    types = Types.none() if types.scales.by_row and len(types.scales.powers) > 1 else types
    described = zip(
        cols.tolist(),
        labels.at(cols) if labels else [None] * len(cols),
        types.names(cols),
        types.scales.of(cols).powers.tolist(),
        strict=True,
    )
    words = dataset.categories.titles if dataset.categories else []
    return [
        *(
            ColumnStructure(column=col, name=name, type=kind, scale=_SCALES[power])
            for col, name, kind, power in described
        ),
        *(ColumnStructure(column=None, name=name, type="category", scale=None) for name in words),
    ]


def described_validation(
    dataset: Dataset, scores: Scores | None, categories: list[CategoryValidation], ranking: dict[str, Any]
) -> Validation | None:
    if scores is None:
        plain = {"rmse": 0.0, "baseline_rmse": 0.0, "unit": "data", "columns": None}
        return Validation(**plain | ranking) if ranking and dataset.is_implicit else None
    observed, words = dataset.observed, dataset.categories
    is_table = dataset.stated_types is not None and observed.shape[1] <= _MOST_DESCRIBED
    summary = scores.summary(dataset.labels.cols, is_table)
    hard = [
        own.name or str(own.column)
        for own in summary.columns or ()
        if own.rmse > _HARDLY_BETTER * own.baseline_rmse > 0
        and own.n_held_out >= _FEWEST_HELD_OUT
        and observed.col_counts[own.column] < observed.shape[0]
    ]
    hard += [
        own.name
        for own in categories
        if 1 - own.accuracy > _HARDLY_BETTER * (1 - own.baseline_accuracy)
        and words
        and words.codes[:, words.titles.index(own.name)].min() < 0
    ]
    return summary.model_copy(
        update={"categories": categories, "hard_to_predict": hard} | ranking | {"n_held_out": summary.n_held_out}
    )
