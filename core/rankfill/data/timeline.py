"""When each row of a matrix was, and whose it is."""

from dataclasses import dataclass, field, replace

import numpy as np

from rankfill.data.categories import Categories, joined_codes
from rankfill.data.labels import Names
from rankfill.kernels.arrays import Floats, Indices

DAY = 86_400.0
WEEK, YEAR = 7 * DAY, 365.2425 * DAY


@dataclass(frozen=True, eq=False)
class Timeline:
    times: Floats
    """For each row, or with axis 1 each column. NaN where it is not known."""
    is_dated: bool = False
    """Whether they are seconds since 1970, and not just numbers."""
    axis: int = 0
    groups: Categories | None = None
    """The keys that together name a row's entity."""
    sources: Names | None = None
    """The columns that the times were read from."""
    date_order: str | None = None
    key_cols: Indices = field(default_factory=lambda: np.zeros(0, np.int64))
    """The columns of the matrix that are a time or a key."""
    is_stated: bool = False

    def followed_by(self, new: Timeline) -> Timeline:
        """With new rows, whose keys have the same codes. Those with an entity and no time come next in time."""
        times, groups = new.times, self.groups
        if groups and new.groups:
            groups = replace(groups, codes=np.vstack([groups.codes, new.groups.codes]))
            if np.isnan(times).all() and len(instants := np.unique(self.times[~np.isnan(self.times)])) > 1:
                times = np.full(len(times), instants[-1] + np.median(np.diff(instants)))
        return replace(self, times=np.append(self.times, times), groups=groups)

    def entities(self, without_key: int | None = None) -> Indices:
        """Each row's entity, as a code from 0."""
        entities: Indices = np.zeros(len(self.times), np.int64)
        for at, codes in enumerate(self.groups.codes.T if self.groups else ()):
            entities = entities if at == without_key else joined_codes(entities, codes + 1)
        return entities

    def extended(self, count: int) -> Timeline:
        """With more rows, or columns, whose time and keys are not known."""
        groups = self.groups and replace(
            self.groups, codes=np.pad(self.groups.codes, ((0, count), (0, 0)), constant_values=-1)
        )
        return replace(self, times=np.pad(self.times, (0, count), constant_values=np.nan), groups=groups)

    @property
    def source_names(self) -> list[str]:
        return self.sources.array.to_pylist() if self.sources else []

    @property
    def group_names(self) -> list[str]:
        return self.groups.titles if self.groups and self.groups.names else []
