"""Real and noisy data."""

from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import svds

from benchmarks import peers
from benchmarks.bench import geometric_mean, header, row, timed
from benchmarks.generated import noisy, ratings, with_runs
from tests.problems import as_sparse

_PEERS = "forest", "iterative", "neighbours", "interpolate", "biharmonic", "softImpute", "myFM"
_TIME_AXIS = {"air_quality_uci": 0, "fertility": 1, "hangzhou_metro": 1}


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


def apgl(bench):
    """APGL at a given penalty against softImpute, which is told the solution's rank plus 5. Values are centred"""
    header("set", "penalty", "rank", "its objective over ours", "its seconds", "ours to that", "ratio", "to the end")
    seed = bench.options.seeds[0]
    cases = {name: bench.cases.real(name, seed) for name in bench.real_sets("ratings")} | {
        "1 million ratings": ratings(20_000, 5000, 1_000_000, seed),
        "uniform, 1 million": noisy((4800, 1800), 10, 10**6, 0.5, seed),
    }
    for name, case in cases.items() if peers.has_r("softImpute") else ():
        case.observed.data -= case.observed.data.mean()
        for share in (0.3, 0.15) if case.observed.nnz < 10**6 else (0.3,):  # Or the rank runs to hundreds.
            penalty = share * float(svds(case.observed, 1, return_singular_vectors=False, rng=0)[0])
            ours = bench.solve(case, "apgl", {"validation": False}, penalty=penalty).result
            objective, theirs = peers.soft_impute_at(case, penalty, min(ours["rank"] + 5, min(case.observed.shape) - 1))
            # While the penalty is still falling, the history's objective is above the stated problem's.
            seconds = next((step["seconds"] for step in ours["history"] if step["objective"] <= objective), np.inf)
            ratio = objective / ours["history"][-1]["objective"]
            row(name, penalty, ours["rank"], f"{ratio:.6f}", theirs, seconds, theirs / seconds, ours["solve_seconds"])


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
        case = bench.cases.real(name)
        recorded = [peer for peer in bench.cases.peers() if peer["set"] == name]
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
            others | ({"softImpute": peers.tuned_soft_impute(case)} if peers.has_r("softImpute") else {})
        ).items():
            clipped = np.clip(guess, case.observed.data.min(), case.observed.data.max())
            row(name, tool, case.error(clipped), seconds, seconds / ours.seconds)


def all_peers(bench):
    """auto's whole job against every other kind of imputer, rerun on the same split: error, and (seconds)"""
    header("set", "seed", "auto", "low-rank part", *_PEERS, "over the best peer", "forest's time over auto's")
    for seed in bench.options.seeds:
        ratios = []
        for name, kind in bench.real_sets().items():
            case = bench.cases.real(name, seed)
            ours, part = bench.solve(case), bench.solve(case, corrections=False)
            others = {peer: _run_peer(peer, case, name, kind) for peer in _PEERS if _applies(peer, name, kind)}
            ratios.append(ours.error / min(error for error, _ in others.values()))
            figures = (ours.error, ours.seconds), (part.error, part.seconds), *map(others.get, _PEERS)
            speed = others["forest"][1] / ours.seconds if "forest" in others else ""
            row(name, seed, *(f"{pair[0]:.4g} ({pair[1]:.1f})" if pair else "" for pair in figures), ratios[-1], speed)
        if ratios:
            row("geometric mean", seed, *[""] * (len(_PEERS) + 2), geometric_mean(ratios), "")


def long_runs(bench):
    """A tenth of the cells hidden in day-long runs, or in runs that reach the last time slot"""
    header("set", "gaps", "auto", "reported", "low-rank part", "interpolate", "forest")
    for name, day in ("hangzhou_metro", 108), ("air_quality_uci", 24):
        for to_the_end in (False, True) if name in bench.real_sets() else ():
            matrix = np.load(bench.options.cases / "data" / f"{name}.npz")["x"].astype(float)
            case = with_runs(matrix, _TIME_AXIS[name], day, to_the_end)
            kind = bench.real_sets()[name]
            ours, part = bench.solve(case), bench.solve(case, corrections=False)
            others = (_run_peer(peer, case, name, kind)[0] for peer in ("interpolate", "forest"))
            row(
                name,
                "to the end" if to_the_end else "days",
                ours.error,
                ours.result["validation"]["rmse"],
                part.error,
                *others,
            )


def nonnegative(bench):
    """Non-negative factors of scikit-learn's digits, against the best of its NMF's starts, run to its own tolerance"""
    from sklearn.datasets import load_digits
    from sklearn.decomposition import NMF

    header("rank", "error over scikit-learn's best", "seconds", "scikit-learn's seconds for that", "ratio")
    api = bench.server.api
    digits = load_digits().data
    held = {"nonnegative": True}
    for rank in 5, 10, 16, 25:
        request = {
            "matrix_id": api.upload(digits),
            "solver": {"name": "glrm", "rank": rank, "left": held, "right": held},
        }
        job = min((api.run(**request) for _ in range(3)), key=lambda job: job["result"]["solve_seconds"])
        fits = (
            timed(NMF(rank, init=start, max_iter=5000, random_state=0).fit, digits)
            for start in ("nndsvd", "nndsvda", "random")
        )
        best, theirs = min(fits, key=lambda fit: fit[0].reconstruction_err_)
        error = np.linalg.norm(api.array(job["id"], "fitted") - digits)
        seconds = job["result"]["solve_seconds"]
        row(rank, error / best.reconstruction_err_, seconds, theirs, theirs / seconds)


def _applies(peer, name, kind):
    if peer == "softImpute":
        return peers.has_r("softImpute") and kind != "image"
    if peer == "interpolate":
        return name in _TIME_AXIS
    return kind in {"myFM": ["ratings"], "biharmonic": ["image"]}.get(peer, ["table", "panel"])


def _run_peer(peer, case, name, kind):
    """Tables are standardised, the long side or time runs down, and predictions are clipped to the observed range."""
    matrix = peers.dense(case)
    center, scale = (np.nanmean(matrix, axis=0), np.nanstd(matrix, axis=0) + 1e-12) if kind == "table" else (0.0, 1.0)
    matrix = (matrix - center) / scale
    axis = 0 if kind == "table" else None
    if peer in ("myFM", "softImpute"):
        scaled = replace(case, observed=as_sparse(matrix))
        guess, seconds = timed(peers.myfm, scaled) if peer == "myFM" else peers.tuned_soft_impute(scaled)
    else:
        turned = _TIME_AXIS[name] if peer == "interpolate" else matrix.shape[0] < matrix.shape[1]
        filled, seconds = timed(getattr(peers, peer), matrix.T if turned else matrix)
        guess = (filled.T if turned else filled)[case.rows, case.cols]
    low, high, center, scale = (
        np.broadcast_to(part, matrix.shape[1])[case.cols]
        for part in (np.nanmin(matrix, axis), np.nanmax(matrix, axis), center, scale)
    )
    return case.error(np.clip(guess, low, high) * scale + center), seconds


SUITES = [classical, apgl, low_rank_peers, ratings_speed, all_peers, long_runs, nonnegative]
