"""Each kernel against a plain numpy twin."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankfill.kernels.compiling import interpreting
from rankfill.kernels.threads import use_threads
from rankfill.linalg.lowrank import LowRank
from rankfill.linalg.partial_svd import PartialSvd
from rankfill.linalg.products import multiply, multiply_transposed, refine_rows, sample
from rankfill.linalg.regression import Evidence, Moments, Posterior, Prior, pack, swapped
from tests.problems import as_observed, dense, low_rank, solve, with_gaps

NARROW = st.integers(1, 11)


@st.composite
def patterns(draw, widths=NARROW):
    m = draw(st.integers(1, 14))
    n = draw(st.integers(1, 14))
    width = draw(widths)
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    matrix = with_gaps(random.standard_normal((m, n)), draw(st.floats(0.1, 1)), draw(st.integers(0, 1000)))
    return matrix, random.standard_normal((m, width)), random.standard_normal((n, width))


@given(patterns(NARROW | st.just(100)))
def test_products(case):
    matrix, left, right = case
    observed, filled = as_observed(matrix), np.nan_to_num(matrix)
    assert np.allclose(sample(observed, left, right), (left @ right.T)[~np.isnan(matrix)])
    assert np.allclose(multiply(observed, observed.values, right), filled @ right)
    assert np.allclose(multiply_transposed(observed, observed.values, left), filled.T @ left)
    assert np.array_equal(observed.T.dense(observed.T.values), filled.T)


@given(patterns())
def test_conjugate_gradients_reach_each_rows_ridge_solution(case):
    matrix, start, factor = case
    ridge = np.linspace(0.5, 2, factor.shape[1])
    solution, squared_error = refine_rows(as_observed(matrix), start, factor, ridge, n_steps=40)
    for row, found in zip(matrix, solution, strict=True):
        seen = factor[~np.isnan(row)]
        assert np.allclose(found, np.linalg.solve(seen.T @ seen + np.diag(ridge), seen.T @ row[~np.isnan(row)]))
    assert squared_error == pytest.approx(np.nansum((matrix - solution @ factor.T) ** 2))


@given(patterns(st.integers(2, 11)))
def test_a_column_with_no_ridge_is_held_still(case):
    matrix, start, factor = case
    ridge = np.ones(factor.shape[1] - 1)
    solution = refine_rows(as_observed(matrix), start, factor, ridge, n_steps=40)[0]
    assert np.array_equal(solution[:, -1], start[:, -1])
    for row, found in zip(matrix - np.outer(start[:, -1], factor[:, -1]), solution, strict=True):
        seen = factor[~np.isnan(row), :-1]
        assert np.allclose(found[:-1], np.linalg.solve(seen.T @ seen + np.diag(ridge), seen.T @ row[~np.isnan(row)]))


@given(patterns())
def test_posterior_is_each_rows_gaussian(case):
    matrix, prior_means, column_means = case
    (m, n), k = matrix.shape, column_means.shape[1]
    random = np.random.default_rng(0)
    means = np.column_stack([column_means, np.ones(n)])
    seconds = means[:, :, None] * means[:, None, :] + np.diag([0.1] * k + [0])
    columns = Moments(means, np.pad(pack(seconds), [(0, 0), (0, -(k + 1) * (k + 2) // 2 % 4)]))
    prior = Prior(prior_means, np.eye(k) + 0.3)
    by_row, by_col = random.uniform(1, 2, m), random.uniform(1, 2, n)
    found = Posterior.of(Evidence.for_rows(as_observed(matrix), columns, by_col), prior, by_row)

    swap, prior_precision = swapped(k + 1), np.linalg.inv(prior.covariance)
    for i, row in enumerate(matrix):
        weights, values = by_col * ~np.isnan(row), np.nan_to_num(row)
        form = np.einsum("j,jab->ab", weights, seconds)[np.ix_(swap, swap)]
        rhs = (weights * values @ means)[swap]
        covariance = np.linalg.inv(by_row[i] * form[:k, :k] + prior_precision)
        y = np.append(covariance @ (by_row[i] * (rhs[:k] - form[:k, k]) + prior_precision @ prior_means[i]), 1)
        error = weights @ values**2 - 2 * rhs @ y + y @ form @ y + np.trace(form[:k, :k] @ covariance)
        assert np.allclose(found.moments.means[i], y)
        assert np.allclose(found.moments.covariances()[i, :k, :k], covariance)
        assert found.squared_errors[i] == pytest.approx(error, abs=1e-9)
        assert found.log_dets[i] == pytest.approx(-np.linalg.slogdet(covariance)[1])


@given(patterns())
def test_low_rank_matches_the_dense_product(case):
    _, left, right = case
    x, product = LowRank.from_factors(left, right), left @ right.T
    assert np.allclose((x.u * x.s) @ x.v.T, product)
    assert np.allclose(x.s, np.linalg.svd(product, compute_uv=False)[: x.rank])
    assert x.distance(x.times(1 + 1e-11)) == pytest.approx(1e-11 * np.linalg.norm(product), rel=1e-2)


@pytest.mark.parametrize("shape", [(12, 9), (150, 120)])
def test_the_engine_settles_on_the_true_shrinkage(shape):
    truth, matrix = low_rank(shape, 8, 0.4)
    observed = as_observed(matrix)
    x = LowRank.from_factors(truth, np.eye(shape[1])).leading(3)
    u, s, vt = np.linalg.svd(np.nan_to_num(matrix) + (x.u * x.s) @ x.v.T, full_matrices=False)
    svd, threshold = PartialSvd(observed.shape, 0, 100), (s[6] + s[7]) / 2
    for _ in range(40):
        found = svd.shrink(observed, (x.u, x.v * x.s), threshold)
    assert np.allclose((found.u * found.s) @ found.v.T, (u * np.maximum(s - threshold, 0)) @ vt, atol=1e-7)


@pytest.mark.parametrize(("name", "noise"), [("auto", 0), ("auto", 0.3), ("enm", 0)])
def test_the_thread_count_changes_no_bit(name, noise):
    matrix, answers = low_rank((900, 500), 12, 0.5, noise=noise)[1], []
    for count in 3, 1:
        use_threads(count)
        answers.append(dense(solve(matrix, name)[0]))
    assert np.array_equal(*answers)


@pytest.mark.parametrize(("name", "noise"), [("auto", 0), ("auto", 0.3), ("als", 0), ("svt", 0), ("glrm", 0.3)])
def test_the_interpreter_and_the_compiled_kernels_agree(name, noise):
    matrix = low_rank((8, 5), 1, 0.8, noise=noise)[1]
    with interpreting():
        interpreted = dense(solve(matrix, name)[0])
    assert interpreted == pytest.approx(dense(solve(matrix, name)[0]), rel=1e-6)


def test_a_first_job_finds_every_kernel_loaded():
    script = """
import gc, numba, numpy as np
from rankfill.pipelines.warmup import load_kernels
from tests.problems import SOLVERS, low_rank, solve

def compiled():
    kernels = [item for item in gc.get_objects() if type(item) is numba.core.registry.CPUDispatcher]
    return sum(len(kernel.signatures) for kernel in kernels if kernel.stats.cache_path)

load_kernels()
before = compiled()
matrix = np.round(low_rank((200, 12), 2, 0.8, noise=0.3)[1])
for name in *SOLVERS, "glrm":
    solve(matrix, name, {"interval": 0.9}, n_parts=2)
print(before, compiled())
"""
    before, after = map(
        int, subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2]).split()
    )
    assert 5 < before == after
