"""Complete a matrix, or keep its model for later questions."""

import io
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rankfill_client.matrices import as_array, as_file, is_frame, numeric_positions, with_fills
from rankfill_client.transport import RankfillError, Transport

Progress = Callable[[dict[str, Any]], None]

_CELLS_AT_ONCE = 1_000_000


class RankfillWarning(UserWarning):
    """The service has a reason to doubt a result."""


class Client:
    def __init__(self, url: str | None = None, api_key: str | None = None, retry_seconds: float = 30) -> None:
        """By default, RANKFILL_URL or else a local `rankfill serve`, and RANKFILL_API_KEY."""
        url = url or os.environ.get("RANKFILL_URL", "http://127.0.0.1:8000")
        self._transport = Transport(url, api_key or os.environ.get("RANKFILL_API_KEY"), retry_seconds)

    def complete(
        self, data: Any, *, exclude: Sequence[Any] = (), progress: Progress | None = None, **request: Any
    ) -> Any:
        """The data with its gaps filled: a DataFrame for a DataFrame, and otherwise an array.

        Gaps are NaN, None, masked cells, or the cells that a sparse matrix does not store. A frame's columns that are
        not numbers, or are in `exclude`, pass through. `request` is as in the API, such as `solver="enm"`.
        """
        positions = numeric_positions(data, tuple(exclude)) if is_frame(data) else None
        fit = self.fit(data if positions is None else data.iloc[:, positions], progress=progress, **request)
        try:
            filled = fit.array("matrix")
        finally:
            fit.delete()
        if positions is not None:
            return with_fills(data, positions, filled)
        return filled.astype(np.float32) if getattr(data, "dtype", None) == np.float32 else filled

    def fit(self, data: Any, *, progress: Progress | None = None, **request: Any) -> "Fit":
        """The model stays on the server until it expires or is deleted. `progress` hears about once a second."""
        if isinstance(request.get("solver"), str):
            request["solver"] = {"name": request["solver"]}
        format_name, content = as_file(data)
        matrix_id = self._transport.call(
            "POST", "/v1/matrices", params={"format": format_name}, content=content
        ).json()["id"]
        try:
            job = self._transport.call(
                "POST", "/v1/completions", wait=1, json={"matrix_id": matrix_id, **request}
            ).json()
        finally:
            _delete(self._transport, f"/v1/matrices/{matrix_id}")
        job = self._finished(job, progress)
        for warning in job["result"]["warnings"]:
            warnings.warn(f"{warning['code']}: {warning['message']}", RankfillWarning, stacklevel=2)
        return Fit(self._transport, job["id"], job["result"])

    def load(self, job_id: str) -> "Fit":
        job = self._finished(self._transport.call("GET", f"/v1/jobs/{job_id}").json(), None)
        return Fit(self._transport, job_id, job["result"])

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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


@dataclass(frozen=True)
class Fit:
    """A finished completion. `result` has its rank, validation, warnings and history."""

    _transport: Transport
    job_id: str
    result: dict[str, Any]

    def array(self, name: str, **options: Any) -> np.ndarray:
        """Such as `matrix`, `lower`, `u`, or `draw` with an `index`."""
        reply = self._transport.call("GET", f"/v1/jobs/{self.job_id}/arrays/{name}", params=options)
        return np.load(io.BytesIO(reply.content))

    def predict(self, rows: Any, cols: Any) -> np.ndarray:
        cells = np.column_stack([rows, cols])
        return np.concatenate(
            [
                self._ask("predict", rows=part[:, 0].tolist(), cols=part[:, 1].tolist())["values"]
                for part in _parts(cells)
            ]
        )

    def transform(self, rows: Any) -> np.ndarray:
        """New rows with their gaps filled, with no refit."""
        parts = (np.where(np.isnan(part), None, part).tolist() for part in _parts(as_array(rows)))  # type: ignore[call-overload]
        return np.concatenate([self._ask("transform", matrix=part)["matrix"] for part in parts])

    def top(self, n: int, rows: Any = None) -> list[dict[str, Any]]:
        return self._ask("top", n=n, rows=None if rows is None else np.asarray(rows).tolist())["rows"]

    def delete(self) -> None:
        _delete(self._transport, f"/v1/jobs/{self.job_id}")

    def _ask(self, question: str, **request: Any) -> dict[str, Any]:
        return self._transport.call("POST", f"/v1/jobs/{self.job_id}/{question}", json=request).json()


def _parts(array: np.ndarray) -> list[np.ndarray]:
    return np.array_split(array, min(len(array), array.size // _CELLS_AT_ONCE) + 1)


def _delete(transport: Transport, path: str) -> None:
    """What cannot be deleted now expires by itself."""
    with suppress(RankfillError):
        transport.call("DELETE", path)
