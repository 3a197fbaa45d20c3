"""A finished completion on a server."""

import io
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from rankfill_client.jobs import finished, upload, upload_features
from rankfill_client.portable.fits import BaseFit
from rankfill_client.portable.requests import plain
from rankfill_client.transport import Transport

_CELLS_AT_ONCE = 1_000_000


class Fit(BaseFit):
    """A job that has succeeded. Each question is a call to the server."""

    def __init__(self, transport: Transport, job_id: str, result: dict[str, Any]) -> None:
        self._transport, self.job_id, self.result = transport, job_id, result

    def array(self, name: str = "matrix", **options: Any) -> np.ndarray:
        return np.load(self._get(f"arrays/{name}", **options))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model's file, which `rankfill.load` opens."""
        Path(path).write_bytes(self._get("model").getbuffer())

    def delete(self) -> None:
        self._transport.delete(f"/v1/jobs/{self.job_id}")

    def _updated(self, data: Any, reading: dict[str, Any], features: dict[str, Any]) -> Fit:
        with ExitStack() as uploads:
            fields = {"matrix_id": upload(self._transport, data, reading, uploads)["id"]}
            fields |= upload_features(self._transport, features, uploads)
            job = self._transport.call("POST", f"/v1/jobs/{self.job_id}/updates", wait=1, json=fields).json()
        job = finished(self._transport, job, None)
        return Fit(self._transport, job["id"], job["result"])

    def _table(self, name: str, **options: Any) -> Any:
        import pyarrow.parquet as pq

        return pq.ParquetFile(self._get(f"arrays/{name}", **options | {"format": "parquet"})).read()

    def _get(self, route: str, **options: Any) -> io.BytesIO:
        return io.BytesIO(self._transport.call("GET", f"/v1/jobs/{self.job_id}/{route}", params=plain(options)).content)

    def _ask(self, question: str, **request: Any) -> dict[str, Any]:
        """Many cells or rows go in several calls, to stay under the server's limits."""
        path = f"/v1/jobs/{self.job_id}/{question}"
        if not request:
            return self._transport.call("GET", path).json()
        if question == "recommend" and request.keys().isdisjoint({"rows", "row_labels", "history"}):
            request["rows"] = np.arange(self.result["n_rows"])
        long = {
            "recommend": ["rows", "row_labels"],
            "predict": ["rows", "cols", "row_labels", "col_labels"],
            "transform": ["matrix", "times", "groups"],
        }.get(question, [])
        long = [name for name in long if name in request]
        step = max(1, _CELLS_AT_ONCE // (self.result["n_cols"] if "matrix" in long else 2 + 3 * request.get("n", 0)))
        answer: dict[str, Any] = {}
        for start in range(0, max([1, *(len(request[name]) for name in long)]), step):
            part = request | {name: request[name][start : start + step] for name in long}
            if "matrix" in part:
                part["matrix"] = np.where(np.isnan(part["matrix"]), None, part["matrix"])
                part["text"] = {name: cells[start : start + step] for name, cells in request.get("text", {}).items()}
            for name, values in self._transport.call("POST", path, json=plain(part)).json().items():
                answer[name] = _joined(answer.get(name), values)
        return answer


def _joined(earlier: Any, later: Any) -> Any:
    """Two parts of one answer: lists, or dictionaries of lists."""
    if not (earlier and later):
        return earlier or later
    if isinstance(later, dict):
        return {key: _joined(earlier.get(key), later.get(key)) for key in earlier | later}
    return earlier + later
