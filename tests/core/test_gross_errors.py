"""Mistyped cells, and the heavy tails that must not be taken for them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.problems import codes, dense, gap_rmse, solve, transformed, with_gaps


def weights(seed=0, shape=(300, 6)):
    """Related measurements around 70."""
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, np.pi / 2, shape[1])
    signal = rng.standard_normal((shape[0], 2)) @ [np.cos(angles), np.sin(angles)]
    truth = 70 + 8 * (signal + 0.2 * rng.standard_normal(shape))
    return truth, with_gaps(truth, 0.85, seed)


def named(report):
    return set(zip(report.suspects.rows, report.suspects.cols, strict=True)) if report.suspects else set()


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([1000, -100, 1e12]), st.booleans())
def test_a_typo_is_named_comes_back_as_sent_and_counts_as_a_gap(seed, factor, transposed):
    truth, matrix = weights(seed)
    cell = int(np.flatnonzero(~np.isnan(matrix[:, 2]))[0]), 2
    matrix[cell] *= factor
    turn = np.transpose if transposed else np.asarray
    model, report = solve(turn(matrix))
    assert gap_rmse(turn(dense(model)), truth, matrix) < 3
    assert turn(dense(model))[cell] == matrix[cell]
    assert named(report) == {cell[::-1] if transposed else cell}
    assert "suspect_entries" in codes(report)


@pytest.mark.parametrize("shape", [(1000, 4), (600, 40)])
def test_one_cell_in_a_hundred_may_be_wrong(shape):
    truth, clean = weights(1, shape)
    wrong = (np.random.default_rng(5).random(shape) < 0.01) & ~np.isnan(clean)
    model, report = solve(np.where(wrong, 100 * clean, clean))
    assert gap_rmse(dense(model), truth, clean) < 1.05 * gap_rmse(dense(solve(clean)[0]), truth, clean)
    assert named(report) == set(zip(*np.nonzero(wrong), strict=True))


def test_a_value_that_is_usual_in_its_column_but_not_in_its_row_is_named():
    rng = np.random.default_rng(0)
    truth = np.exp(1.5 * rng.standard_normal((800, 1)) + 0.05 * rng.standard_normal((800, 5)))
    matrix, row = with_gaps(truth, 0.9), np.argsort(truth[:, 0])[300]
    matrix[row] = truth[row] * [100, 1, 1, 1, 1]
    assert matrix[row, 0] < truth[:, 0].max()
    assert named(solve(matrix)[1]) == {(row, 0)}


def incomes(rng):
    return rng.lognormal(10, 1.5, (2000, 5))


def counts(rng):
    return rng.negative_binomial(0.2, 0.02, (2000, 5)) * 1.0


def storms(rng):
    return rng.standard_normal((2000, 5)) + (rng.random((2000, 1)) < 0.004) * rng.uniform(200, 400, (2000, 5))


@pytest.mark.parametrize("kind", [incomes, counts, storms])
def test_real_heavy_tails_lose_nothing(kind):
    matrix = with_gaps(kind(np.random.default_rng(0)), 0.85)
    model, report = solve(matrix)
    assert report.suspects is None
    assert np.array_equal(dense(model), dense(solve(matrix, options={"outliers": "keep"})[0]))


@pytest.mark.parametrize(("name", "outliers", "count"), [("auto", "keep", 0), ("als", None, 0), ("als", "resist", 1)])
def test_the_caller_has_the_last_word(name, outliers, count):
    matrix = weights()[1]
    matrix[0, 0] = 70_000
    assert len(named(solve(matrix, name, {"outliers": outliers})[1])) == count


def test_a_typo_in_a_new_row_spoils_no_fill():
    model = solve(weights()[1])[0]
    typed, left_out = (transformed(model, [[75, value, 74, 76, 73, np.nan]])[0] for value in (74_000, np.nan))
    assert (typed[1], typed[5]) == (74_000, left_out[5])
