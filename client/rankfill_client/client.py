"""Complete a matrix on a server, or keep its model there for later questions."""

import os
from contextlib import ExitStack
from typing import Any, Self
from urllib.parse import quote

from rankfill_client.fit import Fit
from rankfill_client.jobs import finished, upload, upload_features
from rankfill_client.portable.fits import Progress
from rankfill_client.portable.frames import apply_mask, as_array
from rankfill_client.portable.requests import Request, check_is_for_fitting
from rankfill_client.transport import Transport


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
        check_is_for_fitting(request)
        return self._fit(data, Request.of(data, request), progress)

    def inspect(self, data: Any, **reading: Any) -> dict[str, Any]:
        """How `fit` would read the data, with no solving: its size, and each column's role, type and gaps."""
        request = Request.of(data, reading)
        with ExitStack() as uploads:
            stored = upload(self._transport, data, request.reading | request.fields, uploads)
        return {name: stored[name] for name in ("n_rows", "n_cols", "n_observed", "reading")}

    def load(self, job_id: str) -> Fit:
        """By a job's id, or by a model's name. Questions to the latter go to whichever job has the name then."""
        job = finished(self._transport, self._transport.call("GET", f"/v1/jobs/{job_id}").json(), None)
        return Fit(self._transport, job_id, job["result"])

    def name(self, name: str, fit: Fit | None) -> None:
        """Points the name at this fit, which then never expires. None removes the name."""
        path = f"/v1/models/{quote(name, safe='')}"
        self._transport.call(*(("PUT", path) if fit else ("DELETE", path)), json=fit and {"job_id": fit.job_id})

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _fit(self, data: Any, request: Request, progress: Progress | None) -> Fit:
        mask, weights, earlier = (request.fields.pop(name, None) for name in ("mask", "weights", "start_from"))
        features = {side: request.fields.pop(f"{side}_features", None) for side in ("row", "col")}
        with ExitStack() as uploads:
            data = data if mask is None else apply_mask(as_array(data), mask)
            stored = upload(self._transport, data, request.reading, uploads)
            columns = stored["reading"] and stored["reading"]["columns"]
            fields = request.with_column_indices([own["name"] for own in columns or () if own["role"] == "number"])
            fields |= {"matrix_id": stored["id"], "start_from": getattr(earlier, "job_id", earlier)}
            fields |= upload_features(self._transport, features, uploads)
            if weights is not None:
                fields["weights"] = (
                    weights
                    if isinstance(weights, dict)
                    else {"matrix_id": upload(self._transport, weights, {}, uploads)["id"]}
                )
            job = self._transport.call("POST", "/v1/completions", wait=1, json=fields).json()
        job = finished(self._transport, job, progress)
        fit = Fit(self._transport, job["id"], job["result"])
        fit._warn()
        return fit
