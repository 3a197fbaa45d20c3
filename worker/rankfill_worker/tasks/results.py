"""A job's `result` is rendered once, by the worker, and sent as it is stored."""

import numpy as np
import orjson
from pydantic import BaseModel

from rankfill_worker.jobs.record import Kind, Record
from rankfill_worker.store.arrays import ArrayStore

INLINE_CELLS = 250_000


def render(kind: Kind, report: BaseModel, **arrays: np.ndarray | None) -> np.ndarray:
    text = orjson.dumps({"kind": kind} | arrays | report.model_dump(), option=orjson.OPT_SERIALIZE_NUMPY)
    return np.frombuffer(text, dtype=np.uint8)


def rendered(store: ArrayStore, record: Record) -> bytes:
    return store.read(record.result_name)["json"].tobytes()
