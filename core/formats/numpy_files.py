"""NumPy's npy and SciPy's sparse npz. Sizes are checked from the headers, before anything is allocated."""

import io
import math
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np
import scipy.sparse as sp
from numpy.lib import format as npy

from core import intake
from core.errors import InvalidInput, TooLarge
from core.formats.damage import blaming
from core.observed import Observed

_NUMERIC_KINDS = "fiub"


def read_npy(path: Path, limits: intake.SizeLimits) -> Observed:
    with blaming("npy", TokenError):
        with path.open("rb") as file:
            shape, dtype = _header(file)
        limits.check_shape(shape)
        _check_numeric(dtype)
        if (declared := math.prod(shape) * dtype.itemsize) > path.stat().st_size:
            raise InvalidInput(f"The npy header declares {declared:,} bytes, but the file has {path.stat().st_size:,}.")
        matrix = np.load(path, mmap_mode="r")
    return intake.from_dense(matrix, limits)


def read_npz(path: Path, limits: intake.SizeLimits, duplicates: intake.Duplicates) -> Observed:
    with blaming("npz", TokenError):
        _check_members(path, limits)
        with np.load(path) as members:
            layout = members["format"].item()
            limits.check_shape(tuple(members["shape"].tolist()))
        if layout in (b"bsr", b"dia", "bsr", "dia"):
            raise InvalidInput("BSR and DIA layouts store filler zeros that would count as observed. Save CSR or COO.")
        matrix = sp.load_npz(path)
        _check_numeric(matrix.dtype)
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # The conversion trusts the index pointers.
        entries = sp.coo_array(matrix)
    return intake.from_entries(entries.shape, entries.row, entries.col, entries.data, limits, duplicates)


def write_npy(shape: tuple[int, ...], blocks: Iterable[np.ndarray]) -> Iterator[bytes]:
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    yield header.getvalue()
    for block in blocks:
        yield block.astype("<f8", copy=False).tobytes()


def _check_members(path: Path, limits: intake.SizeLimits) -> None:
    with zipfile.ZipFile(path) as archive:
        if not {"format.npy", "shape.npy", "data.npy"} <= set(archive.namelist()):
            raise InvalidInput("This npz is not a sparse matrix. Write it with scipy.sparse.save_npz, or send an npy.")
        for member in archive.infolist():
            with archive.open(member) as file:
                shape, dtype = _header(file)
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


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _check_numeric(dtype: np.dtype) -> None:
    if dtype.kind not in _NUMERIC_KINDS:
        raise InvalidInput(f"The array must hold real numbers, but its type is {dtype.name}.")
