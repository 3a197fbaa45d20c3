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
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from cachetools import TTLCache, cached

from rankfill.formats import bundles
from rankfill.formats.bundles import Place
from rankfill_worker.errors import Damaged, Outage, Unreadable
from rankfill_worker.store.arrays import IDENTITY, ArrayStore, suspecting

# Most bundles are smaller, and take one request.
_HEAD_BYTES = 1 << 17
_PIECE_BYTES = 1 << 22
_CACHE_SECONDS = 600
# One request copies up to 5 GB. Google's S3 interface cannot copy in parts.
_WHOLE_COPIES = TransferConfig(multipart_threshold=5 * 10**9)


@dataclass(frozen=True)
class Bucket(ArrayStore):
    bucket: str
    prefix: str

    def read(self, name: str, lazy_entries: bool = False) -> dict[str, Any]:
        def array_at(place: Place, key: str) -> Any:
            if place.end > size:
                raise Damaged(name)
            if key in bundles.BULK and (lazy_entries or place.end > len(head)):
                return self._lazy(name, place)
            if place.end == place.offset:
                return np.empty(place.shape, place.dtype)
            return place.array(head) if place.end <= len(head) else self._mapped(name, place, IfMatch=version)

        with suspecting(name):
            head, version, size = self._get(name, 0, _HEAD_BYTES)
            if bundles.header_end(head) > len(head):
                head, version, size = self._get(name, 0, min(bundles.header_end(head), size), IfMatch=version)
            if len(head) == size:
                bundles.verify(lambda start, stop: head[start:stop])
            return bundles.decoded(head, array_at)

    def read_range(self, name: str, start: int, stop: int) -> bytearray:
        return self._get(name, start, stop)[0]

    def exists(self, name: str) -> bool:
        with suppress(FileNotFoundError), self._reading(name) as client:
            return bool(client.head_object(**self._address(name)))
        return False

    def link(self, name: str, new_name: str) -> int:
        with self._reading(name) as client:
            size = client.head_object(**self._address(name))["ContentLength"]
        with _s3() as client:
            client.copy(self._address(name), **self._address(new_name), Config=_WHOLE_COPIES)
        return int(size)

    def delete(self, name: str) -> None:
        """Google's S3 interface answers 404 for a key that is gone."""
        copies, guard = _cached_copies(self, os.getpid()).cache, _cached_copies(self, os.getpid()).cache_lock
        with guard:
            for key in [key for key in copies if key[0] == name]:
                copies.pop(key, None)
        with suppress(FileNotFoundError), _s3() as client:
            client.delete_object(**self._address(name))

    def _put(self, name: str, file: IO[bytes]) -> None:
        with _s3() as client:
            client.upload_file(file.name, **self._address(name))

    def _mapped(self, name: str, place: Place, **condition: str) -> np.ndarray:
        return _cached_copies(self, os.getpid())(name, place, **condition)

    def _copy_here(self, name: str, place: Place, **condition: str) -> np.ndarray:
        with self.scratch.blank_file(place.end - place.offset) as file:
            with self._reading(name) as client:
                reply = client.get_object(**self._address(name), Range=_range(place.offset, place.end), **condition)
                shutil.copyfileobj(reply["Body"], file, _PIECE_BYTES)
            file.flush()
            return place.array(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), place.offset)

    def _get(self, name: str, start: int, stop: int, **condition: str) -> tuple[bytearray, str, int]:
        """The bytes, and the object's version and size."""
        with self._reading(name) as client:
            reply, content = (
                client.get_object(**self._address(name), Range=_range(start, stop), **condition),
                bytearray(),
            )
            for piece in reply["Body"].iter_chunks(_PIECE_BYTES):
                content += piece
            return content, reply["ETag"], int(reply.get("ContentRange", f"/{len(content)}").rpartition("/")[2])

    @contextmanager
    def _reading(self, name: str) -> Iterator[Any]:
        """Where the store refuses this object and serves another, waiting would hold up every job behind it."""
        try:
            with _s3() as client:
                yield client
        except Outage as outage:
            answer = getattr(outage.__cause__, "response", None) or {}
            status = answer.get("ResponseMetadata", {}).get("HTTPStatusCode", 503)
            if name != IDENTITY and status not in (429, 503):
                self.identity()  # Raises if the whole store is down.
                raise (Unreadable if status >= 500 else Damaged)(name) from outage
            raise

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
    # Several stores other than Amazon's refuse the checksums that boto3 adds by default.
    checksums = dict.fromkeys(("request_checksum_calculation", "response_checksum_validation"), "when_required")
    config = Config(connect_timeout=2, retries=retries, max_pool_connections=64, **checksums)
    return boto3.Session().client("s3", config=config)


def _range(start: int, stop: int) -> str:
    return f"bytes={start}-{stop - 1}"
