"""The array store: one file for each bundle of arrays, written once, and read through a memory map.

A file is an 8-byte length, a JSON header of that length, and the arrays' raw bytes, each aligned to 64.
"""

import errno
import math
import mmap
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
import orjson

FORMAT = 1
_ALIGNMENT = 64
_T = TypeVar("_T")


class ArrayStore:
    def __init__(self, data_dir: Path, min_free_bytes: int) -> None:
        self._folder, self._scratch = data_dir / "arrays", data_dir / "scratch"
        self._min_free_bytes = min_free_bytes
        for folder in data_dir, self._folder, self._scratch:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def write(self, name: str, bundle: Mapping[str, Any]) -> None:
        """On disk for good when this returns. Values are JSON, arrays, and dataclasses of those."""
        arrays: list[np.ndarray] = []
        tree = {key: _flattened(value, arrays) for key, value in bundle.items()}
        header = orjson.dumps(
            {"format": FORMAT, "tree": tree, "arrays": [(a.dtype.str, a.shape) for a in arrays]},
            option=orjson.OPT_SERIALIZE_NUMPY,
        )
        self.check_room(sum(array.nbytes for array in arrays))
        try:
            with (self._folder / name).open("wb", buffering=1 << 18) as file:
                file.write(len(header).to_bytes(8, "little") + header)
                for array in arrays:
                    file.write(bytes(-file.tell() % _ALIGNMENT))
                    file.write(array.reshape(-1).data)
                file.flush()
                os.fsync(file.fileno())
        except OSError:
            self.delete(name)
            raise
        self._sync_folder()

    def read(self, name: str) -> dict[str, Any]:
        """Dataclasses come back as dictionaries, for `rebuild`. Only the parts of an array that are used get read."""
        with (self._folder / name).open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        offset = 8 + int.from_bytes(content[:8], "little")
        header, arrays = orjson.loads(content[8:offset]), []
        if header["format"] != FORMAT:
            raise ValueError(f"format {header['format']} is from a later release")
        for dtype, shape in header["arrays"]:
            offset += -offset % _ALIGNMENT
            arrays.append(np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape))
            offset += arrays[-1].nbytes
        return _with_arrays(header["tree"], arrays)

    def exists(self, name: str) -> bool:
        return (self._folder / name).exists()

    def link(self, name: str, new_name: str) -> None:
        """A second name for the same bytes, which stay until both are deleted."""
        os.link(self._folder / name, self._folder / new_name)
        self._sync_folder()

    def delete(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)

    def check_room(self, n_bytes: int) -> None:
        """Leaves some space for Redis, which stops when it cannot append to its log."""
        if shutil.disk_usage(self._folder).free < n_bytes + self._min_free_bytes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def scratch_file(self) -> IO[bytes]:
        return tempfile.NamedTemporaryFile(dir=self._scratch)

    def clear_scratch(self, older_than: float) -> None:
        """Removes what killed processes have left."""
        for path in self._scratch.iterdir():
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - older_than:
                    path.unlink()

    def _sync_folder(self) -> None:
        descriptor = os.open(self._folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def rebuild(cls: type[_T], stored: Mapping[str, Any], **given: Any) -> _T:
    """The dataclass that was stored as this dictionary, with any fields that are stored elsewhere."""
    hints = _hints(cls)
    return cls(**{name: _as(hints[name], value) for name, value in stored.items()} | given)


_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def _as(hint: Any, value: Any) -> Any:
    if isinstance(value, dict):
        cls = next((option for option in (hint, *get_args(hint)) if is_dataclass(option)), None)
        return rebuild(cls, value) if isinstance(cls, type) else value
    return tuple(value) if get_origin(hint) is tuple else value


def _flattened(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(np.ascontiguousarray(value))
        return {"$array": len(arrays) - 1}
    if is_dataclass(value):
        return {field.name: _flattened(getattr(value, field.name), arrays) for field in fields(value)}
    return value


def _with_arrays(tree: Any, arrays: list[np.ndarray]) -> Any:
    if not isinstance(tree, dict):
        return tree
    if "$array" in tree:
        return arrays[tree["$array"]]
    return {key: _with_arrays(value, arrays) for key, value in tree.items()}
