"""From general linear measurements."""

import cvxpy
import numpy as np
import pytest

from rankfill.loop.driver import Driver
from rankfill.pipelines.recovery import RecoveryOptions, recover
from tests.problems import as_observed, codes, low_rank, relative_error, with_gaps


def recovered(operator, measurements, shape=None, **solver):
    options = RecoveryOptions.model_validate({"shape": shape and list(shape), "solver": solver})
    x, report = recover(as_observed(operator), measurements, options, Driver(), 100)
    return ((x.u * x.s) @ x.v.T).ravel(), report


def gaussian(count, size):
    return np.random.default_rng(5).standard_normal((count, size))


def sparse_vector(size, count):
    return np.nan_to_num(with_gaps(gaussian(1, size), count / size, seed=3)).ravel()


@pytest.mark.parametrize("name", ["enm", "reweighted", "apgl"])
@pytest.mark.parametrize("share", [1, 0.1])
def test_a_matrix_from_a_dense_or_sparse_operator(name, share):
    truth = low_rank((20, 16), 2, 1)[0].ravel()
    operator = 1e6 * with_gaps(gaussian(230, 320), share)
    found, report = recovered(operator, np.nan_to_num(operator) @ truth, (20, 16), name=name)
    assert (relative_error(found, truth) < 1e-4, report.converged, report.warnings) == (True, True, [])


def test_entropy_needs_fewer_measurements_than_the_nuclear_norm():
    truth = low_rank((30, 30), 3, 1)[0].ravel()
    operator = gaussian(260, 900)
    (by_entropy, _), (by_norm, report) = (
        recovered(operator, operator @ truth, (30, 30), name=name) for name in ("enm", "apgl")
    )
    assert relative_error(by_entropy, truth) < 1e-3 < 0.1 < relative_error(by_norm, truth)
    assert "underdetermined" in codes(report)


@pytest.mark.parametrize("name", ["enm", "reweighted", "apgl"])
def test_a_sparse_vector(name):
    truth, operator = sparse_vector(300, 12), gaussian(100, 300)
    found, report = recovered(operator, operator @ truth, name=name)
    assert (relative_error(found, truth) < 1e-4, report.rank, report.warnings) == (True, 12, [])


@pytest.mark.parametrize("shape", [None, (6, 5)])
@pytest.mark.parametrize("threshold", [None, 2.0])
def test_a_stated_penalty_agrees_with_a_convex_solver(shape, threshold):
    operator = 3 * gaussian(22, 30)
    measurements = 10 * gaussian(1, 22).ravel() ** 3
    x = cvxpy.Variable(30)
    residuals = operator @ x - measurements
    loss = cvxpy.sum(cvxpy.huber(residuals, threshold)) if threshold else cvxpy.sum_squares(residuals)
    problem = cvxpy.Problem(
        cvxpy.Minimize(loss / 2 + 15 * (cvxpy.normNuc(x.reshape(shape, "C")) if shape else cvxpy.norm1(x)))
    )
    problem.solve(solver="SCS", eps=1e-9)
    robust = {"loss": "huber", "huber_threshold": threshold} if threshold else {}
    found, report = recovered(
        operator, measurements, shape, name="apgl", penalty=15.0, tolerance=1e-9, max_iterations=20_000, **robust
    )
    assert relative_error(found, x.value) < 1e-4
    assert report.history[-1].objective == pytest.approx(problem.value)


def test_noise_is_not_fitted_and_gross_errors_are_withstood():
    truth = low_rank((20, 20), 2, 1)[0].ravel()
    operator = gaussian(330, 400)
    clean, random = operator @ truth, np.random.default_rng(1)
    found, report = recovered(operator, clean + 0.05 * clean.std() * random.standard_normal(330), (20, 20), name="enm")
    assert (relative_error(found, truth) < 0.04, report.rank) == (True, 2)
    found, _ = recovered(operator, clean + 1e3 * (random.random(330) < 0.04), (20, 20), name="enm", loss="huber")
    assert relative_error(found, truth) < 1e-3


@pytest.mark.parametrize("name", ["enm", "apgl"])
def test_a_measurement_in_small_units_counts(name):
    found, report = recovered(np.diag([1000, 0.001]), np.array([1000, 0.002]), name=name)
    assert (found, report.warnings) == (pytest.approx([1, 2], rel=1e-4), [])


def test_measurements_that_nothing_matches():
    assert codes(recovered(np.array([[1, 0], [0, 1], [1, 1]]), np.array([1.0, 2, 10]), name="enm")[1]) == {"unmatched"}
