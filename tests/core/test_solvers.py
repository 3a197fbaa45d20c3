"""What every solver must do, and each one against an independent statement of its problem."""

import tracemalloc

import cvxpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from rankfill.data import intake
from rankfill.data.dataset import Dataset
from rankfill.data.intake import UNLIMITED
from rankfill.loop.driver import Driver
from rankfill.pipelines.completion import complete
from rankfill.pipelines.options import Options
from rankfill.solvers.penalties import Entropy
from tests.problems import (
    CLASSICAL,
    SOLVERS,
    as_observed,
    codes,
    dense,
    gap_rmse,
    low_rank,
    relative_error,
    solve,
)


@pytest.mark.parametrize("name", SOLVERS)
def test_exact_data_is_recovered(name):
    truth, matrix = low_rank((70, 90), 4, 0.5)
    model, report = solve(matrix, name)
    assert relative_error(dense(model), truth) < 1e-3
    assert (report.rank, report.converged, report.warnings) == (4, True, [])
    assert report.validation.rmse < 0.01 * report.validation.baseline_rmse
    assert [record.iteration for record in report.history] == list(range(1, report.iterations + 1))
    assert None not in report.solver.model_dump().values()


@pytest.mark.parametrize(("name", "rank"), [("auto", 28), ("enm", 27), ("alm", 10), ("apgl", 10), ("svt", 5)])
def test_recovery_from_half_of_100_by_100(name, rank):
    truth, matrix = low_rank((100, 100), rank, 0.5, seed=1)
    model, report = solve(matrix, name)
    assert relative_error(dense(model), truth) < 1e-3
    assert (report.rank, report.warnings) == (rank, [])


@pytest.mark.parametrize("name", SOLVERS)
def test_noise_is_not_fitted(name):
    truth, matrix = low_rank((120, 100), 3, 0.5, noise=0.2)
    model, report = solve(matrix, name)
    noise = 0.2 * truth.std()
    assert gap_rmse(dense(model), truth, matrix) < 0.55 * noise
    assert np.sqrt(np.nanmean((dense(model, "fitted") - matrix) ** 2)) > 0.85 * noise
    assert report.converged


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("name", SOLVERS)
def test_scaling_or_transposing_the_data_does_the_same_to_the_answer(name, noise):
    matrix = low_rank((40, 40), 2, 0.6, noise=noise)[1]
    answer = dense(solve(matrix, name)[0])
    assert np.allclose(dense(solve(matrix.T, name)[0]).T, answer, rtol=1e-12, atol=1e-12)
    for factor in 1e-6, 1e9:
        assert relative_error(dense(solve(matrix * factor, name)[0]) / factor, answer) < 1e-7


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("name", SOLVERS)
def test_small_units_are_not_drowned(name, transposed, noise):
    truth, matrix = low_rank((200, 20), 2, 0.75, noise=noise)
    units = np.geomspace(1e-6, 1e9, 20)
    model, report = solve((matrix * units).T if transposed else matrix * units, name)
    filled = (dense(model).T if transposed else dense(model)) / units
    assert np.sqrt(np.mean((filled - truth) ** 2, axis=0)).max() < 2 * noise + 0.01
    assert report.solver.scaling == ("rows" if transposed else "columns")


@pytest.mark.parametrize("name", SOLVERS)
def test_a_zero_is_an_observation(name):
    truth, matrix = low_rank((40, 30), 2, 0.7)
    truth[:10], matrix[:10] = 0, matrix[:10] * 0
    model, report = solve(matrix, name)
    assert report.n_observed == np.isfinite(matrix).sum()
    assert np.abs(dense(model) - truth).max() < 0.01


def convex_solution(matrix, objective, exact):
    x, known = cvxpy.Variable(matrix.shape), np.nonzero(~np.isnan(matrix))
    residuals = x[known] - matrix[known]
    problem = cvxpy.Problem(cvxpy.Minimize(objective(x, residuals)), [residuals == 0] if exact else [])
    problem.solve(solver="SCS", eps=1e-9)
    return x.value, problem.value


def penalised(x, residuals):
    return cvxpy.sum_squares(residuals) / 2 + 20 * cvxpy.normNuc(x)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "parameters", "objective", "exact"),
    [
        ("apgl", {"penalty": 20.0}, penalised, False),
        ("als", {"penalty": 20.0, "tolerance": 1e-7}, lambda x, residuals: 2 * penalised(x, residuals), False),
        ("alm", {"noise": 0.0}, lambda x, _: cvxpy.normNuc(x), True),
        (
            "svt",
            {"tau": 200.0, "tolerance": 1e-6},
            lambda x, _: 200 * cvxpy.normNuc(x) + cvxpy.sum_squares(x) / 2,
            True,
        ),
    ],
)
def test_a_stated_problem_agrees_with_a_convex_solver(name, parameters, objective, exact, seed):
    matrix = 10 * low_rank((28, 24), 4, 0.5, seed, noise=0.1)[1] + 3
    expected, value = convex_solution(matrix, objective, exact)
    model, report = solve(matrix, name, **parameters)
    assert report.converged
    assert relative_error(dense(model, "fitted"), expected) < 1e-3
    assert report.history[-1].objective == pytest.approx(value, rel=1e-4)


def test_svt_takes_the_papers_own_steps():
    matrix = low_rank((15, 18), 2, 0.6)[1]
    known, tau, step = np.nan_to_num(matrix), 80.0, 1.5
    y = np.ceil(tau / (step * np.linalg.norm(known, 2))) * step * known
    for _ in range(25):
        u, s, vt = np.linalg.svd(y, full_matrices=False)
        x = (u * np.maximum(s - tau, 0)) @ vt
        y += step * np.nan_to_num(matrix - x)
    assert np.allclose(dense(solve(matrix, "svt", tau=tau, step=step, max_iterations=25)[0], "fitted"), x)


def test_enm_with_a_penalty_ends_at_a_fixed_point_of_the_slides_step():
    matrix, penalty = low_rank((30, 25), 3, 0.7, noise=0.05)[1], 30.0
    model, report = solve(matrix, "enm", penalty=penalty, tolerance=1e-9)
    x, s = dense(model, "fitted"), np.array(report.singular_values)
    smoothed = s + 1e-3 * s[0]
    at = np.pad(s, (0, 25 - len(s))) + 1e-3 * s[0]
    weights = -np.log(at) / smoothed.sum() + smoothed @ np.log(smoothed) / smoothed.sum() ** 2
    u, z, vt = np.linalg.svd(x + np.nan_to_num(matrix - x), full_matrices=False)
    assert report.rank == 3
    assert np.allclose((u * np.maximum(z - penalty * np.maximum(weights, 0), 0)) @ vt, x, atol=1e-6)


def test_entropy_weights_are_clipped_where_the_slides_lemma_fails():
    s = np.array([10.0, 5, 1])
    assert Entropy().weights(s, s) == pytest.approx([0, 0.021, 0.121], abs=1e-3)


@pytest.mark.parametrize("name", SOLVERS)
def test_a_run_out_of_iterations_says_so(name):
    model, report = solve(low_rank((30, 30), 3, 0.6)[1], name, max_iterations=2)
    assert (report.converged, report.stop_reason, report.iterations) == (False, "max_iterations", 2)
    assert "not_converged" in codes(report)
    assert np.isfinite(dense(model)).all()


def test_a_diverging_run_returns_its_best_step():
    model, report = solve(low_rank((30, 30), 3, 0.6)[1], "svt", tau=150.0, step=6.0)
    assert report.stop_reason == "diverged"
    residuals = dense(model, "fitted")[model.observed.rows, model.observed.cols] - model.observed.values
    best = min(record.residual for record in report.history)
    assert np.linalg.norm(residuals) / np.linalg.norm(model.observed.values) == pytest.approx(best)


@pytest.mark.parametrize(("reason", "seconds", "max_rank"), [("time_limit", 0, 50), ("rank_limit", 60, 2)])
def test_an_operators_limit_is_not_convergence(reason, seconds, max_rank):
    options = Options.model_validate({"solver": {"name": "apgl", "penalty": 1.0}})
    report = complete(Dataset(as_observed(low_rank((30, 30), 5, 0.9)[1])), options, Driver(None, seconds), max_rank)[1]
    assert (report.converged, report.stop_reason) == (False, reason)


@pytest.mark.parametrize("name", ["alm", "apgl"])
def test_a_fit_with_more_freedom_than_data_is_flagged(name):
    truth, matrix = low_rank((40, 40), 9, 0.5)
    model, report = solve(matrix, name)
    assert relative_error(dense(model), truth) > 0.01
    assert "underdetermined" in codes(report)


@pytest.mark.parametrize("name", SOLVERS)
def test_memory_follows_the_entries_and_not_the_shape(name):
    n, random = 20_000, np.random.default_rng(0)
    rows, cols = np.divmod(np.unique(random.integers(0, n * n, 300_000)), n)
    left, right = random.uniform(1, 2, (2, n))
    observed = intake.from_entries((n, n), rows, cols, left[rows] * right[cols], UNLIMITED, "refuse")
    tracemalloc.start()
    complete(Dataset(observed), Options.model_validate({"solver": {"name": name, "max_iterations": 15}}), Driver(), 500)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n * 8 / 20


@pytest.mark.slow
def test_memory_stays_small_for_a_very_wide_matrix_with_units():
    matrix = low_rank((12, 30_000), 6, 0.8, noise=0.1)[1] * np.geomspace(1, 1e9, 30_000)
    tracemalloc.start()
    solve(matrix, max_iterations=5, scaling="columns")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * matrix.nbytes


CELLS = st.sampled_from([np.nan, np.nan, 0, 1, 1, -1, 2, 7.5, 1e-9, 1e12, 1e100, -1e-200]) | st.floats(-10, 10)


@settings(max_examples=250)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=13), elements=CELLS), st.sampled_from(SOLVERS))
def test_any_matrix_gets_finite_fills_and_keeps_its_entries(matrix, name):
    matrix[0, 0] = np.nan_to_num(matrix[0, 0])
    model, report = solve(matrix, name, {"interval": 0.9}, max_iterations=60)
    filled, known = dense(model), ~np.isnan(matrix)
    assert np.array_equal(filled[known], matrix[known])
    assert np.isfinite([filled, dense(model, "lower"), dense(model, "upper")]).all()
    assert np.isfinite([[record.residual, record.objective] for record in report.history]).all()


def test_a_line_whose_mean_square_underflows():
    model, _ = solve(np.array([[0.5, 1, 2.3e-162], [0.5, 1, 0], [0.25, 0.5, 0], [np.nan, 0.8, 0]]))
    assert dense(model)[3, 0] == pytest.approx(0.4, abs=1e-3)


@given(st.sampled_from(CLASSICAL), st.sampled_from([1e-300, 1e-12, 1e12, 1e300]), st.sampled_from([1e-150, 1, 1e90]))
def test_absurd_parameters_do_not_overflow(name, size, unit):
    parameter = {"svt": "tau", "alm": "mu"}.get(name, "penalty")
    model, _ = solve(unit * low_rank((12, 11), 2, 0.8)[1], name, max_iterations=20, **{parameter: size})
    assert np.isfinite(dense(model)).all()
