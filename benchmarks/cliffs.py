"""Whether error, time and memory change gradually with the size of a table and the share known."""

import tracemalloc

import numpy as np

from benchmarks.bench import header, row, timed
from benchmarks.trust import quiet_fit
from tests.problems import drifting

_SWEEPS = {
    "rows": [(m * scale, 5, 0.7) for scale in (1000, 10_000, 100_000) for m in (1, 2, 5)]
    + [(1_000_000, 5, 0.7), (2_000_000, 5, 0.7)],
    "columns": [(1200, n * scale, 0.7) for scale in (1, 10, 100) for n in (5, 10, 20)] + [(1200, 5000, 0.7)],
    "known": [(10_000, 20, share) for share in np.geomspace(0.9, 0.03, 16).round(3).tolist()],
}


def cliffs(bench):
    """auto on drifting series, with the rows, the columns and the share known each swept in turn"""
    header("rows", "columns", "known", "error", "over the step before", "seconds", "MB", "both over a tenth the size")
    _measured(300, 5, 0.7, 0)  # The first job in a process is slower.
    for name, steps in _SWEEPS.items():
        before, costs = None, {}
        for m, n, share in steps if name in (bench.options.sets or _SWEEPS) else ():
            error, *costs[m * n] = _measured(m, n, share, bench.options.seeds[0])
            tenth = costs.get(m * n / 10)
            growth = "{:.1f}, {:.1f}".format(*np.divide(costs[m * n], tenth)) if tenth else ""
            row(m, n, share, error, error / (before or error), *costs[m * n], growth)
            before = error


SUITES = [cliffs]


def _measured(m, n, share, seed):
    """The error, the seconds, and the peak of memory. Tracing that takes time, so it has a run of its own."""
    truth, data = drifting((m, n), share, seed)
    filled, seconds = timed(lambda: quiet_fit(data).array())
    tracemalloc.start()
    quiet_fit(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return float(np.sqrt(np.mean((filled - truth)[np.isnan(data)] ** 2))), seconds, peak / 1e6
