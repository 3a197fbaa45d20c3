"""Complete a matrix on a server, or keep its model there for later questions."""

import io
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from rankfill_client.fit import Fit
from rankfill_client.portable.fits import Progress
from rankfill_client.portable.frames import apply_mask, as_array, as_parquet, is_sparse, is_table
from rankfill_client.portable.requests import Request, format_of
from rankfill_client.transport import RankfillError, Transport


class Client:
    def __init__(self, url: str | None = None, api_key: str | None = None, retry_seconds: float = 30) -> None:
        """By default, RANKFILL_URL or else a local `rankfill serve`, and RANKFILL_API_KEY."""
        url = url or os.environ.get("RANKFILL_URL", "http://127.0.0.1:8000")
        self._transport = Transport(url, api_key or os.environ.get("RANKFILL_API_KEY"), retry_seconds)

    def complete(self, data: Any, *, progress: Progress | None = None, **request: Any) -> Any:
        """The data with its gaps filled: a DataFrame for a DataFrame, and otherwise an array. See `fit`."""
        parts = Request.of(data, request)
        fit = self._fit(data, parts, progress)
        try:
            return fit._completed(data, **parts.writing)
        finally:
            fit.delete()

    def fit(self, data: Any, *, progress: Progress | None = None, **request: Any) -> Fit:
        """Fit a model to an array, a masked array, a sparse matrix, a DataFrame, an Arrow table, or the file at a path.

        `request` is a completion's fields, such as `solver="enm"`, and a file's reading options. `progress` hears about
        once a second. The model stays on the server until it expires or is deleted.
        """
        return self._fit(data, Request.of(data, request), progress)

    def load(self, job_id: str) -> Fit:
        job = self._finished(self._transport.call("GET", f"/v1/jobs/{job_id}").json(), None)
        return Fit(self._transport, job_id, job["result"])

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _fit(self, data: Any, request: Request, progress: Progress | None) -> Fit:
        mask, weights, earlier = (request.fields.pop(name, None) for name in ("mask", "weights", "start_from"))
        with ExitStack() as uploads:
            data = data if mask is None else apply_mask(as_array(data), mask)
            stored = self._upload(data, request.reading, uploads)
            columns = stored["reading"] and stored["reading"]["columns"]
            fields = request.with_column_indices([own["name"] for own in columns or () if own["role"] == "number"])
            fields |= {"matrix_id": stored["id"], "start_from": getattr(earlier, "job_id", earlier)}
            if weights is not None:
                fields["weights"] = (
                    weights if isinstance(weights, dict) else {"matrix_id": self._upload(weights, {}, uploads)["id"]}
                )
            job = self._transport.call("POST", "/v1/completions", wait=1, json=fields).json()
        job = self._finished(job, progress)
        fit = Fit(self._transport, job["id"], job["result"])
        fit._warn()
        return fit

    def _upload(self, data: Any, reading: dict[str, Any], uploads: ExitStack) -> dict[str, Any]:
        format_name, content = _as_file(data, reading.get("format"))
        options = reading | {"format": format_name}
        stored = self._transport.call("POST", "/v1/matrices", params=options, content=content).json()
        uploads.callback(self._transport.delete, f"/v1/matrices/{stored['id']}")
        return stored

    def _finished(self, job: dict[str, Any], progress: Progress | None) -> dict[str, Any]:
        path = f"/v1/jobs/{job['id']}"
        try:
            while True:
                if progress and job["progress"]:
                    progress(job["progress"])
                if job["status"] not in ("queued", "running"):
                    break
                job = self._transport.call("GET", path, wait=1 if progress else 30).json()
        except KeyboardInterrupt:
            with suppress(RankfillError):
                self._transport.call("POST", f"{path}/cancel")
            raise
        if job["status"] != "succeeded":
            error = job["error"] or {"message": "The job was canceled.", "code": "canceled"}
            raise RankfillError(error["message"], error["code"])
        return job


def _as_file(data: Any, format_name: str | None) -> tuple[str, bytes]:
    if isinstance(data, str | os.PathLike):
        return format_name or format_of(Path(data)), Path(data).read_bytes()
    if is_table(data):
        return "parquet", as_parquet(data)
    file = io.BytesIO()
    if is_sparse(data):
        import scipy.sparse

        scipy.sparse.save_npz(file, data.tocoo() if data.format in ("lil", "dok") else data, compressed=False)
        return "npz", file.getvalue()
    np.save(file, as_array(data))
    return "npy", file.getvalue()
