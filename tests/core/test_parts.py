"""Entries in parts give what entries held whole do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

import rankfill
from benchmarks.generated import noisy
from rankfill.data.changes import Compacted, Standardized, Without
from rankfill.data.partitioned import in_parts
from rankfill.kernels.threads import use_threads
from rankfill.linalg.products import Minus
from rankfill.preprocessing import ordering, tails
from rankfill.solvers.bayes import posterior
from tests.problems import SOLVERS, as_observed, codes, dense, gap_rmse, low_rank, solve, with_gaps


def as_matrix(entries):
    whole = entries.whole()
    return np.where(whole.dense(np.ones(len(whole))) > 0, whole.dense(whole.values), np.nan)


@given(st.integers(2, 12), st.integers(2, 12), st.integers(2, 7), st.floats(0.3, 1), st.integers(0, 1000))
def test_changes_in_either_orientation_match_dense_arithmetic(m, n, n_parts, share, seed):
    random = np.random.default_rng(seed)
    matrix = with_gaps(random.standard_normal((m, n)), share, seed)
    rows, cols = (~np.isnan(matrix).all(axis=axis) for axis in (1, 0))
    entries = in_parts(as_observed(matrix), n_parts).changed(Compacted(rows, cols))
    matrix = matrix[rows][:, cols]
    left, right = (random.standard_normal((size, 3)) for size in matrix.shape)
    a, b, c, d = (random.uniform(1, 2, size) for size in matrix.shape * 2)
    entries = entries.changed(Minus(left, right)).changed(Standardized.of(matrix.shape, (a, b), (c, d), unit=3))
    matrix = (matrix - left @ right.T - np.outer(a, d) - np.outer(c, b)) / (3 * np.outer(c, d))
    known = ~np.isnan(matrix)
    dropped = known & (known.cumsum(axis=0) > 1) & (known.cumsum(axis=1) > 1) & (random.random(matrix.shape) < 0.3)
    if dropped.any():
        entries = entries.changed(Without(as_observed(np.where(dropped, 0, np.nan))))
        matrix = np.where(dropped, np.nan, matrix)

    for side, expected in (entries, matrix), (entries.T, matrix.T):
        assert np.allclose(as_matrix(side), expected, equal_nan=True)
        assert np.array_equal(side.counts, (~np.isnan(expected)).sum(axis=1))
        assert np.allclose(side.row_totals(np.square), np.nansum(expected**2, axis=1))
        assert np.allclose(side.col_means(), np.nanmean(expected, axis=0))
        assert side.rms() == pytest.approx(np.sqrt(np.nanmean(expected**2)))
        rows, cols, values = side.at_positions(np.arange(0, len(side), 2))
        assert np.array_equal([rows, cols], np.argwhere(~np.isnan(expected))[::2].T)
        assert np.allclose(values, expected[rows, cols])


def awkward(kind):
    matrix = low_rank((120, 70), 3, 0.4, noise=0.2)[1]
    if kind == "exact":
        return low_rank((120, 70), 3, 0.4)[1]
    if kind == "near the limit":
        return low_rank((60, 60), 8, 0.4)[1]
    if kind == "wide, with empty lines":
        matrix[[0, 1, 50, 119]] = matrix[:, [0, 30]] = np.nan
        return matrix.T + 5
    if kind == "own units":
        return matrix * np.geomspace(1, 1e6, 70)
    return np.where(block_diag(np.ones((60, 30)), np.ones((60, 40))) > 0, matrix, np.nan)


def assert_same_answers(whole, parted):
    (model, report), (other_model, other_report) = whole, parted
    assert (report.rank, report.iterations, codes(report)) == (
        other_report.rank,
        other_report.iterations,
        codes(other_report),
    )
    for view in ("matrix", "upper") if model.has_interval else ("matrix",):
        expected = dense(model, view)
        assert (np.abs(dense(other_model, view) - expected) <= 1e-7 * np.abs(expected).max(axis=0)).all()


@pytest.mark.parametrize("name", ["auto", "als"])
@pytest.mark.parametrize("kind", ["exact", "near the limit", "wide, with empty lines", "own units", "disconnected"])
def test_the_number_of_parts_changes_only_the_rounding(kind, name):
    assert_same_answers(*(solve(awkward(kind), name, {"interval": 0.9}, n_parts=count) for count in (1, 5)))


@pytest.mark.parametrize("name", [*SOLVERS, "glrm"])
def test_every_solver_takes_parts(name):
    matrix = low_rank((60, 40), 2, 0.6, noise=0.1)[1]
    assert_same_answers(*(solve(matrix, name, n_parts=count) for count in (1, 3)))


def test_the_thread_count_changes_no_bit_of_a_fit_in_parts():
    answers = []
    for count in 3, 1:
        use_threads(count)
        answers.append(dense(solve(awkward("own units"), n_parts=5)[0]))
    assert np.array_equal(*answers)


def test_a_square_with_a_symmetric_pattern_is_solved_as_its_transpose_is():
    matrix = low_rank((50, 50), 3, 0.7, noise=0.3)[1]
    matrix[np.isnan(matrix.T)] = np.nan
    assert np.allclose(dense(solve(matrix, "als")[0]), dense(solve(matrix.T, "als", n_parts=3)[0]).T, atol=1e-8)


@pytest.mark.parametrize("name", ["auto", "als"])
@pytest.mark.parametrize("strengths", [np.ones(12), np.geomspace(1, 0.03, 20)], ids=["even", "falling"])
@pytest.mark.slow
def test_the_short_cuts_for_many_entries_still_find_the_rank(name, strengths):
    random = np.random.default_rng(0)
    truth = (random.standard_normal((3000, len(strengths))) * strengths) @ random.standard_normal(
        (len(strengths), 1000)
    )
    matrix = with_gaps(truth + 10 + 0.05 * random.standard_normal(truth.shape), 0.4)
    model, report = solve(matrix, name, **({"corrections": False} if name == "auto" else {}))
    # Least squares at the true rank leaves the noise times the root of the parameters for each entry.
    best = 0.05 * np.sqrt((len(strengths) + 1) * 4000 / 1.2e6)
    assert len(strengths) <= report.rank <= 32
    assert gap_rmse(dense(model), truth + 10, matrix) < (1.15 if name == "auto" else 1.6) * best


def test_a_tall_exact_matrix_passes_the_look_at_some_of_its_rows():
    case = noisy((30_000, 1000), 3, 600_000, 0.0, seed=0)
    fit = rankfill.fit(case.observed)
    assert np.median(np.abs(fit.predict(case.rows, case.cols) - case.truth)) < 1e-6


@pytest.mark.filterwarnings("ignore:suspect_entries")
def test_a_first_look_at_samples_finds_what_all_entries_show(monkeypatch):
    case = noisy((40_000, 2100), 3, 1_200_000, 0.3, seed=0)
    case.observed.data[123] = 500
    whole = rankfill.fit(case.observed)
    for module in posterior, tails, ordering:
        monkeypatch.setattr(module, "MOST_KEPT", 0)
    sampled = rankfill.fit(case.observed)
    errors = [case.error(fit.predict(case.rows, case.cols)) for fit in (whole, sampled)]
    assert (sampled.result["rank"], sampled.result["suspects"]) == (3, whole.result["suspects"])
    assert errors[1] < 1.002 * errors[0] < 0.33
