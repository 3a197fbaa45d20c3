"""Generalised low-rank models, and the robust fits."""

import cvxpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.datasets import load_digits
from sklearn.decomposition import NMF

from rankfill.data.dataset import Dataset
from rankfill.loop.driver import Driver
from rankfill.pipelines.completion import complete
from rankfill.pipelines.options import Options
from rankfill.solvers.losses import LOSSES
from tests.problems import as_observed, dense, gap_rmse, low_rank, relative_error, solve, transformed, with_gaps


def corrupted(noise=0.0, size=30):
    truth, matrix = low_rank((200, 200), 5, 0.5, noise=noise)
    random = np.random.default_rng(7)
    wrong = (random.random(truth.shape) < 0.05) & ~np.isnan(matrix)
    return (
        truth,
        matrix + wrong * size * random.choice([-1, 1], truth.shape) * random.uniform(0.5, 2, truth.shape),
        wrong,
    )


@pytest.mark.parametrize(("noise", "size"), [(0, 30), (0, 1e6), (0.01, 30)])
@pytest.mark.parametrize(
    ("name", "loss"), [("enm", "huber"), ("apgl", "huber"), ("glrm", "huber"), ("glrm", "absolute")]
)
@pytest.mark.slow
def test_robust_fits_find_the_gross_errors(name, loss, noise, size):
    truth, matrix, wrong = corrupted(noise, size)
    model, report = solve(matrix, name, loss=loss)
    assert relative_error(dense(model, "fitted"), truth) < 1e-2
    listed = wrong[model.observed.rows, model.observed.cols][model.diagnostics.suspects]
    assert (listed.sum(), report.warnings) == (wrong.sum(), [])
    assert report.suspects.count == len(listed) < 1.01 * wrong.sum()


def test_nonnegative_factors_are_as_good_as_scikit_learns():
    digits, held = load_digits().data, {"nonnegative": True}
    model, _ = solve(digits, "glrm", rank=10, left=held, right=held)
    best = NMF(10, init="nndsvda", max_iter=2000, tol=1e-5).fit(digits).reconstruction_err_
    assert np.linalg.norm(dense(model, "fitted") - digits) < 1.01 * best
    assert min(model.predictor.left.min(), model.predictor.right.min()) == 0
    assert np.allclose(model.predictor.left @ model.predictor.right.T, dense(model, "fitted"))


def test_a_ridge_on_both_factors_is_the_lectures_closed_form():
    matrix, ridge = low_rank((15, 12), 6, 1)[0], {"ridge": 2.0}
    u, s, vt = np.linalg.svd(matrix)
    model, _ = solve(matrix, "glrm", rank=3, left=ridge, right=ridge, offsets=False, tolerance=1e-13)
    assert np.allclose(dense(model, "fitted"), (u[:, :3] * (s[:3] - 2)) @ vt[:3], atol=1e-4)


@pytest.mark.parametrize("loss", ["squared", "huber", "logistic", "poisson"])
def test_the_last_half_sweep_solves_its_convex_problem(loss):
    truth = low_rank((40, 6), 2, 1, noise=0.3)[1]
    random = np.random.default_rng(0)
    matrix = with_gaps(
        {"logistic": (truth > 0) * 1.0, "poisson": random.poisson(np.exp(truth / 2)) * 1.0}.get(loss, truth), 0.8
    )
    weights = random.uniform(0.5, 2, matrix.shape)
    known = ~np.isnan(matrix)
    solver = {
        "name": "glrm",
        "rank": 2,
        "loss": loss,
        "huber_threshold": 0.3,
        "tolerance": 1e-12,
        "max_iterations": 3000,
    }
    options = Options.model_validate(
        {"solver": solver | {"left": {"ridge": 1.0}, "right": {"ridge": 0.5, "l1": 1.0}}, "validation": False}
    )
    factors = complete(Dataset(as_observed(matrix), weights=as_observed(weights)), options, Driver(), 10)[0].predictor
    right = cvxpy.Variable((6, 2))
    offsets = cvxpy.Variable((1, 6))
    x = matrix[known]
    fit = (factors.left @ right.T + offsets)[known]
    terms = {
        "squared": cvxpy.square(x - fit),
        "huber": cvxpy.huber(x - fit, 0.3),
        "logistic": cvxpy.logistic(fit) - cvxpy.multiply(x, fit),
        "poisson": cvxpy.exp(fit) - cvxpy.multiply(x, fit),
    }[loss]
    cvxpy.Problem(
        cvxpy.Minimize(weights[known] @ terms + 0.5 * cvxpy.sum_squares(right) + cvxpy.sum(cvxpy.abs(right)))
    ).solve()
    assert np.abs(right.value).max() > 0.1
    assert np.allclose(factors.right, right.value, atol=2e-3)


def mixed_table(n_rows=1000):
    random = np.random.default_rng(4)
    hidden = random.standard_normal((n_rows, 3))
    scores = hidden @ (2 * np.linalg.qr(random.standard_normal((14, 3)))[0].T + 0.5) + 0.3 * random.standard_normal(
        (n_rows, 14)
    )
    levels = (
        10 * scores[:, 6:10].argmax(axis=1),
        np.where(scores[:, 10] > 0, 7, 2),
        np.digitize(scores[:, 11], [-1, 0, 1]),
    )
    table = np.column_stack(
        [scores[:, :6] * np.geomspace(1, 1e4, 6), *levels, random.poisson(np.exp(1 + scores[:, 12] / 2))]
    )
    losses = [
        {"column": 6 + index, "loss": loss}
        for index, loss in enumerate(["categorical", "logistic", "ordinal", "poisson"])
    ]
    return table, with_gaps(table, 0.8), losses


def test_a_mixed_table_is_filled_with_its_own_values():
    table, matrix, losses = mixed_table()
    model, report = solve(matrix[:500], "glrm", columns=losses)
    filled = np.vstack([dense(model), transformed(model, matrix[500:])])
    for rows in slice(500), slice(500, None):
        for col in 6, 7, 8:
            gaps = np.isnan(matrix[rows, col])
            most_frequent = np.unique_counts(table[:, col]).counts.max() / len(table)
            assert np.mean((filled == table)[rows, col][gaps]) > most_frequent + 0.1
            assert set(filled[:, col]) <= set(table[:, col])
    assert gap_rmse(filled[:, 9], table[:, 9], matrix[:, 9]) < 0.85 * table[:, 9].std()
    assert report.validation.rmse < 0.75 * report.validation.baseline_rmse


@given(
    arrays(
        float, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.sampled_from([np.nan, 0, 1, 1, 5, 1e9])
    ),
    st.sampled_from(LOSSES),
    st.booleans(),
)
def test_any_table_gets_finite_fills(matrix, loss, nonnegative):
    matrix[0, 0] = 1
    model, report = solve(
        np.minimum(matrix, 1) if loss == "logistic" else matrix,
        "glrm",
        loss=loss,
        left={"nonnegative": nonnegative},
        max_iterations=10,
    )
    assert np.isfinite(dense(model)).all()
    assert np.isfinite([record.objective for record in report.history]).all()


@pytest.mark.parametrize("last", [4, -1, 30, 200])
def test_a_tiny_table_is_right(last):
    matrix = np.outer([1, 2, 3, last], [1.0, 2, 5])
    matrix[3, 2] = np.nan
    model, report = solve(matrix, "glrm")
    assert (dense(model)[3, 2], report.warnings) == (pytest.approx(5 * last, rel=1e-3), [])
