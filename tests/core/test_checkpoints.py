"""A job that is cut off goes on from its checkpoint to the answer that it would have given."""

import numpy as np
import pytest

from rankfill.data.intake import UNLIMITED
from rankfill.formats.merging import merged
from rankfill.library.inputs import dataset_of, described
from rankfill.loop.driver import Driver
from rankfill.pipelines.completion import complete
from rankfill.pipelines.decomposition import DecompositionOptions, decompose
from rankfill.pipelines.options import Options
from rankfill.pipelines.recovery import RecoveryOptions, recover
from rankfill_worker import checkpoints
from rankfill_worker.checkpoints import StoredCheckpoints
from rankfill_worker.jobs.record import Lane, Record
from rankfill_worker.settings import Settings
from rankfill_worker.store.choice import open_store
from tests.problems import SOLVERS, as_observed, dense, low_rank, solve, with_gaps
from tests.tables import amounts, cinema, members, regions


class Killed(Exception):
    pass


class Attempts:
    def __init__(self, folder):
        self.store, self.n_heard = open_store(Settings(data_dir=folder)), 0
        self.record = Record(id=Record.new_id(), owner="", kind="completion", options={}, lane=Lane.SMALL)

    def driver(self, dies_after=np.inf):
        limit = self.n_heard + dies_after

        def hear(*_):
            if self.n_heard == limit:
                raise Killed
            self.n_heard += 1

        saved = StoredCheckpoints(self.store, self.record, interval=0)
        saved.is_due = lambda: dies_after < np.inf and self.n_heard == limit
        return Driver(hear, checkpoints=saved)

    def cut_off(self, job, shares=(0.2, 0.2, 0.2, 0.2)):
        """The outcome in one go and in several, and how many more steps those took."""
        straight = job(self.driver())
        count, self.n_heard = self.n_heard, 0
        for share in shares:
            with pytest.raises(Killed):
                job(self.driver(dies_after=max(int(share * count), 1)))
        return straight, job(self.driver()), (self.n_heard - count) / count


def assert_same_history(report, other):
    assert [step.rank for step in other.history] == [step.rank for step in report.history]
    assert np.allclose(*([step.residual for step in each.history] for each in (report, other)), rtol=1e-6, atol=1e-12)
    assert (np.diff([step.seconds for step in other.history] + [other.solve_seconds]) >= 0).all()


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("name", SOLVERS)
def test_a_completion(name, noise, tmp_path):
    matrix = low_rank((90, 70), 3, 0.5, noise=noise)[1] + 3 * bool(noise)
    parameters = {"corrections": False} if name == "auto" else {}
    (model, report), (resumed, resumed_report), extra = Attempts(tmp_path).cut_off(
        lambda driver: solve(matrix, name, driver=driver, **parameters)
    )
    assert np.allclose(dense(resumed), dense(model), atol=1e-8)
    assert resumed_report.validation.rmse == pytest.approx(report.validation.rmse, abs=1e-9)
    assert_same_history(report, resumed_report)
    assert extra == 0


@pytest.mark.parametrize("table", [members(), regions(), amounts(shape=(120, 110))], ids=["typed", "panel", "amounts"])
def test_a_completion_with_experts(table, tmp_path):
    dataset = dataset_of(table.given, {})
    (model, report), (resumed, resumed_report), _ = Attempts(tmp_path).cut_off(
        lambda driver: complete(dataset, Options(), driver, 500)
    )
    assert resumed_report.corrections == report.corrections != []
    assert np.allclose(dense(resumed), dense(model), rtol=1e-6)


def test_an_update_with_features_and_a_ranking(tmp_path):
    (ratings, films), options = cinema(), Options(solver={"name": "auto", "corrections": False}, recommend=True)
    old = described(dataset_of(ratings[:-500], {}), {"col": films})
    earlier, dataset = complete(old, options, Driver(), 500)[0], merged(old, dataset_of(ratings[-500:], {}), UNLIMITED)
    (model, report), (resumed, resumed_report), _ = Attempts(tmp_path).cut_off(
        lambda driver: complete(dataset, options, driver, 500, earlier=earlier)
    )
    assert resumed_report.validation.ndcg == report.validation.ndcg
    assert np.allclose(dense(resumed), dense(model), atol=1e-8)


@pytest.mark.parametrize("is_symmetric", [False, True])
def test_a_completion_with_a_typo_and_several_folds(is_symmetric, tmp_path):
    truth = np.exp(low_rank((40, 40), 1, 1, noise=0.3)[1] / 2)
    matrix = with_gaps(truth + truth.T * is_symmetric, 0.6)
    matrix[3, 4] = matrix[4, 3] = 1e7
    (model, report), (resumed, resumed_report), _ = Attempts(tmp_path).cut_off(
        lambda driver: solve(matrix, options={"interval": 0.9}, driver=driver)
    )
    assert (report.suspects.count, report.structure.symmetric) == (2, is_symmetric)
    assert report.validation.n_held_out > 0.2 * report.n_observed
    assert np.allclose(dense(resumed, "upper"), dense(model, "upper"), atol=1e-6)
    assert resumed_report.validation.rmse == pytest.approx(report.validation.rmse, rel=1e-6)


def test_the_search_for_a_rank_goes_on_from_the_last_one_tried(tmp_path):
    matrix = low_rank((90, 70), 3, 0.5, noise=0.2)[1]
    (model, _), (resumed, _), extra = Attempts(tmp_path).cut_off(
        lambda driver: solve(matrix, "glrm", driver=driver), [0.8]
    )
    assert (np.allclose(dense(resumed), dense(model), atol=1e-8), extra < 0.4) == (True, True)


def test_the_last_fit_of_a_robust_mixed_model(tmp_path):
    matrix = low_rank((90, 20), 2, 0.8, noise=0.1)[1]
    matrix[:, 0] = np.where(np.isnan(matrix[:, 0]), np.nan, matrix[:, 0] > 0)
    ridge = {"ridge": 0.5}
    parameters = {
        "rank": 2,
        "loss": "huber",
        "columns": [{"column": 0, "loss": "logistic"}],
        "left": ridge,
        "right": ridge,
    }
    (model, _), (resumed, _), extra = Attempts(tmp_path).cut_off(
        lambda driver: solve(matrix, "glrm", {"validation": False}, driver=driver, **parameters)
    )
    assert (np.allclose(dense(resumed), dense(model), atol=1e-8), extra) == (True, 0)


def test_a_recovery_and_a_decomposition(tmp_path):
    random = np.random.default_rng(0)
    operator = random.standard_normal((80, 100))
    measurements = operator @ low_rank((10, 10), 1, 1)[0].ravel() + 0.1 * random.standard_normal(80)
    (x, report), (y, resumed), extra = Attempts(tmp_path / "a").cut_off(
        lambda driver: recover(as_observed(operator), measurements, RecoveryOptions(shape=[10, 10]), driver, 100)
    )
    assert (np.allclose(x.dense(), y.dense(), atol=1e-8), extra) == (True, 0)
    assert_same_history(report, resumed)

    matrix = random.standard_normal((250, 210))
    (_, report), (_, resumed), extra = Attempts(tmp_path / "b").cut_off(
        lambda driver: decompose(as_observed(matrix), DecompositionOptions(rank=3, truncated=True), driver, 100),
        shares=[0.5],
    )
    assert (resumed.singular_values, extra) == (pytest.approx(report.singular_values, rel=1e-12), 0)


def test_a_checkpoint_from_other_code_is_passed_over(tmp_path, monkeypatch):
    attempts = Attempts(tmp_path)
    saved = StoredCheckpoints(attempts.store, attempts.record, interval=0)
    saved.save((np.inf, [1, "a"]))
    assert saved.load() == (np.inf, [1, "a"])
    monkeypatch.setattr(checkpoints, "code_digest", lambda: "another release")
    assert saved.load() is None


def test_a_checkpoint_can_name_only_the_librarys_classes(tmp_path):
    attempts = Attempts(tmp_path)
    saved = StoredCheckpoints(attempts.store, attempts.record, interval=0)
    saved.save(Killed())
    with pytest.raises(TypeError, match="names tests"):
        saved.load()
