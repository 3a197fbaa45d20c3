"""The default solver: exact where it can be, and otherwise close to the best possible."""

import numpy as np
import pytest

import rankfill
from benchmarks.generated import conditioned
from rankfill.data.errors import InvalidInput
from tests.problems import codes, dense, gap_rmse, low_rank, relative_error, solve, with_gaps


@pytest.mark.parametrize(("condition", "oversampling"), [(10, 1.1), (1e5, 1.1), (1e5, 1.7)])
def test_ill_conditioned_data_near_the_limit(condition, oversampling):
    n, rank, random = 200, 4, np.random.default_rng(0)
    left, right = np.linalg.qr(random.standard_normal((2, n, rank)))[0]
    truth = (left * np.geomspace(condition, 1, rank)) @ right.T
    known = random.random((n, n)) < oversampling * rank * 2 / n
    for shift in range(rank + 1):
        known[np.arange(n), (np.arange(n) + 37 * shift) % n] = True
    model, report = solve(np.where(known, truth, np.nan))
    assert relative_error(dense(model), truth) < 1e-6
    assert (report.rank, report.solver.model, report.validation) == (rank, "exact", None)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_a_tenth_more_entries_than_unknowns_is_enough(seed):
    """Least squares alone is stuck on both, with a few thin rows and columns wrong."""
    case = conditioned(1000, 5, 1.1, 10, seed)
    fit = rankfill.fit(case.observed)
    assert case.error(fit.predict(case.rows, case.cols)) < 1e-6


def test_structure_that_is_taken_for_noise_comes_with_a_warning():
    case = conditioned(1000, 5, 1.15, 10, seed=0)
    matrix = np.full(case.observed.shape, np.nan)
    matrix[case.observed.coords] = case.observed.data
    _, report = solve(matrix, model="bayesian")
    assert (report.rank < 5, "underdetermined" in codes(report)) == (True, True)


def test_a_misfit_near_the_limit_comes_with_a_warning():
    n, rank, random = 200, 4, np.random.default_rng(0)
    truth = random.standard_normal((n, rank)) @ random.standard_normal((rank, n))
    known = random.random((n, n)) < 5 / n
    for shift in range(rank + 1):
        known[np.arange(n), (np.arange(n) + 37 * shift) % n] = True
    _, report = solve(np.where(known, truth.round(4), np.nan))
    assert (report.rank, report.solver.model, codes(report)) == (rank, "exact", {"underdetermined"})


def test_weak_components_behind_a_strong_one():
    random = np.random.default_rng(0)
    truth = random.random((100, 20)) @ random.random((20, 100))
    model, report = solve(with_gaps(truth, 0.5))
    assert (report.rank, relative_error(dense(model), truth) < 1e-6) == (20, True)


def test_past_the_information_limit_there_is_a_warning_and_no_wild_fill():
    truth, matrix = low_rank((60, 60), 21, 0.5)
    model, report = solve(matrix)
    assert "underdetermined" in codes(report)
    assert relative_error(dense(model), truth) < 0.75


@pytest.mark.parametrize("rounding", [np.float32, lambda matrix: matrix.round(4)])
def test_rounded_data_is_still_exact(rounding):
    truth, matrix = low_rank((80, 60), 5, 0.5)
    model, report = solve(rounding(matrix))
    assert relative_error(dense(model), truth) < 3e-5
    assert (report.rank, report.converged) == (5, True)


def test_rank_noise_and_offsets_are_learned():
    random = np.random.default_rng(1)
    truth = low_rank((300, 150), 6, 1)[0] + 50 + 3 * random.standard_normal((300, 1)) + 2 * random.standard_normal(150)
    matrix = with_gaps(truth + 0.5 * random.standard_normal(truth.shape), 0.3)
    model, report = solve(matrix)
    freedom = 7 * (300 + 150)
    oracle = 0.5 * np.sqrt(freedom / (0.3 * truth.size - freedom))
    assert (report.rank, report.solver.model, report.solver.scaling, report.warnings) == (6, "bayesian", "none", [])
    assert report.noise == pytest.approx(0.5, rel=0.05)
    assert gap_rmse(dense(model), truth, matrix) < 1.1 * oracle


def test_a_high_rank_with_a_falling_spectrum_is_found():
    random = np.random.default_rng(2)
    truth = (random.standard_normal((400, 40)) * np.geomspace(100, 1, 40)) @ random.standard_normal((40, 300))
    matrix = with_gaps(truth + random.standard_normal(truth.shape), 0.6)
    model, report = solve(matrix)
    assert report.rank == 40
    assert gap_rmse(dense(model), truth, matrix) < 0.9


@pytest.mark.parametrize(("shape", "rank"), [((1000, 20), 3), ((3000, 40), 10), ((200, 8), 2)])
def test_the_rank_of_a_narrow_noisy_table(shape, rank):
    assert solve(low_rank(shape, rank, 0.8, noise=0.2)[1])[1].rank == rank


def gaussian_table(n_rows=1500):
    random = np.random.default_rng(3)
    root = random.standard_normal((8, 8)) * np.geomspace(1, 0.1, 8)
    truth = random.standard_normal((n_rows, 8)) @ root.T
    return truth, with_gaps(truth, 0.8), root @ root.T


def conditional_means(matrix, covariance):
    filled = matrix.copy()
    for row in filled:
        gaps = np.isnan(row)
        row[gaps] = covariance[np.ix_(gaps, ~gaps)] @ np.linalg.solve(covariance[np.ix_(~gaps, ~gaps)], row[~gaps])
    return filled


def test_a_full_rank_table_is_filled_as_well_as_its_true_covariance_allows():
    truth, matrix, covariance = gaussian_table()
    best = gap_rmse(conditional_means(matrix, covariance), truth, matrix)
    assert gap_rmse(dense(solve(matrix)[0]), truth, matrix) < 1.03 * best


def test_one_redundant_column_does_not_pass_for_an_exact_answer():
    truth, _, covariance = gaussian_table()
    truth = np.column_stack([truth, truth[:, 0]]) + 20
    matrix = with_gaps(truth, 0.8)
    best = gap_rmse(conditional_means(matrix[:, :8] - 20, covariance) + 20, truth[:, :8], matrix[:, :8])
    assert gap_rmse(dense(solve(matrix)[0]), truth, matrix) < 1.03 * best


def test_a_thin_row_is_named_and_spoils_nothing_else():
    truth, matrix = low_rank((80, 60), 4, 0.6)
    matrix[7], matrix[7, :2] = np.nan, truth[7, :2]
    model, report = solve(matrix, options={"interval": 0.9})
    assert relative_error(np.delete(dense(model), 7, 0), np.delete(truth, 7, 0)) < 1e-6
    assert np.abs(dense(model)[7]).max() < np.abs(truth).max()
    assert [(w.code, "row 7 " in w.message) for w in report.warnings] == [("underdetermined", True)]
    width = dense(model, "upper") - dense(model, "lower")
    assert width[7, 2:].min() > 1000 * np.delete(width, 7, 0).max()


def test_the_callers_choice_of_model_and_scaling_holds():
    matrix = low_rank((40, 30), 2, 0.7)[1]
    report = solve(matrix, model="bayesian", scaling="columns")[1]
    assert (report.solver.model, report.solver.scaling) == ("bayesian", "columns")
    with pytest.raises(InvalidInput, match="no low-rank matrix"):
        solve(low_rank((20, 20), 2, 0.7, noise=0.3)[1], model="exact")


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ([[7, 1, 2], [7, 2, 4], [np.nan, 3, 6], [7, 4, 8]], 7),
        ([*([c, 1.8 * c + 32] for c in range(11)), [11, np.nan]], 51.8),
    ],
)
def test_a_small_table_that_is_exact_up_to_offsets_has_no_warning(matrix, expected):
    model, report = solve(matrix)
    assert (dense(model)[np.isnan(matrix)], report.warnings) == (pytest.approx([expected], rel=1e-4), [])
