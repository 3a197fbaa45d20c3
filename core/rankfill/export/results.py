"""A job's `result`, as JSON. It is rendered once, and stored and sent as it is."""

import numpy as np
import orjson
from pydantic import BaseModel

from rankfill.model.model import Model, View
from rankfill.model.report import Report

INLINE_CELLS = 250_000


def render(kind: str, report: BaseModel, **arrays: np.ndarray | None) -> bytes:
    return orjson.dumps({"kind": kind} | arrays | report.model_dump(), option=orjson.OPT_SERIALIZE_NUMPY)


def render_completion(model: Model, report: Report) -> bytes:
    is_small = model.shape[0] * model.shape[1] <= INLINE_CELLS
    wanted: dict[View, bool] = {"matrix": True, "lower": model.has_interval, "upper": model.has_interval}
    return render(
        "completion", report, **{view: model.dense(view) if is_small and own else None for view, own in wanted.items()}
    )
