"""Numbers as text, in the shortest form that reads back to the same bits."""

from collections.abc import Iterable, Iterator

import numpy as np
import orjson


def write_csv(blocks: Iterable[np.ndarray]) -> Iterator[bytes]:
    """Rows of bare numbers; a vector is one column. JSON's rows are that already, less the brackets."""
    for block in blocks:
        if block.size:
            rows = np.ascontiguousarray(block.reshape(len(block), -1), dtype=np.float64)
            yield orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b"],[", b"\n") + b"\n"
