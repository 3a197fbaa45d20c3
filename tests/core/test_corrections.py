"""What order and similar rows add to the low-rank model."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.impute import KNNImputer

from tests.problems import dense, gap_rmse, low_rank, solve, transformed, with_gaps


def sensors(n_times=1500):
    """Two shared slow signals, and one of its own for each sensor."""
    random = np.random.default_rng(0)
    slow = gaussian_filter(random.standard_normal((n_times, 14)), (4, 0))
    return (
        slow[:, :2] @ random.standard_normal((2, 12)) + 0.6 * slow[:, 2:] + 0.01 * random.standard_normal((n_times, 12))
    )


def interpolation_error(truth, matrix):
    return gap_rmse(pd.DataFrame(matrix).interpolate(limit_direction="both").to_numpy(), truth, matrix)


@pytest.mark.parametrize("transposed", [False, True])
def test_time_is_found_and_beats_interpolation(transposed):
    truth = sensors()
    matrix = with_gaps(truth, 0.7)
    model, report = solve(matrix.T if transposed else matrix)
    assert gap_rmse(dense(model).T if transposed else dense(model), truth, matrix) < interpolation_error(truth, matrix)
    assert (report.solver.order, "order" in report.corrections) == ("columns" if transposed else "rows", True)


def test_the_caller_can_switch_order_or_all_corrections_off():
    matrix = with_gaps(sensors(400), 0.7)
    corrected, full = solve(matrix)
    plain, alone = solve(matrix, corrections=False)
    assert ("order" in solve(matrix, order="none")[1].corrections, alone.corrections, plain.predictor.kind) == (
        False,
        [],
        "low_rank",
    )
    assert full.validation.rmse < 0.5 * alone.validation.rmse
    rows, cols = np.indices(matrix.shape).reshape(2, -1)
    assert np.array_equal(corrected.cells(rows, cols, "matrix"), dense(corrected).ravel())


def test_long_runs_do_not_flatter_interpolation():
    truth = sensors(3000)
    matrix = np.where((np.random.default_rng(1).random((60, 12)) < 0.15).repeat(50, axis=0), np.nan, truth)
    model, report = solve(matrix, options={"interval": 0.9})
    error, low_rank_error = (
        gap_rmse(dense(fit), truth, matrix) for fit in (model, solve(matrix, corrections=False)[0])
    )
    assert error < min(low_rank_error, interpolation_error(truth, matrix))
    assert report.validation.rmse == pytest.approx(error, rel=0.2)
    covered = (dense(model, "lower") <= truth) & (truth <= dense(model, "upper"))
    assert 0.85 < covered[np.isnan(matrix)].mean() < 0.95


def test_an_image_uses_both_directions():
    truth = gaussian_filter(np.random.default_rng(0).standard_normal((90, 80)), 1.5)
    matrix = with_gaps(truth, 0.5)
    model, report = solve(matrix)
    assert report.solver.order == "both"
    assert gap_rmse(dense(model), truth, matrix) < 0.3 * interpolation_error(truth, matrix)


def test_a_curved_table_beats_nearest_neighbours_also_on_new_rows():
    random = np.random.default_rng(0)
    truth = np.sin(random.uniform(-2, 2, (1500, 2)) @ random.standard_normal((2, 10)) * 2 + random.uniform(0, 6, 10))
    matrix = with_gaps(truth + 0.05 * random.standard_normal(truth.shape), 0.8)
    model, report = solve(matrix[:1200])
    peer = KNNImputer().fit(matrix[:1200])
    filled = np.vstack([dense(model), transformed(model, matrix[1200:])])
    assert report.corrections == ["neighbors"]
    for rows in slice(1200), slice(1200, None):
        assert gap_rmse(filled[rows], truth[rows], matrix[rows]) < 0.8 * gap_rmse(
            peer.transform(matrix[rows]), truth[rows], matrix[rows]
        )


def test_skewed_counts_get_no_negative_fill():
    counts = np.random.default_rng(0).poisson(np.exp(low_rank((500, 15), 2, 1)[0])) * 1.0
    assert dense(solve(with_gaps(counts, 0.8))[0]).min() == 0


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_truly_low_rank_matrix_gets_none(noise):
    assert solve(low_rank((300, 80), 4, 0.6, noise=noise)[1])[1].corrections == []
