"""The scikit-learn transformer."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import rankfill
from rankfill.imputer import RankfillImputer
from tests.problems import low_rank, with_gaps
from tests.tables import members


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_passes_scikit_learns_checks():
    assert {outcome["status"] for outcome in check_estimator(RankfillImputer())} - {"skipped"} == {"passed"}


def test_a_pickled_pipeline_predicts_in_a_new_process():
    truth, matrix = low_rank((200, 20), 3, 0.7)
    frame, target = pd.DataFrame(matrix).add_prefix("x"), truth[:, 0] - truth[:, 1]
    pipeline = make_pipeline(RankfillImputer(), LinearRegression()).fit(frame[:150], target[:150])
    script = "import pickle, sys; pipeline, rows = pickle.load(sys.stdin.buffer); print(*pipeline.predict(rows))"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps((pipeline, frame[150:].iloc[:, ::-1]))
    )
    assert list(map(float, printed.split())) == pytest.approx(target[150:], abs=1e-4)


@pytest.mark.filterwarnings("ignore:empty_rows")
def test_fit_transform_is_complete():
    waves = with_gaps(np.sin(np.arange(150)[:, None] / [3, 4, 5, 6]).round(2), 0.8)
    assert np.array_equal(RankfillImputer().fit_transform(waves), rankfill.complete(waves))


def test_text_passes_through():
    frame = pd.DataFrame({"a": [1, 2, 3, 4], "name": list("wxyz"), "b": [2, 4, 6, None]}, index=[9, 8, 7, 6])
    imputer = RankfillImputer()
    for filled in imputer.fit_transform(frame), imputer.transform(frame[["b", "name", "a"]]):
        assert_frame_equal(filled, frame.fillna(8))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_table_is_filled_as_complete_fills_it():
    given = members().given.rename(columns={"visits": "visit_id"})
    imputer = RankfillImputer()
    assert_frame_equal(imputer.fit_transform(given), rankfill.complete(given, include="visit_id"))
    assert imputer.transform(given[:50]).notna().all(axis=None)
