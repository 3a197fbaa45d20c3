"""Finds the columns of a table that name its entities."""

import numpy as np

from rankfill.data.categories import joined_codes
from rankfill.data.dataset import Dataset
from rankfill.data.reading import Reading
from rankfill.formats.grid import Grid, can_be_ids, coded_ids
from rankfill.kernels.arrays import Floats, Indices

_MOST_KEYS, _MOST_CANDIDATES = 4, 12
# The share of the rows that the time and the keys must tell apart, and how empty the table of all their pairs may be.
_TOLD_APART, _MOST_PAIRS_A_ROW = 0.9, 20
# Rows at times of their own are an entity's if a key shrinks the step from one row to the next by this factor.
_SMOOTHER, _PROBED_ROWS = 0.5, 5000


class KeyFinder:
    def __init__(self, grid: Grid, reading: Reading, dataset: Dataset) -> None:
        self._grid, self._reading, self._dataset = grid, reading, dataset

    def find(self, times: Floats, taken: list[int]) -> list[int] | None:
        """The fewest columns that tell rows of the same time apart. None where none do."""
        instants, m = np.unique(times, return_inverse=True)[1], len(times)
        candidates = {at: codes for at in self._possible_keys(taken) if 1 <= (codes := self._codes(at)).max() < m / 2}
        if instants.max() + 1 >= _TOLD_APART * m:
            return self._smoothing_key(times, candidates)
        keys: list[int] = []
        entities: Indices = np.zeros(m, np.int64)
        while len(keys) < _MOST_KEYS:
            tried = []
            for at, codes in candidates.items():
                joined, is_number = joined_codes(entities, codes), self._reading.columns[at].role == "number"
                n_apart = min(joined_codes(joined, instants).max() + 1, 0.99 * m)
                is_compact = (joined.max() + 1) * (instants.max() + 1) <= _MOST_PAIRS_A_ROW * m and joined.max() < m / 2
                # A number is a key only if it is the whole key, of a panel with few holes.
                if is_compact and not (
                    is_number and (keys or n_apart < 0.99 * m or 2 * m < joined.max() * instants.max())
                ):
                    tried.append((n_apart, not is_number, -joined.max(), -at, joined))
            if not tried:
                break
            n_apart, _, _, place, entities = max(tried, key=lambda own: own[:4])
            keys.append(-place)
            del candidates[-place]
            if n_apart >= _TOLD_APART * m:
                return sorted(keys)
        return None

    def _smoothing_key(self, times: Floats, candidates: dict[int, Indices]) -> list[int]:
        candidates = {at: codes for at, codes in candidates.items() if self._reading.columns[at].role != "number"}
        if not candidates:
            return []
        rows = np.argsort(times, kind="stable")[:_PROBED_ROWS]
        values = self._dataset.observed.dense_rows(rows)[:, :_MOST_CANDIDATES]

        def roughness(codes: Indices) -> Floats:
            """Each column's mean step from one row of an entity to its next."""
            order = np.argsort(codes, kind="stable")
            steps = np.abs(np.diff(values[order], axis=0))[np.diff(codes[order]) == 0]
            return np.nansum(steps, axis=0) / np.maximum((~np.isnan(steps)).sum(axis=0), 1) + 1e-300

        ratios = {at: np.median(roughness(codes[rows]) / roughness(0 * rows)) for at, codes in candidates.items()}
        return [best] if ratios[best := min(ratios, key=ratios.__getitem__)] < _SMOOTHER else []

    def _possible_keys(self, taken: list[int]) -> list[int]:
        observed, columns = self._dataset.observed, self._reading.columns
        first = observed.row_block(0, min(observed.shape[0], 100))
        is_code = (observed.col_counts == observed.shape[0]) & (first.col_sums(first.values % 1) == 0)
        words = [at for at, column in enumerate(columns) if column.role in ("id", "text", "category")]
        numbers = np.array(self._reading.positions("number"))[is_code].tolist()
        return [at for at in [*words, *numbers] if at not in taken and can_be_ids(self._grid.columns[at])][
            :_MOST_CANDIDATES
        ]

    def _codes(self, position: int) -> Indices:
        return coded_ids(self._grid.columns[position]).indices.to_numpy()
