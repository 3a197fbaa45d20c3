"""The arrays that follow from a decomposition. Each is computed only when it is asked for."""

from collections.abc import Callable, Iterator

import numpy as np

from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.labels import Labels
from rankfill.export.streams import Download, Streamed
from rankfill.kernels.arrays import Floats
from rankfill.linalg.lowrank import LowRank
from rankfill.pipelines.decomposition import Decomposition

# A full basis is a square matrix, held whole.
_LONGEST_FULL_BASIS = 5000


def arrays_of(result: Decomposition, labels: Labels) -> dict[str, Callable[[], Download]]:
    svd, kept = result.svd, result.kept
    scales = np.ones(len(result.means)) if result.scales is None else result.scales
    by_row = Labels(rows=labels.rows)
    by_col = Labels(rows=labels.cols)
    across = Labels(cols=labels.cols)

    def whole() -> LowRank:
        if result.rank is None:
            raise InvalidInput("This array needs every singular value, and the decomposition was truncated.")
        return svd

    def compact() -> LowRank:
        return whole().leading(result.rank or 0)

    return {
        "u": lambda: Streamed.of(svd.u, by_row),
        "s": lambda: Streamed.of(svd.s),
        "vt": lambda: Streamed.of(svd.v.T, across),
        "full_u": lambda: Streamed.of(_completed(whole().u), by_row),
        "full_vt": lambda: Streamed.of(_completed(whole().v).T, across),
        "range": lambda: Streamed.of(compact().u, by_row),
        "row_space": lambda: Streamed.of(compact().v, by_col),
        "nullspace": lambda: Streamed.of(_complement(compact().v), by_col),
        "left_nullspace": lambda: Streamed.of(_complement(compact().u), by_row),
        "pseudoinverse": lambda: Streamed.product(compact().v / compact().s, compact().u),
        "range_projector": lambda: Streamed.product(compact().u, compact().u),
        "row_space_projector": lambda: Streamed.product(compact().v, compact().v),
        "nullspace_projector": lambda: _projector_off(compact().v),
        "left_nullspace_projector": lambda: _projector_off(compact().u),
        "approximation": lambda: Streamed.product(
            np.column_stack([kept.u * kept.s, np.ones(len(kept.u))]),
            np.column_stack([kept.v, result.means]) * scales[:, None],
            labels,
        ),
        "left": lambda: Streamed.of(kept.balanced()[0], by_row),
        "right": lambda: Streamed.of(kept.balanced()[1], by_col),
        "scores": lambda: Streamed.of(kept.u * svd.s[: result.k], by_row),
        "loadings": lambda: Streamed.of(kept.v, by_col),
        "means": lambda: Streamed.of(result.means * scales, by_col),
        "scales": lambda: Streamed.of(scales, by_col),
    }


def _complement(basis: Floats) -> Floats:
    if len(basis) == basis.shape[1]:
        return basis[:, :0]
    if len(basis) > _LONGEST_FULL_BASIS:
        raise TooLarge(
            f"This basis has {len(basis):,} rows; the limit is {_LONGEST_FULL_BASIS:,}. Its projector has none."
        )
    return np.linalg.qr(basis, mode="complete")[0][:, basis.shape[1] :]


def _completed(basis: Floats) -> Floats:
    return np.hstack([basis, _complement(basis)])


def _projector_off(basis: Floats) -> Streamed:
    onto = Streamed.product(basis, basis)

    def blocks() -> Iterator[Floats]:
        start = 0
        for block in onto.blocks:
            yield np.eye(len(block), len(basis), k=start) - block
            start += len(block)

    return Streamed(onto.shape, blocks())
