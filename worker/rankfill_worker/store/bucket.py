"""The store as an S3 bucket. The endpoint and the credentials come from boto3's own settings."""

import mmap
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import IO, Any

import boto3
import numpy as np
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from cachetools import TTLCache, cached

from rankfill.formats import bundles
from rankfill.formats.bundles import Place
from rankfill_worker.errors import Outage
from rankfill_worker.store.arrays import BULK, ArrayStore

# Most bundles are smaller, and take one request.
_HEAD_BYTES = 1 << 17
_PIECE_BYTES = 1 << 22
_CACHE_SECONDS = 3600


@dataclass(frozen=True)
class Bucket(ArrayStore):
    bucket: str
    prefix: str

    def read(self, name: str, lazy_entries: bool = False) -> dict[str, Any]:
        head, version = self._get(name, 0, _HEAD_BYTES)
        if bundles.header_end(head) > len(head):
            head, version = self._get(name, 0, bundles.header_end(head), IfMatch=version)

        def array_at(place: Place, key: str) -> Any:
            if key in BULK and (lazy_entries or place.end > len(head)):
                return self._lazy(name, place)
            if place.end == place.offset:
                return np.empty(place.shape, place.dtype)
            return place.array(head) if place.end <= len(head) else self._mapped(name, place, IfMatch=version)

        return bundles.decoded(head, array_at)

    def read_range(self, name: str, start: int, stop: int) -> bytearray:
        return self._get(name, start, stop)[0]

    def exists(self, name: str) -> bool:
        with suppress(FileNotFoundError), _s3() as client:
            return bool(client.head_object(**self._address(name)))
        return False

    def link(self, name: str, new_name: str) -> None:
        with _s3() as client:
            client.copy(self._address(name), **self._address(new_name))

    def delete(self, name: str) -> None:
        with _s3() as client:
            client.delete_object(**self._address(name))

    def _put(self, name: str, file: IO[bytes]) -> None:
        with _s3() as client:
            client.upload_file(file.name, **self._address(name))

    def _mapped(self, name: str, place: Place, **condition: str) -> np.ndarray:
        return _cached_copies(self, os.getpid())(name, place, **condition)

    def _copy_here(self, name: str, place: Place, **condition: str) -> np.ndarray:
        with self.scratch.blank_file(place.end - place.offset) as file:
            with _s3() as client:
                reply = client.get_object(**self._address(name), Range=_range(place.offset, place.end), **condition)
                shutil.copyfileobj(reply["Body"], file, _PIECE_BYTES)
            file.flush()
            return place.array(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), place.offset)

    def _get(self, name: str, start: int, stop: int, **condition: str) -> tuple[bytearray, str]:
        with _s3() as client:
            reply, content = (
                client.get_object(**self._address(name), Range=_range(start, stop), **condition),
                bytearray(),
            )
            for piece in reply["Body"].iter_chunks(_PIECE_BYTES):
                content += piece
            return content, reply["ETag"]

    def _address(self, name: str) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.prefix + name}


@cache
def _cached_copies(bucket: Bucket, _process_id: int) -> Any:
    room, guard = shutil.disk_usage(bucket.scratch.path).free // 4, threading.Condition()
    # Each map holds a file descriptor, so even a small one counts for a share of the room.
    copies: TTLCache[Any, np.ndarray] = TTLCache(room, _CACHE_SECONDS, getsizeof=lambda a: max(a.nbytes, room // 200))

    def expire() -> None:
        """By itself, the cache does so only when it is written to."""
        while True:
            time.sleep(60)
            with guard:
                copies.expire()

    threading.Thread(target=expire, daemon=True).start()
    return cached(copies, condition=guard)(bucket._copy_here)


@contextmanager
def _s3() -> Iterator[Any]:
    try:
        yield _client(os.getpid())
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code")
        if code in ("NoSuchKey", "404"):
            raise FileNotFoundError from error
        raise Outage(f"The S3 store answered {code}.") from error
    except (BotoCoreError, Boto3Error) as error:
        raise Outage(f"The S3 store could not be used ({type(error).__name__}).") from error


@cache
def _client(_process_id: int) -> Any:
    """One a process: a forked child must not share its parent's connections."""
    retries = {"mode": "standard", "total_max_attempts": 3}
    return boto3.Session().client("s3", config=Config(connect_timeout=2, retries=retries, max_pool_connections=64))


def _range(start: int, stop: int) -> str:
    return f"bytes={start}-{stop - 1}"
