"""Request bodies: taken in under a limit, and worked on away from the event loop."""

import hashlib
import re
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from anyio import to_thread
from fastapi import HTTPException, Request
from pydantic import BaseModel, ValidationError

from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.schema import describe
from rankfill.formats.compression import unpacked
from rankfill_service import effort, helpers
from rankfill_service.backend import Backend
from rankfill_service.problems import Malformed
from rankfill_worker.settings import MIB, Settings

_IN_MEMORY = MIB // 2
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_DEPTH_CHANGE = bytes(1 if byte in b"[{" else 255 for byte in range(256))
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")


@dataclass(frozen=True)
class Body:
    """Small ones are bytes; the others are in a scratch file."""

    content: bytes | Path
    size: int

    @property
    def path(self) -> Path:
        assert isinstance(self.content, Path), "received with as_file"
        return self.content

    def digest(self) -> str:
        if isinstance(self.content, bytes):
            return hashlib.sha256(self.content).hexdigest()
        with self.content.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def parse[M: BaseModel](self, model: type[M], settings: Settings) -> M:
        text = self.content if isinstance(self.content, bytes) else self.content.read_bytes()
        _check_json(text, settings)
        return validated(model, text)


def validated[M: BaseModel](model: type[M], text: bytes) -> M:
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        errors = error.errors(include_input=False, include_url=False, include_context=False)
        raise (Malformed if errors[0]["type"] == "json_invalid" else InvalidInput)(describe(errors)) from None


async def with_body[T](request: Request, function: Callable[..., T], *args: Any, as_file: bool = False) -> T:
    """function(*args, body), for a body of JSON or for a file."""
    backend: Backend = request.app.state.backend
    limit = backend.settings.max_upload_bytes if as_file else backend.settings.max_json_bytes
    async with _received(request, backend, limit, as_file) as body:
        return await helpers.answer(request, partial(_weighed, function, args, body))


def _weighed[T](function: Callable[..., T], args: tuple[Any, ...], body: Body) -> T:
    effort.expect(body.size / effort.BYTES_A_CELL)
    return function(*args, body)


@asynccontextmanager
async def _received(request: Request, backend: Backend, limit: int, as_file: bool) -> AsyncIterator[Body]:
    """The limit holds for the declared length, the bytes that arrive, and what they decompress to."""
    check_size, scratch = partial(_check_size, limit=limit), backend.store.scratch
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HTTPException(415, "Content-Encoding must be gzip, or absent.")
    check_size(int(request.headers.get("content-length", 0)))
    with ExitStack() as files:
        file, held, size = None, bytearray(), 0
        async for chunk in request.stream():
            check_size(size := size + len(chunk))
            held += chunk
            if len(held) >= 4 * MIB:
                file = file or files.enter_context(scratch.file())
                await to_thread.run_sync(scratch.append, file, [held])
                held.clear()
        if size <= _IN_MEMORY and encoding == "identity" and not as_file:
            yield Body(bytes(held), size)
            return
        file = file or files.enter_context(scratch.file())
        await to_thread.run_sync(scratch.append, file, [held])
        if encoding == "gzip":
            file.seek(0)
            pieces = unpacked(file, check_size)
            file = files.enter_context(scratch.file())
            await to_thread.run_sync(scratch.append, file, pieces)
        yield Body(Path(file.name), file.tell())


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
