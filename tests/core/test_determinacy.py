"""Cells that the entries do not determine, and limits that were only guessed."""

import numpy as np
import pytest

from tests.problems import CLASSICAL, codes, dense, gap_rmse, low_rank, solve


def coverage(model, truth, cells):
    return ((dense(model, "lower") <= truth) & (truth <= dense(model, "upper")))[cells].mean()


def message(report, code):
    return next(warning.message for warning in report.warnings if warning.code == code)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize(("shared", "is_determined"), [(3, False), (8, True)])
def test_two_blocks_need_as_many_shared_columns_as_the_rank(shared, is_determined, noise):
    truth = low_rank((120, 60), 4, 1, noise=noise)[1]
    rows, cols = np.indices(truth.shape)
    between = ((rows < 60) != (cols < 30)) & (cols >= shared)
    model, report = solve(np.where(between, np.nan, truth), options={"interval": 0.9})
    assert ("underdetermined" in codes(report)) != is_determined
    if is_determined:
        assert np.abs(dense(model) - truth).mean() < 4 * noise + 1e-4
    else:
        assert coverage(model, truth, between) > 0.85


@pytest.mark.parametrize("seed", range(4))
def test_blocks_are_not_each_given_factors_of_their_own(seed):
    truth, (rows, cols) = low_rank((120, 60), 4, 1)[0], np.indices((120, 60))
    model, report = solve(np.where(((rows < 60) != (cols < 30)) & (cols >= 8), np.nan, truth), seed=seed)
    assert report.rank == 4
    assert np.allclose(dense(model), truth, atol=1e-4)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_column_with_fewer_entries_than_the_rank_is_named_and_has_wide_intervals(noise):
    truth = low_rank((150, 40), 5, 1, noise=noise)[1]
    matrix = low_rank((150, 40), 5, 0.7, noise=noise)[1]
    matrix[:, 7] = np.where(np.arange(150) < 3, truth[:, 7], np.nan)
    model, report = solve(matrix, options={"interval": 0.9})
    assert "column 7 " in message(report, "underdetermined")
    assert coverage(model, truth, np.s_[3:, 7]) > 0.85
    width = dense(model, "upper") - dense(model, "lower")
    assert width[3:, 7].min() > 5 * np.median(width[np.isnan(matrix)])


@pytest.mark.parametrize("offsets", [1e8, np.linspace(1e8, 2e8, 40), np.linspace(1e8, 2e8, 100)[:, None]])
def test_an_offset_does_not_pass_noise_as_exact(offsets):
    truth, matrix = low_rank((100, 40), 3, 0.6, noise=0.2)
    model, report = solve(matrix + offsets)
    plain = dense(solve(matrix, scaling=report.solver.scaling)[0])
    assert report.solver.model == "bayesian"
    assert gap_rmse(dense(model) - offsets, truth, matrix) < 1.01 * gap_rmse(plain, truth, matrix)
    assert np.ndim(offsets) or np.allclose(dense(model) - offsets, plain, atol=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_a_guessed_floor_gives_way_where_related_columns_show_frost(seed):
    rng = np.random.default_rng(seed)
    degrees = rng.normal(8, 8, (500, 1)) + rng.normal(0, 0.3, (500, 4))
    truth = degrees * [1, 10, 1.8, 100] + [0, 0, 32, 0]
    matrix = np.where((degrees[:, [1]] < 1.5) & (np.arange(4) == 0), np.nan, truth)
    assert gap_rmse(dense(solve(matrix)[0]), truth, matrix) < 0.6


@pytest.mark.parametrize("name", ["auto", *CLASSICAL])
def test_a_capped_run_has_not_converged(name):
    report = solve(low_rank((100, 60), 8, 0.6, noise=0.1)[1], name, max_iterations=2)[1]
    assert not report.converged
    assert "not_converged" in codes(report)


def test_a_rank_below_the_one_asked_for_is_explained():
    report = solve(low_rank((100, 60), 8, 0.6, noise=0.1)[1], "als", rank=8, max_iterations=2)[1]
    assert not report.converged
    assert report.rank == 8 or "not the 8 asked for" in message(report, "rank_reduced")
    report = solve(low_rank((100, 60), 2, 0.6, noise=0.1)[1], "als", rank=8, penalty=20)[1]
    assert f"rank {report.rank}, not the 8 asked for" in message(report, "rank_reduced")


def test_empty_rows_get_a_figure_where_one_column_is_the_sum_of_others():
    truth = np.random.default_rng(0).standard_normal((300, 5))
    truth[:, 4] = truth[:, :4].sum(axis=1)
    matrix = np.where(np.arange(300)[:, None] % 7, truth, np.nan)
    model, report = solve(matrix)
    assert report.validation.rmse == pytest.approx(gap_rmse(dense(model), truth, matrix), rel=0.25)
