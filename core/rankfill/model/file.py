"""A model as one file: a mark, a bundle with the dataset, the model and the result, and the CRC-32 of that bundle."""

import zlib
from collections.abc import Iterator

from rankfill.data.errors import InvalidInput
from rankfill.formats import bundles
from rankfill.formats.damage import blaming
from rankfill.model.model import Model
from rankfill.model.storage import dataset_bundle, dataset_from, model_bundle, model_from

_MARK = b"RANKFILL"
_CHECK_BYTES, _PIECE_BYTES = 4, 1 << 22


def model_file(model: Model, result_json: bytes) -> Iterator[bytes | memoryview]:
    yield _MARK
    check = 0
    for piece in bundles.encoded(dataset_bundle(model.dataset) | model_bundle(model, result_json)):
        check = zlib.crc32(piece, check)
        yield from (piece[start : start + _PIECE_BYTES] for start in range(0, len(piece), _PIECE_BYTES))
    yield check.to_bytes(_CHECK_BYTES, "little")


def read_model_file(content: bytes) -> tuple[Model, bytes]:
    """The model, and the job's `result` as JSON."""
    if not content.startswith(_MARK):
        raise InvalidInput("This is not a rankfill model file.")
    # A copy that can be written to: numba would compile each kernel again for read-only arrays.
    body = bytearray(memoryview(content)[len(_MARK) : -_CHECK_BYTES])
    with blaming("rankfill model"):
        bundles.header_of(body)  # Before the checksum, which a newer format may keep in another way.
        if zlib.crc32(body) != int.from_bytes(content[-_CHECK_BYTES:], "little"):
            raise ValueError("the checksum differs")
        bundle = bundles.decoded(body, lambda place, _: place.array(body))
        return model_from(bundle, dataset_from(bundle, with_source=True)), bundle["json"].tobytes()
