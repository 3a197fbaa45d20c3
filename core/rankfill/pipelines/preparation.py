"""From a dataset to the entries that a solver is given."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rankfill.data.changes import Without
from rankfill.data.dataset import Dataset
from rankfill.data.entries import Entries, Observed
from rankfill.data.partitioned import in_parts
from rankfill.kernels.arrays import Floats, Indices
from rankfill.pipelines.options import Options
from rankfill.preprocessing import robust
from rankfill.preprocessing.ordering import Ordering
from rankfill.preprocessing.orientation import Orientation
from rankfill.preprocessing.outliers import Screen
from rankfill.preprocessing.panel import Panel, Placement
from rankfill.preprocessing.symmetry import Symmetry, is_symmetric
from rankfill.preprocessing.types import Types
from rankfill.preprocessing.units import detect_scaling
from rankfill.solvers.base import Solver

_FEWEST_VALUES = 30


@dataclass(frozen=True, eq=False)
class Prepared:
    known: Observed
    """The dataset's entries, with their mirror images if the matrix is symmetric."""
    symmetry: Symmetry | None
    suspects: Observed | None
    entries: Entries
    """The known ones less the suspects, where they are worked on."""
    orientation: Orientation
    ordering: Ordering
    by_row: bool
    """Whether the variables are the rows. In a table they are the columns, and otherwise the shorter side."""

    @classmethod
    def of(cls, dataset: Dataset, options: Options, spread_out: Callable[[Observed], Entries]) -> Prepared:
        solver, known, symmetric = options.solver, dataset.observed, options.symmetric
        if symmetric is None:
            symmetric = not (solver.states_problem or solver.keeps_orientation) and is_symmetric(known, dataset.labels)
        symmetry = Symmetry.of(known) if symmetric else None
        known, entries = (symmetry.entries, in_parts(symmetry.entries)) if symmetry else (known, spread_out(known))
        orientation = _orientation(entries, solver, symmetric)
        has_use_for_order, timeline = solver.wants_corrections and entries.density < 1, dataset.timeline
        timed = (
            Panel.of(timeline, Placement.of(timeline, known.shape))
            if timeline and has_use_for_order and not symmetry
            else None
        )
        if suspects := _suspects_in_time(entries, orientation, timed) if options.resists_outliers else None:
            if symmetry:
                suspects = Symmetry.of(suspects).entries
            entries = entries.changed(Without(suspects))
            orientation = _orientation(entries, solver, symmetric)
        ordering, insists = Ordering([]), bool(timeline and timeline.is_stated)
        if has_use_for_order:
            ordering = Ordering.of(entries, orientation, solver.stated_axes, timed, insists, options.periods)
        by_row = known.shape[0] < known.shape[1] and dataset.stated_types is None and dataset.categories is None
        return cls(known, symmetry, suspects, entries, orientation, ordering, by_row)

    def features(self, dataset: Dataset) -> tuple[Floats | None, Floats | None]:
        """As the solver sees the matrix."""
        orientation = self.orientation
        rows, cols = (
            own if own is None else own[filled]
            for own, filled in (
                (dataset.row_features, orientation.filled_rows),
                (dataset.col_features, orientation.filled_cols),
            )
        )
        return (cols, rows) if orientation.transposed else (rows, cols)

    def types(self, stated: Indices | None, is_open: bool, is_exact: bool) -> Types:
        """Unless they are open, only those that the caller has stated. Exactly low-rank numbers have no other scale."""
        if stated is not None and not is_open:
            stated = np.maximum(stated, 0) if stated.max() > 0 else None
        if self.symmetry or (stated is None and (is_exact or not is_open)):
            return Types.none()
        types = Types.of(self.entries, stated, self.by_row)
        return types.without_amounts(stated < 0) if is_exact and stated is not None else types


def _suspects_in_time(entries: Entries, orientation: Orientation, timed: Panel | None) -> Observed | None:
    """The rows above and below bear a value out, so they must be its neighbours in time."""
    if timed is None or (ordered := timed.sorted(entries)) is entries:
        return _suspects(entries, orientation)
    found = _suspects(ordered, Orientation.of(ordered, orientation.scaling))
    return found and timed.unsorted(found)


def _suspects(entries: Entries, orientation: Orientation) -> Observed | None:
    """Gross errors can make records look like variables in units of their own, so the other way is tried first."""
    m, n = orientation.observed.shape
    if m < n and (found := Screen(orientation.observed.T).suspects()):
        suspects = orientation.restore_entries(found.T)
        if (
            m < _FEWEST_VALUES
            or Orientation.of(entries.changed(Without(suspects)), None).scaling != orientation.scaling
        ):
            return suspects
    found = Screen(orientation.observed).suspects() if m >= min(n, _FEWEST_VALUES) else None
    return found and orientation.restore_entries(found)


def _orientation(observed: Entries, solver: Solver, symmetric: bool) -> Orientation:
    scaling = solver.scaling or ("none" if solver.states_problem or symmetric else None)
    if scaling is None and (solver.is_robust or solver.keeps_orientation):
        found = detect_scaling(robust.winsorized(observed.whole()) if solver.is_robust else observed)
        scaling = "none" if found == "rows" and solver.keeps_orientation else found
    return (Orientation.unchanged if solver.keeps_orientation else Orientation.of)(observed, scaling)
