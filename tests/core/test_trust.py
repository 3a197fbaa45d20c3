"""Validation, intervals, draws, and using a model after its fit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankfill.queries.highest import top_unseen
from tests.problems import (
    SOLVERS,
    codes,
    dense,
    drawn,
    gap_rmse,
    low_rank,
    relative_error,
    solve,
    transformed,
    with_gaps,
)


def uneven(seed=0):
    """Noisy values, in which the first rows have few entries and the first columns more noise."""
    random = np.random.default_rng(seed)
    noise = np.where(np.arange(120) < 40, 1.2, 0.4) * random.standard_normal((400, 120))
    values = low_rank((400, 120), 4, 1, seed)[0] + noise
    return values, np.where(
        random.random(values.shape) < np.where(np.arange(400) < 100, 0.06, 0.6)[:, None], values, np.nan
    )


@pytest.mark.parametrize("name", SOLVERS)
def test_validation_and_intervals_match_the_error_in_the_gaps(name):
    truth, matrix = low_rank((250, 150), 4, 0.5, noise=0.3)
    values = truth + 0.3 * truth.std() * np.random.default_rng(9).standard_normal(truth.shape)
    model, report = solve(matrix, name, {"interval": 0.9})
    means = np.broadcast_to(np.nanmean(matrix, axis=0), matrix.shape)
    assert report.validation.rmse == pytest.approx(gap_rmse(dense(model), values, matrix), rel=0.06)
    assert report.validation.baseline_rmse == pytest.approx(gap_rmse(means, values, matrix), rel=0.06)
    covered = (dense(model, "lower") <= values) & (values <= dense(model, "upper"))
    assert 0.88 < covered[np.isnan(matrix)].mean() < 0.93


def test_intervals_are_narrower_where_the_model_knows_more():
    values, matrix = uneven()
    model, _ = solve(matrix, options={"interval": 0.9})
    width = np.where(np.isnan(matrix), dense(model, "upper") - dense(model, "lower"), np.nan)
    assert np.nanmean(width[:100]) > 1.15 * np.nanmean(width[100:])
    assert np.nanmean(width[:, :40]) > 1.8 * np.nanmean(width[:, 40:])
    covered = (dense(model, "lower") <= values) & (values <= dense(model, "upper"))
    assert 0.86 < covered[np.isnan(matrix)].mean() < 0.93


def test_an_interval_that_cannot_be_calibrated_says_so():
    assert "uncalibrated" in codes(solve(low_rank((6, 6), 1, 0.8, noise=0.2)[1], options={"interval": 0.9})[1])


def test_validation_can_be_switched_off():
    truth, matrix = low_rank((60, 60), 2, 0.5, noise=0.1)
    model, report = solve(matrix, options={"validation": False})
    assert report.validation is None
    assert gap_rmse(dense(model), truth, matrix) < 0.1


@pytest.mark.parametrize("name", ["auto", "enm"])
def test_pure_noise_is_no_better_than_the_means(name):
    matrix = with_gaps(np.random.default_rng(0).standard_normal((150, 40)).round(1), 0.7)
    assert "no_better_than_means" in codes(solve(matrix, name)[1])


def test_a_column_filled_worse_than_by_its_mean_is_named():
    matrix = low_rank((1500, 8), 1, 0.8, noise=0.05)[1]
    matrix[:, 5] = matrix[:, 5] * 0 + 10 + np.random.default_rng(0).standard_normal(1500)
    report = solve(matrix * np.geomspace(1, 1e6, 8), "als", rank=1, penalty=0.0, scaling="columns")[1]
    assert report.validation.unit == "column_standard_deviations"
    assert [column.column for column in report.validation.columns] == list(range(8))
    assert report.validation.columns[5].baseline_rmse == pytest.approx(1, rel=0.2)
    [message] = (warning.message for warning in report.warnings if warning.code == "columns_worse_than_means")
    assert message.endswith("in column 5.")


def test_draws_are_seeded_and_spread_like_the_errors():
    values, matrix = uneven()
    model, _ = solve(matrix, options={"draws": 2})
    first, again, second = (drawn(model, index) for index in (0, 0, 1))
    assert np.array_equal(first, again)
    assert (first != second).sum() > 0.99 * np.isnan(matrix).sum()
    assert np.array_equal(first[~np.isnan(matrix)], matrix[~np.isnan(matrix)])
    assert gap_rmse(first, dense(model), matrix) == pytest.approx(gap_rmse(values, dense(model), matrix), rel=0.2)


@pytest.mark.parametrize("name", ["auto", "enm"])
@pytest.mark.parametrize("units", [np.ones(40), np.geomspace(1e-6, 1e9, 40)])
def test_new_rows_of_exact_data_are_exact(name, units):
    truth, matrix = low_rank((120, 40), 3, 0.6)
    rows = solve(matrix[:100] * units, name)[0]
    assert relative_error(transformed(rows, matrix[100:] * units) / units, truth[100:]) < 1e-5


@pytest.mark.parametrize("shape", [(600, 30), (260, 400)])
def test_new_rows_are_filled_about_as_well_as_by_a_refit(shape):
    truth, matrix = low_rank(shape, 5, 0.3, noise=0.4)
    new = slice(shape[0] - 60, None)
    filled = transformed(solve(matrix[: new.start] + 5)[0], matrix[new] + 5) - 5
    refit = dense(solve(matrix + 5)[0])[new] - 5
    assert gap_rmse(filled, truth[new], matrix[new]) < 1.2 * gap_rmse(refit, truth[new], matrix[new])


@pytest.fixture(scope="module")
def fitted():
    matrix = low_rank((300, 250), 9, 0.5, noise=0.2)[1]
    model = solve(matrix, options={"interval": 0.8})[0]
    return matrix, model, {view: dense(model, view) for view in ("matrix", "fitted", "lower", "upper")}


@given(st.lists(st.tuples(st.integers(0, 299), st.integers(0, 249)), min_size=1))
def test_single_cells_have_the_very_bits_of_the_download(fitted, cells):
    rows, cols = np.array(cells).T
    for view, whole in fitted[2].items():
        assert np.array_equal(fitted[1].cells(rows, cols, view), whole[rows, cols])


@given(st.integers(0, 299), st.integers(1, 300))
def test_top_is_the_sorted_unseen_part_of_the_row(fitted, row, count):
    matrix, model, views = fitted
    [(cols, values)] = top_unseen(model, np.array([row]), count)
    unseen = np.flatnonzero(np.isnan(matrix[row]))
    assert np.array_equal(values, np.sort(views["matrix"][row, unseen])[::-1][:count])
    assert np.array_equal(views["matrix"][row, cols], values)
    assert set(cols) <= set(unseen)
