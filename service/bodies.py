"""Request bodies: taken in under a limit, and worked on away from the event loop."""

import hashlib
import os
import re
import zlib
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from anyio import to_process, to_thread
from fastapi import HTTPException, Request
from pydantic import BaseModel, ValidationError

from core.errors import InvalidInput, TooLarge
from service.backend import Backend
from service.problems import Malformed, describe
from worker.settings import MIB, Settings

_M = TypeVar("_M", bound=BaseModel)
_T = TypeVar("_T")

_IN_MEMORY = MIB // 2
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_DEPTH_CHANGE = bytes(1 if byte in b"[{" else 255 for byte in range(256))
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")


@dataclass(frozen=True)
class Body:
    """Small ones are bytes; the others are in a scratch file."""

    content: bytes | Path
    size: int

    def digest(self) -> str:
        if isinstance(self.content, bytes):
            return hashlib.sha256(self.content).hexdigest()
        with self.content.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def parse(self, model: type[_M], settings: Settings) -> _M:
        text = self.content if isinstance(self.content, bytes) else self.content.read_bytes()
        _check_json(text, settings)
        return validated(model, text)

    async def handled_by(self, function: Callable[..., _T], *args: Any) -> _T:
        """function(*args, body). Parsing holds the interpreter's lock, so a large body goes to a helper process."""
        work = partial(function, *args, self)
        return await (to_thread.run_sync(work) if self.size <= _IN_MEMORY else to_process.run_sync(work))


def validated(model: type[_M], text: bytes) -> _M:
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        errors = error.errors(include_input=False, include_url=False, include_context=False)
        raise (Malformed if errors[0]["type"] == "json_invalid" else InvalidInput)(describe(errors)) from None


@asynccontextmanager
async def receive(request: Request, backend: Backend, limit: int, as_file: bool = False) -> AsyncIterator[Body]:
    """The limit holds for the declared length, the bytes that arrive, and what they decompress to."""
    _check_size(int(request.headers.get("content-length", 0)), limit)
    chunks, held, size = _decoded(request, limit), bytearray(), 0
    async for chunk in chunks:
        held += chunk
        if len(held) > _IN_MEMORY:
            break
    else:
        if not as_file:
            yield Body(bytes(held), len(held))
            return
    with backend.store.scratch_file() as file:
        async for chunk in chunks:
            held += chunk
            if len(held) >= 4 * MIB:
                size += await to_thread.run_sync(_spill, backend, file, held)
        size += await to_thread.run_sync(_spill, backend, file, held)
        yield Body(Path(file.name), size)


async def start_helper(backend: Backend) -> None:
    """Has a helper process import everything, so that the first large body need not wait for that."""
    await to_process.run_sync(_ready, backend)


def _ready(_backend: Backend) -> int:
    import service.app  # noqa: F401

    return os.getpid()


def _spill(backend: Backend, file: IO[bytes], held: bytearray) -> int:
    backend.store.check_room(len(held))
    written = file.write(held)
    file.flush()
    held.clear()
    return written


async def _decoded(request: Request, limit: int) -> AsyncIterator[bytes]:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HTTPException(415, "Content-Encoding must be gzip, or absent.")
    inflater, received, size = _Inflater(), 0, 0
    async for chunk in request.stream():
        received += len(chunk)
        _check_size(received, limit)
        for piece in inflater.feed(chunk) if encoding == "gzip" else [chunk]:
            size += len(piece)
            _check_size(size, limit)
            yield piece
    if encoding == "gzip" and not inflater.is_complete:
        raise Malformed("The gzip body is cut short.")


class _Inflater:
    """In bounded pieces, so that a small body cannot become a huge one before it is counted."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(wbits=31)

    @property
    def is_complete(self) -> bool:
        return self._member.eof

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._member.eof:
                self._member = zlib.decompressobj(wbits=31)
            try:
                yield self._member.decompress(data, MIB)
            except zlib.error:
                raise Malformed("The body is not valid gzip.") from None
            data = self._member.unused_data or self._member.unconsumed_tail


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(
            f"The body has {size:,} bytes or more; the limit is {limit:,}. A matrix can go up as npy or npz."
        )


def _check_json(text: bytes, settings: Settings) -> None:
    """Parsed JSON takes many times its own size, so it is measured first."""
    codes = np.frombuffer(text, dtype=np.uint8)
    count = 1 + sum(np.count_nonzero(codes[start : start + MIB] == ord(",")) for start in range(0, len(codes), MIB))
    if count > settings.max_json_values:
        raise TooLarge(
            f"The JSON has {count:,} values; the limit is {settings.max_json_values:,}. Upload a file instead."
        )
    changes = np.frombuffer(_STRING.sub(b"", text).translate(_DEPTH_CHANGE, _NOT_BRACKETS), dtype=np.int8)
    depth = 0
    for start in range(0, len(changes), MIB):
        depths = depth + np.cumsum(changes[start : start + MIB])
        if depths.max() > settings.max_nesting:
            raise TooLarge(f"The JSON is nested {depths.max():,} deep or more; the limit is {settings.max_nesting}.")
        depth = depths[-1]
