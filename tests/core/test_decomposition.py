"""Against numpy and scipy."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

from rankfill.data.errors import InvalidInput
from rankfill.data.labels import Labels
from rankfill.export.subspaces import arrays_of
from rankfill.loop.driver import Driver
from rankfill.pipelines.decomposition import DecompositionOptions, decompose
from tests.problems import as_observed, with_gaps


def decomposed(matrix, **options):
    result, report = decompose(as_observed(matrix), DecompositionOptions(**options), Driver(), 500)

    def array(name):
        streamed = arrays_of(result, Labels())[name]()
        return np.concatenate([np.zeros((0, *streamed.shape[1:])), *streamed.blocks])

    return report, array


@st.composite
def matrices(draw):
    m, n = draw(st.integers(1, 9)), draw(st.integers(1, 9))
    rank = draw(st.integers(0, min(m, n)))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    return random.integers(-9, 9, (m, rank)) @ random.integers(-9, 9, (rank, n)) * 1.0


@given(matrices())
def test_figures_and_subspaces(a):
    report, array = decomposed(a)
    m, n = a.shape
    rank = np.linalg.matrix_rank(a)
    pinv = np.linalg.pinv(a, rtol=1e-12)
    assert report.singular_values == pytest.approx(scipy.linalg.svdvals(a), abs=1e-9)
    assert report.rank == rank
    assert list(report.norms.model_dump().values()) == pytest.approx(
        [np.linalg.norm(a, order) for order in ("fro", 2, "nuc")]
    )
    assert report.condition_number == (pytest.approx(np.linalg.cond(a)) if rank == min(m, n) else None)
    assert report.distance_to_rank_deficiency == pytest.approx(scipy.linalg.svdvals(a)[-1], abs=1e-9)
    assert np.allclose((array("u") * array("s")) @ array("vt"), a)
    assert np.allclose(array("full_u") @ scipy.linalg.diagsvd(array("s"), m, n) @ array("full_vt"), a)
    assert np.allclose(array("full_u").T @ array("full_u"), np.eye(m))
    assert np.allclose(array("pseudoinverse"), pinv)
    for name, expected in {
        "range": scipy.linalg.orth(a),
        "row_space": scipy.linalg.orth(a.T),
        "nullspace": scipy.linalg.null_space(a),
        "left_nullspace": scipy.linalg.null_space(a.T),
    }.items():
        assert array(name).shape == expected.shape
        assert np.allclose(array(name) @ array(name).T, expected @ expected.T)
        assert np.allclose(array(f"{name}_projector"), expected @ expected.T)


@given(st.integers(0, 99), st.integers(1, 6), st.floats(0, 4))
def test_regularised_pca(seed, k, penalty):
    a = np.random.default_rng(seed).standard_normal((12, 6)) + 5
    report, array = decomposed(a, center=True, rank=k, penalty=penalty)
    centered = a - a.mean(axis=0)
    variances, axes = (part[..., ::-1][..., :k] for part in np.linalg.eigh(centered.T @ centered))
    shrunk = centered @ (axes * np.maximum(1 - penalty / np.sqrt(variances), 0)) @ axes.T
    assert np.allclose(np.abs(array("loadings")), np.abs(axes))
    assert np.allclose(array("scores"), centered @ array("loadings"))
    assert np.allclose(array("approximation"), shrunk + array("means"))
    assert np.allclose(array("left") @ array("right").T, shrunk)
    assert report.approximation_error == pytest.approx(np.linalg.norm(centered - shrunk), abs=1e-7)


def test_the_lectures_market_data():
    report, _ = decomposed(np.diag([1.0765, 0.5363, 0.4459, 0.2519, 0.0354, 0.0114]), variance=0.96)
    assert ([round(100 * share, 1) for share in report.explained[:4]], report.k) == ([67.8, 84.6, 96.2, 99.9], 3)


@pytest.mark.parametrize("target", [{"rank": 7}, {"variance": 0.6}])
def test_a_truncated_decomposition_of_a_sparse_matrix_says_what_it_leaves_unknown(target):
    a = with_gaps(np.random.default_rng(0).random((500, 400)) * np.geomspace(1, 0.2, 400), 0.05)
    report, array = decomposed(a, center=True, zero_gaps=True, truncated=True, **target)
    s = scipy.linalg.svdvals(np.nan_to_num(a) - np.nan_to_num(a).mean(axis=0))
    explained = np.cumsum(s**2) / np.sum(s**2)
    assert report.singular_values == pytest.approx(s[: len(report.singular_values)], rel=1e-6)
    assert report.k == target.get("rank", np.searchsorted(explained, 0.6) + 1)
    assert report.explained[report.k - 1] == pytest.approx(explained[report.k - 1])
    assert (report.converged, report.rank, report.norms.nuclear, "rank" in report.unknown) == (True, None, None, True)
    with pytest.raises(InvalidInput, match="truncated"):
        array("nullspace")


@pytest.mark.parametrize("truncated", [False, True])
def test_scaled_columns_give_the_components_of_the_correlations(truncated):
    a = np.random.default_rng(0).normal(size=(50, 4)) @ np.triu(np.ones((4, 4))) * [1, 10, 1e3, 1e6] + 7
    report, array = decomposed(a, center=True, scale=True, rank=4, truncated=truncated)
    shares = np.linalg.eigvalsh(np.corrcoef(a.T))[::-1].cumsum() / 4
    assert np.allclose(report.explained, shares)
    assert np.allclose([*array("approximation"), array("means"), array("scales")], [*a, a.mean(axis=0), a.std(axis=0)])
