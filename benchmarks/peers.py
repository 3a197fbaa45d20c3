"""Other tools, each as a function from a case to its predictions. Those that take threads get every core."""

import contextlib
import io
import shutil
import subprocess
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, svds


def has_r(package):
    command = ["Rscript", "-e", f"library({package})"]
    return bool(shutil.which("Rscript")) and not subprocess.run(command, capture_output=True).returncode


def svt_on_propack(case, tau, step):
    """The paper's loop, asking scipy for five more triplets whenever the last is still above the threshold."""
    known = sp.csr_array(case.observed)
    rows = known.tocoo().row
    cols = known.indices
    values = known.data.copy()
    y = known * (np.ceil(tau / (step * svds(known, 1, return_singular_vectors=False)[0])) * step)
    rank = iterations = 0
    while True:
        count, iterations = rank + 1, iterations + 1
        while (triplets := _propack(y, count))[1].min() > tau:
            count += 5
        u, s, vt = triplets
        left = (u * (s - tau))[:, s > tau]
        right = np.ascontiguousarray(vt[s > tau].T)
        rank = int((s > tau).sum())
        residuals = values - np.einsum(
            "ij,ij->i", np.ascontiguousarray(left).take(rows, axis=0), right.take(cols, axis=0)
        )
        if np.linalg.norm(residuals) <= 1e-4 * np.linalg.norm(values):
            return np.einsum("ij,ij->i", left[case.rows], right[case.cols]), iterations
        y.data += step * residuals


def _propack(matrix, count):
    """At its best: no copies in the products, and no more precision than the iteration needs."""
    operator = LinearOperator(matrix.shape, matvec=matrix.__matmul__, rmatvec=matrix.T.__matmul__, dtype=float)
    return svds(operator, count, solver="propack", tol=1e-2, maxiter=max(200, 10 * count), rng=0)


def cmfrec(case, **parameters):
    from cmfrec import CMF

    model = CMF(precompute_for_predictions=False, **parameters).fit(sp.coo_matrix(case.observed))
    return np.nan_to_num(model.predict(case.rows, case.cols), nan=case.observed.data.mean())


def tuned_cmfrec(case):
    """50 factors and 15 iterations, with the best of 8 penalties on a tenth of the entries."""
    inner, truth = _inner_split(case)

    def error(penalty):
        return np.linalg.norm(cmfrec(inner, k=50, niter=15, lambda_=penalty) - truth)

    return cmfrec(case, k=50, niter=15, lambda_=min(map(float, np.geomspace(1, 300, 8)), key=error))


def myfm(case):
    """Gibbs sampling at rank 20, with 200 draws."""
    from myfm import MyFMRegressor

    m, n = case.observed.shape

    def one_hot(rows, cols):
        indices = np.column_stack([rows, m + cols]).ravel()
        return sp.csr_matrix(
            (np.ones(len(indices)), indices, np.arange(0, len(indices) + 1, 2)), shape=(len(rows), m + n)
        )

    model, known = MyFMRegressor(rank=20), case.observed
    with contextlib.redirect_stderr(io.StringIO()):
        model.fit(
            one_hot(known.row, known.col),
            known.data,
            n_iter=200,
            n_kept_samples=195,
            group_shapes=[m, n],
            callback=lambda *_: (False, None),
        )
    return model.predict(one_hot(case.rows, case.cols))


def tuned_soft_impute(case):
    return _in_r("soft_impute.R", case)


def soft_impute_at(case, penalty, most_rank):
    """The objective that it reaches, and the seconds."""
    (objective,), seconds = _in_r("soft_impute_at.R", case, penalty, most_rank)
    return objective, seconds


def libmf(case, rank, passes, rate, penalty):
    return _in_r("libmf.R", case, rank, passes, rate, penalty)


def _in_r(script, case, *parameters):
    """The predictions, and the seconds spent in the fit."""
    with tempfile.TemporaryDirectory() as folder:
        known = case.observed
        files = [Path(folder, name) for name in ("in", "out")]
        parts = (
            [*known.shape, known.nnz, len(case.rows)],
            known.row + 1,
            known.col + 1,
            known.data,
            case.rows + 1,
            case.cols + 1,
        )
        np.concatenate(parts).astype(float).tofile(files[0])
        subprocess.run(
            ["Rscript", Path(__file__).with_name(script), *files, *map(str, parameters)],
            check=True,
            capture_output=True,
        )
        seconds, *predictions = np.fromfile(files[1])
    return np.array(predictions), float(seconds)


def _inner_split(case):
    known = case.observed
    held = np.random.default_rng(1).random(known.nnz) < 0.1
    kept = sp.coo_array((known.data[~held], (known.row[~held], known.col[~held])), shape=known.shape)
    return replace(case, observed=kept, rows=known.row[held], cols=known.col[held]), known.data[held]


def dense(case):
    matrix = np.full(case.observed.shape, np.nan)
    matrix[case.observed.coords] = case.observed.data
    return matrix


def forest(matrix):
    """The missForest method: 50 extra trees for each column, in 5 rounds."""
    from sklearn.ensemble import ExtraTreesRegressor

    return iterative(matrix, estimator=ExtraTreesRegressor(50, n_jobs=-1, random_state=0), max_iter=5)


def iterative(matrix, **parameters):
    from sklearn.impute import IterativeImputer

    with warnings.catch_warnings(action="ignore"):
        return IterativeImputer(keep_empty_features=True, **parameters).fit_transform(matrix)


def neighbours(matrix):
    from sklearn.impute import KNNImputer

    return KNNImputer(keep_empty_features=True).fit_transform(matrix)


def interpolate(matrix):
    """Down each column."""
    import pandas as pd

    return pd.DataFrame(matrix).interpolate(limit_direction="both").fillna(np.nanmean(matrix)).to_numpy()


def biharmonic(matrix):
    from skimage.restoration import inpaint_biharmonic

    return inpaint_biharmonic(np.nan_to_num(matrix), np.isnan(matrix))
