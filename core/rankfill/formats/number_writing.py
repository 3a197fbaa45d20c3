"""Numbers as we write them."""

from collections.abc import Iterable, Iterator

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.kernels.arrays import Floats

# A fill is written with more digits than it can be right in, and without the last bits' noise.
_DIGITS, _LEAST_DECIMALS = 10, 3


def rounded(values: Floats) -> Floats:
    places = np.maximum(_DIGITS - np.ceil(np.log10(np.maximum(np.abs(values), 1e-300))), _LEAST_DECIMALS)
    exact = (np.abs(values) < 1e12) & (places <= 22)  # Where a double holds the scale and the digits exactly.
    scales = 10.0 ** np.where(exact, places, 0)
    return np.where(exact, np.rint(values * scales) / scales, values) + 0.0


def as_text(values: Floats, decimal: str = ".") -> list[str]:
    return pc.replace_substring(pa.array(values).cast(pa.string()), ".", decimal).to_pylist()


def write_csv(blocks: Iterable[np.ndarray]) -> Iterator[bytes]:
    """Rows of bare numbers that read back to the same bits; a vector is one column. JSON's rows, less the brackets."""
    for block in blocks:
        if block.size:
            rows = np.ascontiguousarray(block.reshape(len(block), -1), dtype=np.float64)
            yield orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b"],[", b"\n") + b"\n"
