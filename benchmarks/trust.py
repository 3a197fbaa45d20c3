"""Whether the error figure, the intervals and the warnings can be believed."""

import warnings
from itertools import product

import numpy as np

import rankfill
from benchmarks.bench import header, row
from benchmarks.gaps import GAPS, real_tables

_DOUBTS = {
    "error_is_lower_bound",
    "underdetermined",
    "uncalibrated",
    "not_converged",
    "disconnected",
    "no_better_than_means",
}


def honesty(bench):
    """The reported error over the true one, and what 90% intervals cover, for each real set and kind of gap"""
    header("set", "gaps", "seed", "hidden", "true error", "reported over true", "covered", "doubts")
    figures = []
    for name, kind, seed, data, cells, truth, deviations in _with_gaps(bench):
        fit = quiet_fit(data, interval=0.9)
        found, validation = at_cells(fit, cells), fit.result["validation"] or {"rmse": np.nan, "unit": "data"}
        errors = (found["values"] - truth) / (1 if validation["unit"] == "data" else deviations[cells[1]])
        covered, doubts = np.mean((found["lower"] <= truth) & (truth <= found["upper"])), doubts_of(fit)
        figures.append((validation["rmse"] / _rms(errors), covered, bool(doubts)))
        row(name, kind, seed, len(truth), _rms(errors), *figures[-1][:2], ", ".join(doubts))
    ratios, covered, warned = np.array(figures).T
    print(f"\nOf {len(ratios)}, within 0.8 to 1.25 of the truth: {np.mean(abs(np.log(ratios)) <= np.log(1.25)):.1%}.")
    print(f"Median: {np.nanmedian(ratios):.3f}. Under 0.6 unwarned: {np.sum((ratios < 0.6) & (warned == 0))}.")
    print(f"Covered 87 to 93%: {np.mean(abs(covered - 0.9) <= 0.03):.1%}. On average: {covered.mean():.1%}.")


def gross_errors(bench):
    """The error with 1% of the cells multiplied by 100, and on clean data with and without the screen"""
    header("set", "seed", "clean", "over `keep`", "suspects", "spoiled over clean", "stand out", "named")
    figures = []
    for table, seed in product(real_tables(bench), bench.options.seeds):
        hidden = table.hidden("scattered", seed)
        clean = np.where(hidden, np.nan, table.truth)
        spoiled = np.where(np.random.default_rng([seed, 1]).random(clean.shape) < 0.01, 100 * clean, clean)
        low, high = np.nanmin(table.truth, axis=0), np.nanmax(table.truth, axis=0)
        stand_out = (spoiled > high + (high - low)) | (spoiled < low - (high - low))
        fits = quiet_fit(clean), quiet_fit(clean, outliers="keep"), quiet_fit(spoiled)
        own, kept, hurt = (_rms(((fit.array() - table.truth) / _deviations(table.truth))[hidden]) for fit in fits)
        alarms, named = (_suspects(fit) for fit in fits[::2])
        figures.append((own / kept, hurt / own, stand_out.sum(), (named & stand_out).sum()))
        row(table.name, seed, own, own / kept, alarms.sum(), *figures[-1][1:])
    costs, rises, stand_out, named = np.array(figures).T
    print(
        f"\nSpoiled over clean: median {np.median(rises):.3f}, 1.1 at most in {np.sum(rises <= 1.1)} of {len(rises)}."
    )
    print(f"Named: {named.sum() / stand_out.sum():.1%}. Clean over `keep`: at most {costs.max():.4f}.")


SUITES = [honesty, gross_errors]


def quiet_fit(data, **request):
    with warnings.catch_warnings(action="ignore"):
        return rankfill.fit(data, **request)


def at_cells(fit, cells):
    return fit._ask("predict", rows=cells[0], cols=cells[1])


def doubts_of(fit):
    return sorted(_DOUBTS & {warning["code"] for warning in fit.result["warnings"]})


def _with_gaps(bench):
    """Ratings have no runs or outages to hide, and a single column has no other to depend on."""
    for table, kind, seed in product(real_tables(bench), GAPS, bench.options.seeds):
        if (hidden := table.hidden(kind, seed)).any():
            data = np.where(hidden, np.nan, table.truth)
            yield table.name, kind, seed, data, np.nonzero(hidden), table.truth[hidden], _deviations(data)
    for name, seed in product(bench.real_sets("ratings"), bench.options.seeds):
        case = bench.cases.real(name, seed)
        yield name, "scattered", seed, case.observed, (case.rows, case.cols), case.truth, None


def _suspects(fit):
    named = np.zeros((fit.result["n_rows"], fit.result["n_cols"]), dtype=bool)
    if fit.result["suspects"]:
        named[*fit.frame("suspects").iloc[:, :2].to_numpy(int).T] = True
    return named


def _deviations(values):
    deviations = np.nan_to_num(np.nanstd(values, axis=0))
    return np.where(deviations > 0, deviations, 1)


def _rms(values):
    return float(np.sqrt(np.mean(values**2)))
