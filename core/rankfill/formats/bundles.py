"""Bundles, in which all is stored: an 8-byte length, a JSON header of that length, and the arrays' raw bytes.

Nothing passes through pickle. Each array is aligned to 64 bytes, so it can be used straight from a memory map.
One that is mostly long runs of the same row, as a huge shape with few entries gives, is stored as those runs.
"""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, reduce
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import orjson

from rankfill.data.errors import InvalidInput
from rankfill.data.predictor import Predictor

FORMAT = 4
BULK = ("observed.cols", "observed.values", "content")
"""The arrays of a stored matrix that grow with its entries. They may be read in slices, so they are never packed."""
_ALIGNMENT, _PIECE_BYTES = 64, 1 << 22
_LEAST_PACKED_BYTES, _LEAST_SAVING, _PROBED = 1 << 20, 8, 256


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
    """Values are JSON, arrays, bytes (which come back as an array), and dictionaries or dataclasses of those."""
    arrays: list[np.ndarray] = []
    tree = _flattened(as_tree(bundle), arrays, {}, "")
    layout = [(array.dtype.str, array.shape) for array in arrays]
    check = reduce(lambda so_far, array: zlib.crc32(array.reshape(-1).view(np.uint8).data, so_far), arrays, 0)
    fields = {"format": FORMAT, "tree": tree, "arrays": layout, "crc32": check}
    header = orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY)
    yield memoryview(len(header).to_bytes(8, "little") + header)
    for array, (gap, _) in zip(arrays, _placed(8 + len(header), layout), strict=True):
        yield memoryview(bytes(gap))
        yield array.reshape(-1).view(np.uint8).data


def header_end(content: Any) -> int:
    return 8 + int.from_bytes(content[:8], "little")


def verify(read: Callable[[int, int], bytes | bytearray]) -> None:
    """Raises ValueError if the arrays are not as they were written. Formats before 4 have no checksum."""
    end = header_end(read(0, 8))
    header, check = header_of(read(0, end)), 0
    for _, place in _placed(end, header["arrays"]) if "crc32" in header else ():
        for start in range(place.offset, place.end, _PIECE_BYTES):
            check = zlib.crc32(read(start, min(start + _PIECE_BYTES, place.end)), check)
    if check != header.get("crc32", 0):
        raise ValueError("the checksum differs")


def header_of(content: Any) -> dict[str, Any]:
    """Refuses a format that is newer than this release."""
    header: dict[str, Any] = orjson.loads(content[8 : header_end(content)])
    if header["format"] > FORMAT:
        raise InvalidInput(
            f"This file has format {header['format']}, and this rankfill reads up to {FORMAT}. Upgrade it."
        )
    return header


def decoded(content: Any, array_at: Callable[[Place, str], Any]) -> dict[str, Any]:
    """The bundle's tree, with its `format`, from the header alone. `array_at` also gets the array's dotted path."""
    header = header_of(content)
    places = [place for _, place in _placed(header_end(content), header["arrays"])]

    def filled(tree: Any, *path: str) -> Any:
        if not isinstance(tree, dict):
            return tree
        if "$array" in tree:
            return array_at(places[tree["$array"]], ".".join(path))
        if "$runs" in tree:
            return np.repeat(
                filled(tree["$runs"], *path, "values"), filled(tree["lengths"], *path, "lengths"), tree["axis"]
            )
        return {key: filled(value, *path, key) for key, value in tree.items()}

    return filled(header["tree"]) | {"format": header["format"]}


def as_tree(value: Any, omit: tuple[str, ...] = ()) -> Any:
    """Dataclasses as dictionaries, without the fields named in `omit`."""
    if isinstance(value, bytes | memoryview):
        return np.frombuffer(value, np.uint8)
    if is_dataclass(value):
        kind: dict[str, Any] = {"$kind": value.kind} if isinstance(value, Predictor) else {}
        value = kind | {field.name: getattr(value, field.name) for field in fields(value) if field.name not in omit}
    return {key: as_tree(item, omit) for key, item in value.items()} if isinstance(value, dict) else value


def rebuild[T](cls: type[T], tree: Mapping[str, Any], **omitted: Any) -> T:
    """The dataclass that `as_tree` turned into this, given the values of the fields that were omitted."""
    hints = _hints(cls)
    stored = {name: _as(hints[name], value, omitted) for name, value in tree.items() if name != "$kind"}
    return cls(**{name: value for name, value in omitted.items() if name in hints} | stored)


_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def _as(hint: Any, value: Any, omitted: dict[str, Any]) -> Any:
    if not isinstance(value, dict):
        return tuple(value) if get_origin(hint) is tuple else value
    if "$kind" in value:
        return rebuild(Predictor.kinds[value["$kind"]], value, **omitted)
    cls = next((option for option in (hint, *get_args(hint)) if is_dataclass(option)), None)
    return rebuild(cls, value, **omitted) if isinstance(cls, type) else value


def _placed(end: int, layout: list[Any]) -> Iterator[tuple[int, Place]]:
    """Each array's place, and the gap before it."""
    for dtype, shape in layout:
        place = Place(end + -end % _ALIGNMENT, np.dtype(dtype), tuple(shape))
        yield place.offset - end, place
        end = place.end


def _flattened(tree: Any, arrays: list[np.ndarray], seen: dict[int, Any], path: str) -> Any:
    """The tree with each array moved to the list, once however often it occurs."""
    if isinstance(tree, dict):
        return {key: _flattened(item, arrays, seen, f"{path}.{key}") for key, item in tree.items()}
    if not isinstance(tree, np.ndarray):
        return tree
    if id(tree) not in seen:
        runs = None if path[1:] in BULK else _runs(tree)
        seen[id(tree)] = _flattened(runs, arrays, {}, path) if runs else {"$array": len(arrays)}
        arrays += [] if runs else [np.ascontiguousarray(tree)]
    return seen[id(tree)]


def _runs(array: np.ndarray) -> dict[str, Any] | None:
    """Along the longest axis, by the bits. None where that saves little."""
    if array.nbytes < _LEAST_PACKED_BYTES or array.itemsize not in (1, 2, 4, 8):
        return None
    axis = int(np.argmax(array.shape))
    bits, others = np.moveaxis(array.view(f"u{array.itemsize}"), axis, 0), tuple(range(1, array.ndim))
    probed = np.linspace(0, len(bits) - 2, _PROBED).astype(np.int64)
    if (bits[probed] != bits[probed + 1]).any(axis=others).mean() * _LEAST_SAVING > 1:
        return None
    firsts = np.flatnonzero(np.append(True, (bits[1:] != bits[:-1]).any(axis=others)))
    if len(firsts) * (array.nbytes // len(bits) + 8) * _LEAST_SAVING > array.nbytes:
        return None
    return {"$runs": array.take(firsts, axis), "lengths": np.diff(firsts, append=len(bits)), "axis": axis}
