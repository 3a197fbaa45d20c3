"""NumPy's npy and SciPy's sparse npz. Sizes are checked from the headers, before anything is allocated."""

import io
import math
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from rankfill.data import intake
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.formats.damage import blaming
from rankfill.kernels.arrays import spans

_NUMERIC_KINDS = "fiub"
_AS_SCIPY: intake.Duplicates = "sum"
_BYTES_AT_ONCE = 1 << 22


def read_npy(path: Path, limits: intake.SizeLimits) -> Observed:
    with blaming("npy", TokenError):
        with path.open("rb") as file:
            shape, _, dtype = _header(file)
        limits.check_shape(shape)
        _check_numeric(dtype)
        if (declared := math.prod(shape) * dtype.itemsize) > path.stat().st_size:
            raise InvalidInput(f"The npy header declares {declared:,} bytes, but the file has {path.stat().st_size:,}.")
        matrix = np.load(path, mmap_mode="r")
    return intake.from_dense(matrix, limits)


def read_npz(path: Path, limits: intake.SizeLimits, duplicates: intake.Duplicates | None) -> Observed:
    with blaming("npz", TokenError), zipfile.ZipFile(path) as archive:
        _check_members(archive, limits)
        member = partial(_member, archive, limits)
        layout = str(member("format").astype(str).item())
        limits.check_shape(shape := tuple(member("shape", "iu").tolist()))
        _check_has_no_filler(layout)
        values = member("data")
        _check_numeric(values.dtype)
        if layout == "coo":
            has_coords = "coords.npy" in archive.namelist()
            lines = tuple(member("coords", "iu")) if has_coords else (member("row", "iu"), member("col", "iu"))
        else:
            axis = ("csr", "csc").index(layout)
            lines = _expanded(member("indptr", "iu"), shape[axis], len(values), limits), member("indices", "iu")
            lines = lines[::-1] if axis else lines
        for line, size in zip(lines, shape, strict=True):
            if (
                line.shape != (values.size,)
                or values.ndim != 1
                or not 0 <= line.min(initial=0) <= line.max(initial=0) < size
            ):
                raise ValueError("the indices do not fit")
    return intake.from_entries(shape, lines[0], lines[1], values, limits, duplicates or _AS_SCIPY)


def from_sparse(matrix: Any, limits: intake.SizeLimits, duplicates: intake.Duplicates | None) -> Observed:
    """What its npz would be read as."""
    _check_has_no_filler(matrix.format)
    _check_numeric(matrix.dtype)
    limits.check_shape(matrix.shape)
    entries = matrix.tocoo()
    return intake.from_entries(matrix.shape, entries.row, entries.col, entries.data, limits, duplicates or _AS_SCIPY)


def _check_has_no_filler(layout: str) -> None:
    if layout in ("bsr", "dia"):
        raise InvalidInput("BSR and DIA layouts store filler zeros that would count as observed. Use CSR or COO.")


def _member(archive: zipfile.ZipFile, limits: intake.SizeLimits, name: str, kinds: str = "biufcSU") -> np.ndarray:
    """Unpacked piece by piece, since np.load would hold it in memory."""
    with archive.open(f"{name}.npy") as file:
        shape, is_fortran, dtype = _header(file)
        if dtype.kind not in kinds:
            raise ValueError("a member has the wrong type")
        array = limits.array(math.prod(shape), dtype)
        content = array.view(np.uint8)
        for start in range(0, len(content), _BYTES_AT_ONCE):
            piece = content[start : start + _BYTES_AT_ONCE]
            piece[:] = np.frombuffer(file.read(len(piece)), np.uint8, len(piece))
    return array.reshape(shape, order="F" if is_fortran else "C")


def _expanded(pointers: np.ndarray, n_lines: int, n_entries: int, limits: intake.SizeLimits) -> np.ndarray:
    """Each entry's line."""
    starts = pointers.astype(np.int64)
    if starts.shape != (n_lines + 1,) or starts[0] != 0 or starts[-1] != n_entries or (np.diff(starts) < 0).any():
        raise ValueError("the index pointers do not fit")
    lines = limits.array(n_entries, np.int32)
    for first, last in spans(starts, n_entries // _BYTES_AT_ONCE + 1):
        lines[starts[first] : starts[last]] = np.repeat(np.arange(first, last), np.diff(starts[first : last + 1]))
    return lines


def write_npy(shape: tuple[int, ...], blocks: Iterable[np.ndarray]) -> Iterator[bytes]:
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    yield header.getvalue()
    for block in blocks:
        yield block.astype("<f8", copy=False).tobytes()


def _check_members(archive: zipfile.ZipFile, limits: intake.SizeLimits) -> None:
    if not {"format.npy", "shape.npy", "data.npy"} <= set(archive.namelist()):
        raise InvalidInput("This npz is not a sparse matrix. Write it with scipy.sparse.save_npz, or send an npy.")
    for member in archive.infolist():
        with archive.open(member) as file:
            shape, _, dtype = _header(file)
        count = math.prod(shape)
        if member.filename in ("format.npy", "shape.npy", "_is_array.npy"):
            if count * dtype.itemsize > 256:
                raise InvalidInput(f"The npz member {member.filename} is too long for what it names.")
        elif member.filename != "indptr.npy":
            limits.check_entries(count // 2 if member.filename == "coords.npy" else count)
        elif count > limits.max_side + 1:
            raise TooLarge(f"The npz declares {count - 1:,} rows or columns; the limit is {limits.max_side:,}.")
        if count * dtype.itemsize > member.file_size or dtype.itemsize > 16:
            raise InvalidInput("An array in the npz declares more data than it holds.")


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    return read(file)


def _check_numeric(dtype: np.dtype) -> None:
    if dtype.kind not in _NUMERIC_KINDS:
        raise InvalidInput(f"The array must hold real numbers, but its type is {dtype.name}.")
