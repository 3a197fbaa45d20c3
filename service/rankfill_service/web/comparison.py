"""Several completions side by side. One is called the best only on the same entries, in the same units."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from rankfill.kernels.arrays import rms
from rankfill.model.model import Model
from rankfill.preprocessing.standardization import column_deviations
from rankfill_service.web import figures
from rankfill_service.web.report import Page, Result, Table
from rankfill_service.web.sheet import shown

_FEWEST_COMMON = 50


@dataclass(frozen=True)
class Run:
    name: str
    result: Result
    model: Model

    def has_data_of(self, other: Run) -> bool:
        own, theirs = self.model.observed, other.model.observed
        parts = zip((own.starts, own.cols, own.values), (theirs.starts, theirs.cols, theirs.values), strict=True)
        return own.shape == theirs.shape and all(np.array_equal(one[:], two[:]) for one, two in parts)


def comparison_page(runs: list[Run], command: str) -> Page:
    is_same = all(run.has_data_of(runs[0]) for run in runs[1:])
    shares = _shares(runs) if is_same else []
    verdict = "These jobs ran on different data, so their errors cannot be compared."
    if shares:
        best = runs[int(np.argmin(shares))].name
        verdict = f"On the same hidden cells and in the same units, {best} has the lowest error."
    elif is_same:
        verdict = "These jobs were not tested on the same cells, so their errors cannot be compared."
    table = Table("The runs", ["Error, as a share of the column means'", "Rank", "Iterations", "Seconds"], [])
    for at in np.argsort(shares, kind="stable").tolist() if shares else range(len(runs)):
        result, error = runs[at].result, f"{shown(100 * shares[at])}%" if shares else "not comparable"
        table.rows.append(
            [runs[at].name, error, str(result["rank"]), str(result["iterations"]), f"{result['solve_seconds']:.2f}"]
        )
    notes = [f"{run.name}: {warning['message']}" for run in runs for warning in run.result["warnings"]]
    plots = {"Convergence": figures.convergence({run.name: run.result["history"] for run in runs})}
    return Page("Comparison", command, verdict, notes, table=table, figures=plots)


def _shares(runs: list[Run]) -> list[float]:
    """On the cells that all were tested on. Where any has put each column in its own units, all do."""
    tested = [run.model.diagnostics.tested for run in runs if run.model.diagnostics.tested is not None]
    if len(tested) < len(runs):
        return []
    observed = runs[0].model.observed
    keys = [own[0].astype(np.int64) * observed.shape[1] + own[1].astype(np.int64) for own in tested]
    common = reduce(np.intersect1d, keys)
    if len(common) < min(_FEWEST_COMMON, *map(len, keys)):
        return []
    by_column = any(run.result["validation"]["unit"] != "data" for run in runs)
    units = column_deviations(observed)[common % observed.shape[1]] if by_column else 1.0
    shared = [
        own[2:, np.intersect1d(own_keys, common, return_indices=True)[1]] / units
        for own, own_keys in zip(tested, keys, strict=True)
    ]
    baseline = rms(shared[0][1])
    return [rms(errors) / baseline for errors, _ in shared] if baseline else []
