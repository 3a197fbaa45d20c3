"""Tables as people bring them: with words, amounts, dates and entities."""

from itertools import product

import numpy as np
import pandas as pd
import scipy

from benchmarks import table_peers
from benchmarks.bench import geometric_mean, header, row, timed
from benchmarks.trust import at_cells, quiet_fit

# Chen et al.'s best published error on each of the masks of the Hangzhou metro.
_PUBLISHED = {
    ("cells", 0.3): 24.95,
    ("cells", 0.7): 28.25,
    ("cells", 0.9): 34.44,
    ("days", 0.3): 47.38,
    ("days", 0.7): 41.83,
    ("hours", 0.3): 28.64,
}


def typed_tables(bench):
    """auto against the best peer on mixed and skewed tables, side by side"""
    _against_peers(bench, bench.tables.SOURCES, ("mixed", "skewed"))


def timed_tables(bench):
    """auto against the best peer on series and panels, side by side. Only the peers are told the period"""
    _against_peers(bench, bench.tables.SOURCES, ("series", "panel"))


def unseen_tables(bench):
    """The same on public sets that no default was chosen on"""
    source = bench.tables.Source
    sources = {
        "house_prices": source("mixed", "AER/HousePrices"),
        "car_seats": source("mixed", "ISLR/Carseats"),
        "teachers": source("mixed", "AER/TeachingRatings", drop=("prof",)),
        "baseball": source("mixed", "ISLR/Hitters"),
        "doctor_visits": source("mixed", "AER/NMES1988"),
        "cigarettes": source("panel", "plm/Cigar", ("state", "year")),
        "guns": source("panel", "AER/Guns", ("state", "year"), ("law",)),
        "temperatures": source("series", "datasets/nottem", drop=("time",), start="1920-01", step="MS", period=12),
        "gas": source("series", "datasets/UKgas", drop=("time",), start="1960-01", step="QS", period=4),
        "stocks": source("series", "datasets/EuStockMarkets", start="1991-07-01", step="B"),
    }
    _against_peers(bench, sources, ("mixed",))
    _against_peers(bench, sources, ("series", "panel"))


def metro(bench):
    """auto on the Hangzhou metro, under the masks of the published runs"""
    header("gaps", "share", "error", "over the published", "reported over true", "covered", "seconds")
    ratios = []
    for (gaps, share), published in _PUBLISHED.items():
        case = bench.cases.metro(gaps, share)
        fit, seconds = timed(quiet_fit, case.observed, interval=0.9)
        found = at_cells(fit, (case.rows, case.cols))
        error, covered = case.error(found["values"]), (found["lower"] <= case.truth) & (case.truth <= found["upper"])
        ratios.append(error / published)
        row(gaps, share, error, ratios[-1], fit.result["validation"]["rmse"] / error, covered.mean(), seconds)
    print(f"\nGeometric mean: {geometric_mean(ratios):.3f}")


def pooled_draws(bench):
    """How often Rubin's 95% intervals from 10 draws cover the truth, in tables of 300 rows with gaps at random"""
    header("missing", "simulations", "mean", "slope", "share")
    for share in 0.2, 0.5:
        covered = [
            _covers(np.random.default_rng([bench.options.seeds[0], trial]), share)
            for trial in range(bench.options.trials)
        ]
        row(share, len(covered), *np.mean(covered, axis=0))


SUITES = [typed_tables, timed_tables, unseen_tables, metro, pooled_draws]


def _against_peers(bench, sources, kinds):
    header("set", "gaps", "seed", "error", "words", "reported over true", "covered", "seconds", "peers' seconds")
    sources = {
        name: own for name, own in sources.items() if own.kind in kinds and name in (bench.options.sets or sources)
    }
    figures, speeds = [], {}
    for (name, gaps), seed in product(bench.tables.all_cases(sources), bench.options.seeds):
        case = bench.tables.case(name, gaps, seed, sources)
        if not figures:
            quiet_fit(case.given)
        filled, seconds = timed(lambda given: quiet_fit(given)._completed(given), case.given)
        others = {peer: timed(fill, case) for peer, fill in table_peers.BY_KIND[case.source.kind].items()}
        error, words = (
            judge(filled) / max(min(judge(other) for other, _ in others.values()), 1e-3)
            for judge in (case.error, case.wrong_words)
        )
        figures.append((error, words, *_honesty(case)))
        for peer, (_, own) in others.items():
            speeds.setdefault(peer, []).append(own / seconds)
        row(
            name, gaps, seed, *figures[-1], seconds, ", ".join(f"{peer} {own:.2f}" for peer, (_, own) in others.items())
        )
    if figures:
        errors, words, reported, covered = np.array(figures).T
        print(f"\nError over the best peer's: geometric mean {geometric_mean(errors):.3f}, worst {errors.max():.3f}.")
        print(f"Words: {geometric_mean(words[words > 0]) if (words > 0).any() else np.nan:.3f}.", end=" ")
        print(f"Reported within 0.8 to 1.25: {np.mean(abs(np.log(reported)) <= np.log(1.25)):.0%}.", end=" ")
        print(f"Covered 85 to 95%: {np.mean(abs(covered - 0.9) <= 0.05):.0%}.")
        print("Times as fast:", ", ".join(f"{peer} {geometric_mean(own):.1f}" for peer, own in speeds.items()), "\n")


def _honesty(case):
    fit = quiet_fit(case.given, interval=0.9)
    names, validation = fit.labels["cols"], fit.result["validation"] or {"rmse": np.nan, "unit": "data"}
    hidden, truth = case.hidden[names].to_numpy(), case.truth[names].to_numpy(float)
    units = 1 if validation["unit"] == "data" else case.given[names].std(ddof=0).to_numpy()
    error = np.sqrt(np.mean(((fit.array() - truth) / units)[hidden] ** 2))
    return validation["rmse"] / error, ((fit.array("lower") <= truth) & (truth <= fit.array("upper")))[hidden].mean()


def _covers(random, share, n_rows=300, n_draws=10):
    """`z` is always known, and makes gaps in the others more likely. The truth is 1, 0.6 and a half."""
    z = random.standard_normal(n_rows)
    x = 0.5 * z + random.standard_normal(n_rows)
    y = 1 + 0.6 * x + 0.8 * random.standard_normal(n_rows)
    word = np.where(random.random(n_rows) < scipy.special.expit(x + 0.5 * z), "yes", "no")
    gaps = random.random((n_rows, 3)) < 2 * share * scipy.special.expit(z)[:, None]
    fit = quiet_fit(pd.DataFrame({"x": x, "y": y, "word": word}).mask(gaps).assign(z=z), draws=n_draws)
    estimates, variances = np.zeros((2, n_draws, 3))
    for index in range(n_draws):
        table = fit.frame("draw", index=index)
        line, is_yes = scipy.stats.linregress(table.x, table.y), table.word == "yes"
        estimates[index] = table.y.mean(), line.slope, is_yes.mean()
        variances[index] = table.y.var() / n_rows, line.stderr**2, is_yes.var() / n_rows
    between = (1 + 1 / n_draws) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    margins = scipy.stats.t.ppf(0.975, (n_draws - 1) * (total / between) ** 2) * np.sqrt(total)
    return abs(estimates.mean(axis=0) - [1, 0.6, 0.5]) <= margins
