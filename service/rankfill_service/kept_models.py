"""The models that were last asked about. A model prepares for some questions when it first gets one."""

import gc
import threading

from rankfill.model.model import Model
from rankfill_service.effort import expect
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.database import Database
from rankfill_worker.jobs.record import Record
from rankfill_worker.tasks.completion import load_model

_MOST_KEPT = 8
# A job that needs so many times the memory that it stores has a huge shape, whose arrays unpack on loading.
_PACKED_FROM, _BYTES_A_CELL = 100, 2000


class KeptModels:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._models: dict[tuple[str, bool], Model] = {}

    def get(self, record: Record, with_source: bool = True) -> Model:
        key = record.id, with_source
        with self._lock:
            model = self._models.pop(key, None)
        if model is None:
            expect_loading(record)
            self.forget_deleted()
            model = load_model(self._database.store, record, with_source)
        with self._lock:
            self._models = dict([*self._models.items(), (key, model)][-_MOST_KEPT:])
        return model

    def forget_deleted(self) -> None:
        """A file that is mapped keeps its room on the disk."""
        with self._lock:
            ids = [job_id for job_id, _ in self._models]
        found = self._database.redis.mget(list(map(keys.record, ids))) if ids else []
        if gone := {job_id for job_id, stored in zip(ids, found, strict=True) if stored is None}:
            with self._lock:
                self._models = {key: model for key, model in self._models.items() if key[0] not in gone}
            gc.collect()


def expect_loading(record: Record) -> None:
    if record.memory > _PACKED_FROM * record.n_bytes:
        expect(record.memory / _BYTES_A_CELL)
