"""Rankings, side features and updates, through the library and the client."""

import subprocess

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import rankfill
from rankfill.data.dataset import Dataset
from rankfill.data.intake import UNLIMITED
from rankfill.formats.merging import merged
from rankfill.predictors.ranker import highest
from tests.harness import RANKFILL
from tests.problems import as_observed, as_sparse, low_rank, with_gaps
from tests.tables import cinema, members

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RATINGS, FILMS = cinema()


def numbers(labels):
    return np.array([int(label[1:]) for label in labels])


def rmse(fit, ratings):
    return np.sqrt(np.mean((fit.predict(ratings.user, ratings.film) - ratings.rating) ** 2))


@given(st.integers(1, 30), st.sampled_from([1, 4, 40, 2000]), st.integers(0, 99))
def test_the_highest_are_those_of_a_full_sort(width, count, seed):
    random, width = np.random.default_rng(seed), width + 1500 * (count == 2000)
    scores, seen = random.permutation(3 * width).reshape(3, width).astype(np.float32), random.random((3, width)) < 0.3
    seen[0, 0] = True
    places, _ = highest(scores.copy(), np.ones(width), as_observed(np.where(seen, 1, np.nan)), count)
    for own, row, is_seen in zip(places, scores, seen, strict=True):
        assert own[own >= 0].tolist() == [col for col in np.argsort(-row) if not is_seen[col]][:count]


def test_recommendations_are_what_a_row_takes_up_and_likes_and_lacks(tool, tmp_path):
    fit = tool.fit(RATINGS, recommend=True)
    found, seen = fit.recommend(3), set(zip(RATINGS.user, RATINGS.film, strict=True))
    users, films = numbers(own["row_label"] for own in found), np.array([numbers(own["col_labels"]) for own in found])
    assert (films % 4 == users[:, None] % 4).mean() > 0.98
    assert (films // 4 % 2).mean() > 0.9
    assert not any((own["row_label"], film) in seen for own in found for film in own["col_labels"])
    assert fit.result["validation"]["ndcg"] > 2 * fit.result["validation"]["baseline_ndcg"]
    fit.save(tmp_path / "model")
    assert rankfill.load(tmp_path / "model").recommend(3) == found
    assert fit.frame("recommended", n=3).film.tolist() == [film for own in found for film in own["col_labels"]]


def test_new_rows_filters_and_unknown_labels(tool):
    fit = tool.fit(RATINGS, recommend=True)
    for history in ["f1", "f5", "f9"], {"f1": 3, "f5": 5, "f9": 3}:
        [new] = fit.recommend(5, history=history)
        assert (set(numbers(new["col_labels"]) % 4), new["popular"], new["row"]) == ({1}, False, None)
        assert not set(new["col_labels"]) & set(history)
    [empty], [stranger] = fit.recommend(5, history=[]), fit.recommend(5, ["nobody"])
    assert (empty["popular"], stranger["popular"], empty["cols"]) == (True, True, stranger["cols"])
    with pytest.warns(UserWarning, match="never saw 1 columns, such as f999"):
        [few] = fit.recommend(500, history=["f1"], only=["f1", "f2", "f3", "f999"], exclude=["f3"])
    assert few["col_labels"] == ["f2"]
    assert fit.recommend(5, ["u0"], only=[])[0]["cols"] == []
    with pytest.raises(Exception, match="Fit it with `recommend`"):
        tool.fit(RATINGS).recommend(5)


def test_similar_rows_and_columns(tool):
    fit = tool.fit(RATINGS, recommend=True)
    for [found], own in (fit.similar(5, cols=["f6"]), "f6"), (fit.similar(5, rows=["u2"]), "u2"):
        assert (found["label"], set(numbers(found["labels"]) % 4), own in found["labels"]) == (own, {2}, False)
    matrix = low_rank((60, 20), 3, 0.8)[1]
    assert tool.fit(np.column_stack([matrix, 2 * matrix[:, 4]])).similar(1, cols=[4])[0]["indices"] == [20]
    with pytest.raises(Exception, match="is not a label"):
        fit.similar(cols=["f999"])


@pytest.mark.parametrize("kind", ["two ids", "ones", "with a time"])
def test_events_fit_the_ranking_unasked(kind, tool, tmp_path):
    events = pd.DataFrame({"user": numbers(RATINGS.user), "item": numbers(RATINGS.film)})
    events.assign(**{"ones": {"value": 1}, "with a time": {"timestamp": 1_700_000_000}}.get(kind, {})).to_csv(
        tmp_path / "e.csv", index=False
    )
    fit = tool.fit(tmp_path / "e.csv")
    assert (fit.result["structure"]["implicit"], fit.result["warnings"]) == (True, [])
    assert fit.result["validation"]["recall"] > 2 * fit.result["validation"]["baseline_recall"]
    [top], [recommended] = fit.top(4, row_labels=[6]), fit.recommend(4, row_labels=[6])
    assert top["col_labels"] == recommended["col_labels"]
    assert {int(label) % 4 for label in top["col_labels"]} == {2}


def test_repeated_events_count_as_strength():
    for genre in 0, 1:
        mixed = pd.DataFrame({"user": "new", "film": ["f0", "f1", *[f"f{genre}"] * 30]})
        [found] = rankfill.fit(pd.concat([RATINGS[["user", "film"]], mixed], ignore_index=True)).recommend(5, ["new"])
        assert set(numbers(found["col_labels"]) % 4) == {genre}


def test_who_rated_what_informs_the_values():
    random = np.random.default_rng(0)
    kinds, popularity = random.choice([-1, 1], (2, 900)), random.lognormal(0, 1, (2, 900))
    rows, cols = np.nonzero(random.random((900, 900)) < 0.003 * np.outer(*popularity) * (1 + 0.9 * np.outer(*kinds)))
    values, asked = 0.5 * kinds[0, rows] + random.standard_normal(len(rows)), random.random(len(rows)) < 0.1
    offsets = rankfill.fit(sp.coo_array((values[~asked], (rows[~asked], cols[~asked])), (900, 900))).array(
        "row_offsets"
    )
    thin = np.isin(np.bincount(rows[~asked], minlength=900), [2, 3])
    # Two or three values alone would give about 0.62.
    assert np.corrcoef(offsets[thin], kinds[0, thin])[0, 1] > 0.7


def test_a_column_with_features_and_no_entries_is_predicted_from_them(tool):
    is_cold = numbers(RATINGS.film) >= 104
    fit = tool.fit(RATINGS[~is_cold], col_features=FILMS)
    assert rmse(fit, RATINGS[is_cold]) < 0.7 < 0.9 < rmse(tool.fit(RATINGS[~is_cold]), RATINGS[is_cold])
    assert "empty_columns" not in {warning["code"] for warning in fit.result["warnings"]}
    with pytest.raises(Exception, match="none of its labels, such as F0, is one of the matrix's"):
        tool.fit(RATINGS, col_features=FILMS.assign(film=FILMS.film.str.upper()))


def test_features_go_by_position_and_may_have_gaps(tool):
    truth, matrix = low_rank((200, 40), 2, 0.5, noise=0.1)
    features = with_gaps(truth[:, :6], 0.95)
    matrix[:20] = np.nan
    assert np.std(tool.fit(matrix, row_features=features).array()[:20] - truth[:20]) < 0.35 * truth.std()
    with pytest.raises(Exception, match="row_features has 5 rows and no labels to match, but needs 200"):
        tool.fit(matrix, row_features=features[:5])


@given(st.integers(0, 99), st.integers(1, 8), st.integers(1, 8))
def test_merging_is_writing_over(seed, m, n):
    random = np.random.default_rng(seed)
    old, new = (with_gaps(random.standard_normal(shape), 0.6, seed) for shape in ((5, 4), (m, n)))
    expected = np.pad(old, ((0, max(m - 5, 0)), (0, max(n - 4, 0))), constant_values=np.nan)
    np.copyto(expected[:m, :n], new, where=~np.isnan(new))
    found = merged(Dataset(as_observed(old)), Dataset(as_observed(new)), UNLIMITED).observed
    assert np.array_equal(found.written_over(np.full(found.shape, np.nan)), expected, equal_nan=True)


def test_an_update_adds_changes_and_forgets_nothing(tool):
    fit, changed = tool.fit(RATINGS, recommend=True), RATINGS[:1].assign(rating=0.5)
    before = fit.predict(changed.user, changed.film)
    new = pd.DataFrame({"user": ["new", "new", "u0"], "film": ["f2", "f6", "premiere"], "rating": [3.0, 5, 4]})
    updated = fit.update(pd.concat([changed, new]))
    everything = pd.concat([changed, RATINGS[1:], new])
    assert (updated.predict(everything.user, everything.film) == everything.rating).all()
    assert set(numbers(updated.recommend(3, ["new"])[0]["col_labels"]) % 4) == {2}
    assert fit.predict(changed.user, changed.film) == before


def test_updates_in_a_row_match_a_refit_and_hold_out_only_new_entries(tmp_path):
    ratings, _ = cinema(n_users=1200)
    asked, known = ratings[:2000], ratings[2000:]
    fit = rankfill.fit(known[:-3000], solver={"name": "auto", "corrections": False})
    for start in range(-3000, 0, 500):
        fit.save(tmp_path / "model")
        fit = rankfill.load(tmp_path / "model").update(known[start : start + 500 or None])
        assert fit.result["iterations"] <= 5
        assert 100 < fit.result["validation"]["n_held_out"] < 200
    assert rmse(fit, asked) < 1.005 * rmse(rankfill.fit(known, solver={"name": "auto", "corrections": False}), asked)
    assert fit.update(known[:500].assign(rating=3.0)).result["validation"] is None


def test_what_cannot_be_resumed_is_fitted_again_or_refused(tool):
    truth, matrix = low_rank((30, 10), 2, 0.7)
    assert np.allclose(
        tool.fit(matrix[:25]).update(as_sparse(np.where(np.arange(30)[:, None] < 25, np.nan, matrix))).array(),
        truth,
        atol=1e-4,
    )
    with pytest.raises(Exception, match="the update's have none"):
        tool.fit(RATINGS).update(RATINGS[["user", "film"]][:2])
    with pytest.raises(Exception, match="categories or times takes no updates"):
        tool.fit(members().given).update(members().given[:3])


def test_the_command_line_recommends(tmp_path):
    RATINGS.to_csv(tmp_path / "ratings.csv", index=False)
    FILMS.to_csv(tmp_path / "films.csv", index=False)
    arguments = "complete", "ratings.csv", "--recommend", "2", "--col-features", "films.csv", "-o", "out.csv"
    assert "NDCG@10" in subprocess.run([RANKFILL, *arguments], cwd=tmp_path, capture_output=True, text=True).stderr
    expected = rankfill.fit(RATINGS, recommend=True, col_features=FILMS).frame("recommended", n=2)
    assert pd.read_csv(tmp_path / "out.csv").film.tolist() == expected.film.tolist()
