"""How often each solver recovers a 100 x 100 matrix from half of its cells: python -m examples.recovery_curve"""

import argparse
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from examples.service import completion_error, print_table, with_gaps

SOLVERS = "svt", "alm", "reweighted", "enm", "auto"


def is_recovered(name, rank, seed):
    random = np.random.default_rng([rank, seed])
    truth = random.standard_normal((100, rank)) @ random.standard_normal((rank, 100))
    # The data has no noise, and saying so spares the classical solvers from finding that out.
    solver = {"name": name} | ({} if name == "auto" else {"noise": 0, "max_iterations": 3000})
    return completion_error(truth, with_gaps(truth, 0.5, random), solver) < 1e-3


def curve(ranks, trials):
    """A solver that has never succeeded at one rank is not tried at a higher one."""
    counts = dict.fromkeys(SOLVERS, trials)
    with ThreadPoolExecutor(2) as pool:
        for rank in ranks:
            for name in [name for name in SOLVERS if counts[name] not in (0, "")]:
                counts[name] = sum(pool.map(is_recovered, [name] * trials, [rank] * trials, range(trials)))
            yield rank, *counts.values()
            counts = {name: count or "" for name, count in counts.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--ranks", type=int, nargs="+", default=[5, 10, 15, 20, 26])
    options = parser.parse_args()
    print_table(["rank", *SOLVERS], curve(options.ranks, options.trials))
