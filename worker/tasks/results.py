"""What every kind of job offers: a `result`, which the worker renders once, and arrays to download."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import orjson
from pydantic import BaseModel

from worker.jobs.errors import NotFound
from worker.jobs.record import Record
from worker.jobs.store import ArrayStore

_CELLS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Streamed:
    """An array as blocks of rows, each computed when it is asked for."""

    shape: tuple[int, ...]
    blocks: Iterator[np.ndarray]

    @classmethod
    def of(cls, array: np.ndarray) -> "Streamed":
        height = max(1, _CELLS_AT_ONCE // max(1, math.prod(array.shape[1:])))
        return cls(array.shape, (array[start : start + height] for start in range(0, len(array), height)))

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def named(arrays: Mapping[str, Streamed], name: str) -> Streamed:
    if name not in arrays:
        raise NotFound(f"The job has no such array. It has {', '.join(arrays)}.")
    return arrays[name]


def render(report: BaseModel, **arrays: np.ndarray | None) -> np.ndarray:
    text = orjson.dumps(arrays | report.model_dump(), option=orjson.OPT_SERIALIZE_NUMPY)
    return np.frombuffer(text, dtype=np.uint8)


def rendered(store: ArrayStore, record: Record) -> bytes:
    return store.read(record.result_name)["json"].tobytes()
