"""Real and noisy data."""

import numpy as np

from benchmarks import peers
from benchmarks.bench import geometric_mean, header, row, timed
from benchmarks.generated import ratings


def classical(bench):
    """ENM and APGL with default parameters, against column means"""
    header("set", "column means", "enm", "seconds", "apgl", "seconds")
    for name in {"image_camera", "ml_latest_small"} & set(bench.real_sets()):
        case = bench.cases.real(name)
        known = case.observed
        counts = np.bincount(known.col, minlength=known.shape[1])
        means = np.where(counts, known.sum(axis=0) / np.maximum(counts, 1), known.data.mean())
        runs = bench.solve(case, "enm"), bench.solve(case, "apgl")
        row(name, case.error(means[case.cols]), *(figure for run in runs for figure in (run.error, run.seconds)))


def low_rank_peers(bench):
    """auto against the best recorded low-rank peer, and how much of the hidden cells its 90% intervals cover"""
    header(
        "set",
        "error",
        "best low-rank peer",
        "ratio",
        "hidden cells",
        "covered",
        "error in the widest third over the narrowest",
    )
    ratios = []
    for name in bench.real_sets():
        case, recorded = bench.cases.real(name), [peer for peer in bench.cases.peers() if peer["set"] == name]
        best = min(float(peer["error"]) for peer in recorded if peer["low_rank"] == "yes")
        run = bench.solve(case, request={"interval": 0.9})
        values, lower, upper = (np.array(run.predictions[part]) for part in ("values", "lower", "upper"))
        narrow, _, wide = np.array_split(np.abs(values - case.truth)[np.argsort(upper - lower)], 3)
        covered = np.mean((lower <= case.truth) & (case.truth <= upper))
        row(name, run.error, best, run.error / best, len(values), covered, wide.mean() / narrow.mean())
        ratios += [run.error / best] * (recorded[0]["kind"] != "image")
    if ratios:
        print(f"\nGeometric mean of the ratios, without the images: {geometric_mean(ratios):.3f}")


def ratings_speed(bench):
    """auto's whole job on ratings, against myFM and against cmfrec and softImpute with their tuning"""
    header("set", "tool", "error", "seconds", "over auto's seconds")
    cases = {name: bench.cases.real(name) for name in bench.real_sets("ratings")}
    for name, case in (cases | {"generated, 1 million": ratings(20_000, 5000, 1_000_000, 0)}).items():
        ours = min((bench.solve(case) for _ in range(3)), key=lambda run: run.seconds)
        row(name, "auto", ours.error, ours.seconds, 1)
        others = {"myFM": timed(peers.myfm, case), "cmfrec": timed(peers.tuned_cmfrec, case)}
        for tool, (guess, seconds) in (
            others | ({"softImpute": peers.tuned_soft_impute(case)} if peers.HAS_R else {})
        ).items():
            clipped = np.clip(guess, case.observed.data.min(), case.observed.data.max())
            row(name, tool, case.error(clipped), seconds, seconds / ours.seconds)


SUITES = [classical, low_rank_peers, ratings_speed]
