"""A running job's journal, in the array store."""

import hashlib
import json
import logging
import sys
import time
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import rankfill
from rankfill.data.errors import InvalidInput
from rankfill_worker.errors import Damaged, Outage
from rankfill_worker.jobs.record import Record
from rankfill_worker.logs import log
from rankfill_worker.store.arrays import ArrayStore

# Saving takes at most about this share of a job's time.
_MOST_SHARE = 0.05


class StoredCheckpoints:
    """They only save time, so one that cannot be written or read is passed over, and so is one from other code."""

    def __init__(self, store: ArrayStore, record: Record, interval: float) -> None:
        self._store, self._record, self._interval = store, record, interval
        self._due_at = time.monotonic() + interval

    def load(self) -> Any:
        try:
            self._store.verify(self._record.checkpoint_name)
            bundle = self._store.read(self._record.checkpoint_name)
        except FileNotFoundError, Damaged, InvalidInput:  # The last is for a newer format.
            return None
        if bundle["code"] != code_digest():
            return None
        log("job resumed", job_id=self._record.id)
        arrays = {key: array.copy() for key, array in bundle["arrays"].items()}  # Solvers change some in place.
        return json.loads(bundle["state"], object_hook=lambda item: _revived(item, arrays))

    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    def save(self, state: Any) -> None:
        started, arrays = time.monotonic(), dict[str, np.ndarray]()
        # The standard library's JSON, which has infinities and long integers.
        bundle = {"code": code_digest(), "state": json.dumps(_plain(state, arrays)), "arrays": arrays}
        try:
            self._store.write(self._record.checkpoint_name, bundle)
        except OSError, Outage:
            log("no checkpoint could be stored", logging.WARNING, job_id=self._record.id)
        self._due_at = time.monotonic() + max(self._interval, (time.monotonic() - started) / _MOST_SHARE)


@cache
def code_digest() -> str:
    """A checkpoint holds the solvers' own variables, which any change to them may outdate."""
    sources = sorted(Path(rankfill.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _plain(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Whatever JSON has no word for becomes an object with one key, which says what it was."""
    match value:
        case Enum():
            return {"member": [*_name_of(type(value)), value.value]}
        case np.generic():
            return value.item()
        case None | int() | float() | str():
            return value
        case list():
            return [_plain(item, arrays) for item in value]
        case tuple():
            return {"tuple": _plain(list(value), arrays)}
        case dict():
            return {"dict": [[key, _plain(item, arrays)] for key, item in value.items()]}
        case np.ndarray():
            arrays[str(id(value))] = value
            return {"array": str(id(value))}
        case np.random.Generator():
            return {"random": _plain(value.bit_generator.state, arrays)}
    return {"object": [*_name_of(type(value)), _plain(vars(value), arrays)]}


def _revived(item: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    match item:
        case {"member": [module, name, value]}:
            return _class(module, name)(value)
        case {"tuple": items}:
            return tuple(items)
        case {"dict": pairs}:
            return dict(pairs)
        case {"array": key}:
            return arrays[key]
        case {"random": state}:
            random = np.random.default_rng()
            random.bit_generator.state = state
            return random
    module, name, attributes = item["object"]
    revived = object.__new__(_class(module, name))
    vars(revived).update(attributes)
    return revived


def _name_of(cls: type) -> tuple[str, str]:
    return cls.__module__, cls.__name__


def _class(module: str, name: str) -> Any:
    """Only the library's own, so that a file in the store can run nothing."""
    cls = getattr(sys.modules[module], name)
    if not (isinstance(cls, type) and cls.__module__.startswith("rankfill.")):
        raise TypeError(f"a checkpoint names {module}.{name}")
    return cls
