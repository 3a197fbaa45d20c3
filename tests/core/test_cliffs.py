"""What is local helps at any size, share known and pattern. The noise in these series is 0.11, and their swing 0.7."""

import numpy as np
import pytest

from tests.problems import codes, dense, drifting, gap_rmse, low_rank, solve, with_gaps


@pytest.mark.parametrize(
    ("shape", "share", "limit"),
    [
        pytest.param((1_100_000, 5), 0.7, 0.08, marks=pytest.mark.slow),
        ((400, 3000), 0.7, 0.08),
        ((4000, 12), 0.12, 0.2),
        ((8000, 20), 0.04, 0.25),
        ((2000, 1), 0.7, 0.16),
    ],
)
def test_order_helps(shape, share, limit):
    truth, matrix = drifting(shape, share)
    assert gap_rmse(dense(solve(matrix)[0]), truth, matrix) < limit


def test_a_stray_block_changes_nothing_for_the_rest():
    truth, matrix = drifting((1500, 6), 0.7)
    with_stray = np.pad(matrix, (0, 1), constant_values=np.nan)
    with_stray[-1, -1] = 0.5
    model, report = solve(with_stray)
    assert "disconnected" in codes(report)
    assert gap_rmse(dense(model)[:-1, :-1], truth, matrix) < 1.1 * gap_rmse(dense(solve(matrix)[0]), truth, matrix)


def test_order_is_found_where_the_first_column_is_noise():
    truth = drifting((60_000, 4), 1)[0]
    truth[:, 0] = np.random.default_rng(1).standard_normal(60_000)
    matrix = with_gaps(truth, 0.8)
    assert gap_rmse(dense(solve(matrix)[0])[:, 1:], truth[:, 1:], matrix[:, 1:]) < 0.12


@pytest.mark.parametrize("period", [20, 25, 50, 100, 125])
def test_order_is_found_whatever_the_cycle(period):
    rng = np.random.default_rng(period)
    truth = np.sin(2 * np.pi * np.arange(1000)[:, None] / period + rng.uniform(0, 7, 3)) + rng.normal(
        0, 0.05, (1000, 3)
    )
    assert solve(with_gaps(truth, 0.7))[1].solver.order == "rows"


@pytest.mark.parametrize(
    ("matrix", "order", "neighbors"),
    [
        (low_rank((80, 40), 2, 0.7)[1], "exact", "exact"),
        (low_rank((200, 40), 2, 0.7, noise=0.2)[1], "not alike", "did not lower"),
        (low_rank((40, 40), 2, 0.7, noise=0.2)[1], "not alike", "too few rows"),
    ],
)
def test_the_report_says_what_was_left_out_and_why(matrix, order, neighbors):
    report = solve(matrix)[1]
    assert order in report.left_out["order"]
    assert neighbors in report.left_out["neighbors"]
