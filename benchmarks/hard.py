"""Generated matrices whose entries barely determine them, or do not."""

from collections import Counter

import numpy as np

from benchmarks.bench import header, row
from benchmarks.trust import doubts_of, quiet_fit

_CASES_A_KIND = 250


def hard_cases(bench):
    """Of each kind: how many answers are right, warned of, inside their 90% intervals, or none of these"""
    header("kind", *(verdicts := ("right", "warned", "covered", "silently wrong")), "any warning")
    for number, kind in enumerate(KINDS):
        counts = Counter()
        for case in range(_CASES_A_KIND * (1 + 3 * (kind is easy))):
            counts.update(judged(kind, [bench.options.seeds[0], number, case]))
        row(kind.__name__, *(counts[name] for name in (*verdicts, "any warning")))


SUITES = [hard_cases]


def judged(kind, seed):
    """On the hard gaps alone. Right is within three times the noise, or 1% of the variation. Covered is 75% of them."""
    rng = np.random.default_rng(seed)
    (m, n), rank, noise = rng.integers(40, 120, 2), int(rng.integers(2, 7)), rng.choice([0, 0, 0.02, 0.1])
    truth = rng.standard_normal((m, rank)) @ rng.standard_normal((rank, n)) / np.sqrt(rank)
    truth += noise * rng.standard_normal((m, n))
    known, hard = kind(truth, rank, rng)
    fit, hard = quiet_fit(np.where(known, truth, np.nan), interval=0.9), hard & ~known
    if np.sqrt(np.mean((fit.array() - truth)[hard] ** 2)) < 3 * noise + 0.01:
        yield "right"
    elif doubts_of(fit):
        yield "warned"
    else:
        inside = (fit.array("lower") <= truth) & (truth <= fit.array("upper"))
        yield "covered" if inside[hard].mean() >= 0.75 else "silently wrong"
    if fit.result["warnings"]:
        yield "any warning"


def easy(truth, rank, rng):
    return rng.random(truth.shape) < rng.uniform(0.55, 0.9), True


def thin_lines(truth, rank, rng):
    known, hard = easy(truth, rank, rng)[0], np.zeros(truth.shape, dtype=bool)
    lines, flags = (known, hard) if rng.random() < 0.5 else (known.T, hard.T)
    for at in rng.choice(len(lines), rng.integers(1, 4), replace=False):
        lines[at], flags[at] = rng.permutation(lines.shape[1]) < rng.integers(1, rank + 1), True
    return known, hard


def weak_joins(truth, rank, rng):
    """Two blocks that share fewer columns than the rank."""
    (m, n), shared = truth.shape, rng.integers(1, rank)
    of_row, of_col = rng.permutation(m) < m * rng.uniform(0.35, 0.65), rng.permutation(n)
    inside = (of_row[:, None] == (of_col < n // 2)) | (of_col < shared)
    return inside & (rng.random(truth.shape) < rng.uniform(0.7, 1)), ~inside


def offsets(truth, rank, rng):
    truth += 10 ** rng.uniform(2, 9) * (1 + rng.choice([0, 1]) * rng.random(truth.shape[1]))
    return easy(truth, rank, rng)


def near_the_limit(truth, rank, rng):
    return rng.random(truth.shape) < rng.uniform(0.8, 2) * rank * (sum(truth.shape) - rank) / truth.size, True


KINDS = [thin_lines, weak_joins, offsets, near_the_limit, easy]
