"""Uploading data, and waiting for the job that it starts."""

import io
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from rankfill_client.portable.fits import Progress
from rankfill_client.portable.frames import as_array, as_parquet, is_sparse, is_table
from rankfill_client.portable.requests import features_reading, format_of
from rankfill_client.transport import RankfillError, Transport


def upload(transport: Transport, data: Any, reading: dict[str, Any], uploads: ExitStack) -> dict[str, Any]:
    format_name, content = _as_file(data, reading.get("format"))
    options = reading | {"format": format_name}
    stored = transport.call("POST", "/v1/matrices", params=options, content=content).json()
    uploads.callback(transport.delete, f"/v1/matrices/{stored['id']}")
    return stored


def finished(transport: Transport, job: dict[str, Any], progress: Progress | None) -> dict[str, Any]:
    path = f"/v1/jobs/{job['id']}"
    try:
        while True:
            if progress and job["progress"]:
                progress(job["progress"])
            if job["status"] not in ("queued", "running"):
                break
            job = transport.call("GET", path, wait=1 if progress else 30).json()
    except KeyboardInterrupt:
        with suppress(RankfillError):
            transport.call("POST", f"{path}/cancel")
        raise
    if job["status"] != "succeeded":
        error = job["error"] or {"message": "The job was canceled.", "code": "canceled"}
        raise RankfillError(error["message"], error["code"])
    return job


def upload_features(transport: Transport, features: dict[str, Any], uploads: ExitStack) -> dict[str, Any]:
    """The request's fields for those of them that are given, by side."""
    return {
        f"{side}_features": {"matrix_id": upload(transport, data, features_reading(data), uploads)["id"]}
        for side, data in features.items()
        if data is not None
    }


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
