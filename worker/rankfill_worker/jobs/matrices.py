"""Uploaded matrices. A job takes its own link to the entries, so it outlives the upload."""

from datetime import timedelta
from typing import Any

from redis.client import Pipeline

from rankfill_worker.jobs import keys
from rankfill_worker.jobs.database import Database
from rankfill_worker.jobs.record import Stored, now


class MatrixRecord(Stored):
    noun = "matrix"

    description: dict[str, Any]

    @property
    def array_names(self) -> list[str]:
        return [self.id]


class Matrices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, record: MatrixRecord) -> MatrixRecord:
        def write(pipe: Pipeline) -> None:
            self._database.put(pipe, renewed)
            pipe.zrem(keys.TRASH, *record.array_names)

        renewed = self._renewed(record)
        return self._database.insert(renewed, write)

    def get(self, owner: str, matrix_id: str) -> MatrixRecord:
        return self._database.get(MatrixRecord, owner, matrix_id)

    def mark_used(self, matrix_id: str) -> None:
        """Only a matrix that no job has used for the retention time expires."""

        def renew(pipe: Pipeline) -> None:
            if record := self._database.find(MatrixRecord, matrix_id, pipe):
                pipe.multi()
                self._database.put(pipe, self._renewed(record))

        self._database.atomically([keys.record(matrix_id)], renew)

    def delete(self, matrix_id: str, only_if_expired: bool = False) -> None:
        def remove(pipe: Pipeline) -> None:
            record = self._database.find(MatrixRecord, matrix_id, pipe)
            if record and (record.has_expired or not only_if_expired):
                pipe.multi()
                self._database.drop(pipe, record)

        self._database.atomically([keys.record(matrix_id)], remove)

    def _renewed(self, record: MatrixRecord) -> MatrixRecord:
        return record.changed(expires_at=now() + timedelta(seconds=self._database.settings.retention_seconds))
