"""Real tables, and the ways in which their cells go missing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Table:
    """Rows are records or times."""

    name: str
    truth: np.ndarray

    def hidden(self, kind, seed):
        return GAPS[kind](self.truth, np.random.default_rng(seed))


def real_tables(bench):
    """The dense sets of cases.py, and the number columns of those in tables.py."""
    for name in bench.real_sets("table", "panel", "image"):
        values = np.load(bench.options.cases / "data" / f"{name}.npz")["x"].astype(float)
        yield Table(name, _complete_part(values.T if name in ("fertility", "hangzhou_metro") else values))
    for name, source in bench.tables.SOURCES.items() if bench.options.cases else ():
        if name in (bench.options.sets or [name]):
            frame = bench.tables.case(name, "random").truth.drop(columns=list(source.keys))
            yield Table(name, _complete_part(frame.select_dtypes("number").to_numpy(float)))


def scattered(truth, rng):
    return rng.random(truth.shape) < 0.2


def runs(truth, rng):
    return np.column_stack([_stretches(len(truth), rng) for _ in truth.T])


def outages(truth, rng):
    return np.repeat(_stretches(len(truth), rng)[:, None], truth.shape[1], axis=1)


def dependent(truth, rng):
    """A third of the columns stay whole, and their ranks set the odds of a gap in the others."""
    n = truth.shape[1]
    causes = rng.choice(n, max(n // 3, 1), replace=False)
    pull = (pd.DataFrame(truth[:, causes]).rank(pct=True).to_numpy() - 0.5) @ rng.normal(size=(len(causes), n))
    hidden = rng.logistic(size=truth.shape) < 1.5 * pull / pull.std(axis=0) - 1.2
    hidden[:, causes] = False
    return hidden


GAPS = {kind.__name__: kind for kind in (scattered, runs, outages, dependent)}


def _complete_part(values):
    """The reported error is for all gaps, and the true one can be had only where a gap was made here."""
    values = values[~np.isnan(values).all(axis=1)]
    values = values[:, np.isnan(values).mean(axis=0) <= np.median(np.isnan(values).mean(axis=0)) + 0.01]
    return values[~np.isnan(values).any(axis=1)]


def _stretches(length, rng):
    hidden, longest = np.zeros(length, dtype=bool), max(10, length // 40)
    while hidden.mean() < 0.15:
        start = rng.integers(1, length - longest)
        hidden[start : start + rng.integers(2, longest + 1)] = True
    return hidden
