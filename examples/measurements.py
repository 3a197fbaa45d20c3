"""The fewest Gaussian measurements that recover 4 of 5 trials: python -m examples.measurements"""

from bisect import bisect_left

import numpy as np

from examples.service import array, print_table, relative_error, run, upload

SOLVERS = "enm", "reweighted", "apgl"


def is_recovered(name, shape, count, seed):
    random = np.random.default_rng(seed)
    if shape:
        truth = (random.standard_normal((30, 3)) @ random.standard_normal((3, 30))).ravel()
    else:
        truth = random.standard_normal(400) * (random.permutation(400) < 30)
    operator = random.standard_normal((count, len(truth)))
    solver = {"name": name, "noise": 0}
    job = run(
        "recoveries",
        operator={"matrix_id": upload(operator)},
        measurements=(operator @ truth).tolist(),
        shape=shape,
        solver=solver,
    )
    return relative_error(array(job, "matrix" if shape else "vector").ravel(), truth) < 1e-3


def fewest(name, shape, counts):
    def is_enough(count):
        misses = (seed for seed in range(5) if not is_recovered(name, shape, count, seed))
        return None in (next(misses, None), next(misses, None))

    return counts[bisect_left(counts[:-1], True, key=is_enough)]


if __name__ == "__main__":
    unknowns = {"30 x 30, rank 3": ([30, 30], range(180, 490, 10)), "30 of 400 entries": (None, range(60, 215, 5))}
    print_table(
        ["unknown", *SOLVERS],
        ((title, *(fewest(name, *problem) for name in SOLVERS)) for title, problem in unknowns.items()),
    )
