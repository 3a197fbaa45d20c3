"""Exactly low-rank problems."""

import re
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.bench import geometric_mean, header, row, timed
from benchmarks.generated import conditioned, entries_for, gaussian
from tests.problems import SOLVERS

WELL_SAMPLED = [(1000, 10, 6), (1000, 50, 4), (10_000, 10, 6)]


def recovery(bench):
    """100 x 100 with 5,000 entries and default parameters; recovered means a relative error under 1e-3"""
    header("solver", "rank", "recovered", "with the true rank", "wrong with no warning", "median seconds")
    classical = [("svt", 5), ("alm", 10), ("apgl", 10), ("reweighted", 26), ("enm", 26), ("enm", 27)]
    for name, rank in *classical, *(("auto", rank) for rank in range(28, 36)):
        trials = bench.options.trials if rank < 30 else max(1, bench.options.trials // 4)
        runs = [bench.solve(gaussian(100, rank, 5000, seed), name) for seed in range(trials)]
        right = [run for run in runs if run.error < 1e-3]
        silent = sum(run.error >= 1e-3 and not run.codes for run in runs)
        found = sum(run.result["rank"] == rank for run in right)
        row(name, rank, f"{len(right)} of {trials}", found, silent, np.median([run.seconds for run in runs]))


def near_limit(bench):
    """auto on 1000 x 1000 at rank 5, where every line has more than 5 entries"""
    header("oversampling", "condition", "under 1e-6", "median error", "wrong with no warning", "median seconds")
    for oversampling in 1.5, 1.25, 1.15, 1.1, 1.05:
        for condition in 10, 1e5:
            seeds = range(first := 5 * bench.options.seeds[0], first + 5)
            runs = [bench.solve(conditioned(1000, 5, oversampling, condition, seed)) for seed in seeds]
            errors = [run.error for run in runs]
            silent = sum(run.error >= 1e-3 and not run.codes for run in runs)
            recovered = f"{sum(error < 1e-6 for error in errors)} of 5"
            row(oversampling, condition, recovered, np.median(errors), silent, np.median([run.seconds for run in runs]))


def svt(bench):
    """SVT with the paper's tau and step and no validation, against the same loop on scipy's PROPACK"""
    header("n", "rank", "iterations", "error", "seconds", "PROPACK iterations", "PROPACK seconds", "ratio")
    for n, rank, oversampling in WELL_SAMPLED:
        case = gaussian(n, rank, entries_for(n, rank, oversampling), 0)
        paper = {"tau": 5.0 * n, "step": 1.2 * n * n / case.observed.nnz}
        ours = _fastest(bench, case, "svt", {"validation": False}, **paper)
        (_, iterations), theirs = timed(peers.svt_on_propack, case, **paper)
        seconds = ours.result["solve_seconds"]
        row(n, rank, ours.result["iterations"], ours.error, seconds, iterations, theirs, theirs / seconds)


def large(bench):
    """10,000 x 10,000 at rank 10 with 1.2 million entries and default parameters"""
    header("solver", "error", "seconds", "worker's peak MB")
    case = gaussian(10_000, 10, 1_200_000, 0)
    processes = bench.server.child("worker").children()
    for name in SOLVERS:
        for process in processes:
            Path(f"/proc/{process.pid}/clear_refs").write_text("5")
        run = bench.solve(case, name)
        peaks = [
            re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1] for process in processes
        ]
        row(name, run.error, run.seconds, round(max(map(int, peaks)) * 1.024e-3))


def exact_speed(bench):
    """auto's solve_seconds, rank not given, against cmfrec with the rank and just enough sweeps to reach 1e-4"""
    header("n", "rank", "error", "seconds", "cmfrec error", "cmfrec seconds", "ratio")
    ratios = []
    for n, rank, oversampling in WELL_SAMPLED:
        case = gaussian(n, rank, entries_for(n, rank, oversampling), 0)
        ours = _fastest(bench, case)
        theirs, error = min(_cmfrec_to(1e-4, case, rank, use_float) for use_float in (True, False))
        ratios.append(theirs / ours.result["solve_seconds"])
        row(n, rank, ours.error, ours.result["solve_seconds"], error, theirs, ratios[-1])
    print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.2f}")


def _fastest(bench, *args, **kwargs):
    return min((bench.solve(*args, **kwargs) for _ in range(3)), key=lambda run: run.result["solve_seconds"])


def _cmfrec_to(target, case, rank, use_float):
    plain = {"user_bias": False, "item_bias": False, "center": False, "finalize_chol": False}
    for sweeps in range(4, 20):
        parameters = {"k": rank, "lambda_": 1e-7, "niter": sweeps, "use_float": use_float, **plain}
        if (error := case.error(peers.cmfrec(case, **parameters))) < target:
            return min(timed(peers.cmfrec, case, **parameters)[1] for _ in range(3)), error
    return np.inf, error


SUITES = [recovery, near_limit, svt, large, exact_speed]
