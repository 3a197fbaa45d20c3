"""Correlations, distances and kernels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from rankfill.data.errors import InvalidInput
from rankfill.pipelines.options import Options
from tests.problems import as_observed, codes, dense, drawn, gap_rmse, low_rank, solve, with_gaps


def correlations(points):
    return np.corrcoef(
        points @ np.random.default_rng(0).standard_normal((3, 60)) + np.cos(points[:, :1] * np.arange(60))
    )


def distances(points):
    return cdist(points, points)


def kernel(points):
    return points @ points.T


@settings(max_examples=12)
@given(st.sampled_from([correlations, distances, kernel]), st.integers(15, 50), st.floats(0.4, 0.8), st.integers(0, 99))
def test_the_mirror_is_used_and_every_view_is_symmetric(kind, n, share, seed):
    truth = kind(np.random.default_rng(seed).standard_normal((n, 3)))
    truth = (truth + truth.T) / 2
    matrix = np.where(np.eye(n), truth, with_gaps(truth, share, seed))
    model, report = solve(matrix, options={"interval": 0.9, "draws": 1})
    assert report.structure.symmetric
    known = ~np.isnan(matrix) | ~np.isnan(matrix.T)
    for view in dense(model), dense(model, "lower"), dense(model, "upper"), drawn(model, 0):
        assert np.allclose(view, view.T, rtol=0, atol=1e-12)
        assert np.allclose(view[known], truth[known], rtol=0, atol=1e-12)
    if kind is correlations:
        assert np.linalg.eigvalsh(dense(model))[0] > -1e-6


def test_a_triangle_of_correlations_with_no_rank_to_spare_becomes_valid():
    truth = np.corrcoef(np.random.default_rng(0).standard_normal((30, 34)))
    matrix = np.where(np.eye(30), 1, np.where(np.tri(30), with_gaps(truth, 0.7), np.nan))
    model, report = solve(matrix)
    assert np.array_equal(dense(model).diagonal(), np.ones(30))
    assert np.linalg.eigvalsh(dense(model))[0] > -1e-6
    assert "invalid_correlation" not in codes(report)


def test_correlations_that_contradict_each_other_are_said_to():
    matrix = [[1, 0.9, 0.9, np.nan], [0.9, 1, -0.9, 0.1], [0.9, -0.9, 1, 0.2], [np.nan, 0.1, 0.2, 1]]
    assert "invalid_correlation" in codes(solve(matrix)[1])


def test_symmetry_lowers_the_error_and_the_figure_is_not_read_off_the_mirror():
    rng = np.random.default_rng(0)
    noise = 0.3 * rng.standard_normal((120, 120))
    truth = kernel(rng.standard_normal((120, 4))) + noise + noise.T
    matrix = with_gaps(truth, 0.3)
    (model, report), plain = solve(matrix), solve(matrix, options={"symmetric": False})[0]
    neither = np.fmax(matrix, matrix.T)
    assert gap_rmse(dense(model), truth, neither) < gap_rmse(dense(plain), truth, neither)
    assert report.validation.rmse == pytest.approx(gap_rmse(dense(model), truth, neither), rel=0.15)


@pytest.mark.parametrize(
    "matrix",
    [
        low_rank((30, 30), 2, 0.6)[1],
        low_rank((30, 30), 2, 0.6)[1] + 1e8,
        with_gaps(np.eye(12)[::-1].cumsum(axis=0)[:, ::-1], 0.6),
    ],
)
def test_another_square_is_left_alone(matrix):
    assert not solve(matrix)[1].structure.symmetric


@pytest.mark.parametrize(("matrix", "cause"), [([[1, 2, 3]], "not square"), ([[1, 2], [3, 4]], "row 0, column 1")])
def test_a_claim_of_symmetry_is_checked(matrix, cause):
    with pytest.raises(InvalidInput, match=cause):
        Options(symmetric=True).check(as_observed(matrix))
