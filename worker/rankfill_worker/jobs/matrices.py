"""Uploaded matrices. A job takes its own link to the entries, so it outlives the upload."""

from datetime import timedelta
from typing import Any

from rankfill_worker.jobs import keys
from rankfill_worker.jobs.database import Database
from rankfill_worker.jobs.record import Stored, now
from rankfill_worker.jobs.transaction import Transaction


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
        def write(writes: Transaction) -> None:
            self._database.put(writes, None, renewed)
            writes.zrem(keys.TRASH, *record.array_names)

        renewed = self._renewed(record)
        return self._database.insert(renewed, write, record.n_bytes)

    def get(self, owner: str, matrix_id: str) -> MatrixRecord:
        return self._database.get(MatrixRecord, owner, matrix_id)

    def mark_used(self, matrix_id: str) -> None:
        """Only a matrix that no job has used for the retention time expires."""

        def renew(writes: Transaction) -> None:
            if record := self._database.find(MatrixRecord, matrix_id, writes):
                self._database.put(writes, record, self._renewed(record))

        self._database.atomically(renew)

    def delete(self, matrix_id: str, only_if_expired: bool = False) -> None:
        def remove(writes: Transaction) -> None:
            record = self._database.find(MatrixRecord, matrix_id, writes)
            if record and (record.has_expired or not only_if_expired):
                self._database.drop(writes, record)

        self._database.atomically(remove)

    def _renewed(self, record: MatrixRecord) -> MatrixRecord:
        return record.changed(expires_at=now() + timedelta(seconds=self._database.settings.retention_seconds))
