"""Features that meet seldom."""

import numpy as np
import pandas as pd
import pytest

import rankfill
from tests.problems import low_rank

pytestmark = pytest.mark.filterwarnings("ignore::rankfill.RankfillWarning")


def reloaded(fit, folder):
    fit.save(folder / "model")
    return rankfill.load(folder / "model")


def test_a_robust_fit_transforms_alike_before_and_after_saving(tmp_path):
    matrix = low_rank((60, 12), 2, 0.9, noise=0.01)[1]
    matrix[::7, 3] += 30
    fit = rankfill.fit(matrix, solver={"name": "enm", "loss": "huber"})
    assert np.array_equal(fit.transform(matrix[1:7]), reloaded(fit, tmp_path).transform(matrix[1:7]))


def test_a_fit_with_weights_takes_no_update(tmp_path):
    matrix = low_rank((9, 4), 1, 0.9)[1]
    fit = rankfill.fit(matrix[:8], solver="glrm", weights=np.ones((8, 4)))
    for own in fit, reloaded(fit, tmp_path):
        with pytest.raises(rankfill.InvalidInput, match="weights"):
            own.update(matrix)


def test_an_array_gets_whole_numbers(tool):
    matrix = np.array([[2, 3, 0.5], [4, 6, 1], [6, 9, 1.5], [3, np.nan, 0.75]])
    assert tool.complete(matrix)[3, 1] == pytest.approx(4.5)
    assert tool.complete(matrix, whole_numbers=True)[3].tolist() in ([3, 4, 0.75], [3, 5, 0.75])
    with pytest.raises(ValueError, match="not for `fit`"):
        tool.fit(matrix, whole_numbers=True)


def test_a_long_table_with_groups_takes_a_new_row():
    rows, cols = np.divmod(np.arange(0, 240, 7).tolist() + np.arange(3, 240, 5).tolist(), 8)
    lines = pd.DataFrame({"user_id": rows, "item_id": cols, "rating": rows * 0.1 + cols}).drop_duplicates()
    fit = rankfill.fit(lines, groups=np.arange(30) % 2, times=np.arange(30) // 2)
    updated = fit.update(pd.DataFrame({"user_id": [99, 99], "item_id": [0, 1], "rating": [1.0, 2.0]}))
    assert updated.result["n_rows"] == 31


def test_a_dotted_short_date_is_joined_to_its_time_of_day(tmp_path):
    times = pd.date_range("2024-02-13", periods=96, freq="h")
    frame = pd.DataFrame({"day": times.strftime("%d.%m.%y"), "at": times.strftime("%H:%M"), "x": np.sin(np.arange(96))})
    frame.assign(y=frame.x**2).to_csv(tmp_path / "log.csv", index=False)
    reading = rankfill.inspect(tmp_path / "log.csv")["reading"]
    assert (reading["time"], reading["group"]) == (["day", "at"], [])


def test_an_empty_time_has_intervals_on_the_scale_of_its_neighbours():
    """Many short series, so the times are the variables. They are level at first, and later skewed."""
    random, covered = np.random.default_rng(0), []
    for _ in range(3):
        years, late = np.linspace(0, 1, 50)[:, None], random.lognormal(0, 0.7, 200)
        wander = np.cumsum(np.cumsum(random.normal(0, 0.003, (50, 200)), axis=0), axis=0)
        truth = (random.uniform(30, 90, 200) * (1 - years) ** 3 + 10 * late * years) * np.exp(wander)
        matrix = truth.copy()
        matrix[4:8] = np.nan
        fit = rankfill.fit(matrix, interval=0.9)
        covered.append(((fit.array("lower") <= truth) & (truth <= fit.array("upper")))[4:8].mean())
    assert 0.7 < np.mean(covered) < 0.99
