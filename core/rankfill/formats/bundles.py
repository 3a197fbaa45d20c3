"""The file format: an 8-byte length, a JSON header of that length, and the arrays' raw bytes, each aligned to 64."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
import orjson

FORMAT = 1
_ALIGNMENT = 64
_T = TypeVar("_T")


@dataclass(frozen=True)
class Place:
    """Where an array lies in its file."""

    offset: int
    dtype: np.dtype
    shape: tuple[int, ...]

    @property
    def end(self) -> int:
        return self.offset + math.prod(self.shape) * self.dtype.itemsize

    def array(self, content: Any, content_offset: int = 0) -> np.ndarray:
        return np.frombuffer(content, self.dtype, math.prod(self.shape), self.offset - content_offset).reshape(
            self.shape
        )


def encoded(bundle: Mapping[str, Any]) -> Iterator[memoryview]:
    """Values are JSON, arrays, and dictionaries or dataclasses of those."""
    arrays: list[np.ndarray] = []
    tree = _flattened(bundle, arrays)
    layout = [(array.dtype.str, array.shape) for array in arrays]
    header = orjson.dumps({"format": FORMAT, "tree": tree, "arrays": layout}, option=orjson.OPT_SERIALIZE_NUMPY)
    yield memoryview(len(header).to_bytes(8, "little") + header)
    for array, (gap, _) in zip(arrays, _placed(8 + len(header), layout), strict=True):
        yield memoryview(bytes(gap))
        yield array.reshape(-1).view(np.uint8).data


def header_end(content: Any) -> int:
    return 8 + int.from_bytes(content[:8], "little")


def decoded(content: Any, array_at: Callable[[Place, str], Any]) -> dict[str, Any]:
    """From the header alone. `array_at` also gets the array's dotted path. Dataclasses come back as dictionaries."""
    header = orjson.loads(content[8 : header_end(content)])
    if header["format"] != FORMAT:
        raise ValueError(f"format {header['format']} is from a later release")
    places = [place for _, place in _placed(header_end(content), header["arrays"])]

    def filled(tree: Any, *path: str) -> Any:
        if not isinstance(tree, dict):
            return tree
        if "$array" in tree:
            return array_at(places[tree["$array"]], ".".join(path))
        return {key: filled(value, *path, key) for key, value in tree.items()}

    return filled(header["tree"])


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


def _placed(end: int, layout: list[Any]) -> Iterator[tuple[int, Place]]:
    """Each array's place, and the gap before it."""
    for dtype, shape in layout:
        place = Place(end + -end % _ALIGNMENT, np.dtype(dtype), tuple(shape))
        yield place.offset - end, place
        end = place.end


def _flattened(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(np.ascontiguousarray(value))
        return {"$array": len(arrays) - 1}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    return {key: _flattened(item, arrays) for key, item in value.items()} if isinstance(value, dict) else value
