"""Tables are filled as they are typed."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rankfill
from rankfill.data.errors import InvalidInput
from rankfill.predictors.tabular.normal import Normal
from tests.problems import low_rank, with_gaps
from tests.tables import Table, amounts, members

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def club():
    table = members()
    return table, rankfill.fit(table.given, interval=0.9, draws=8)


def types_of(fit):
    return {column["name"]: column["type"] for column in fit.result["structure"]["columns"]}


def from_text(text, tmp_path, **options):
    (path := tmp_path / "table.csv").write_text(text)
    return rankfill.fit(path, **options)


@given(st.integers(1, 9), st.integers(0, 99))
def test_a_normals_gaps_are_its_textbook_conditionals(width, seed):
    random = np.random.default_rng(seed)
    covariance = np.cov(random.standard_normal((width, 30))).reshape(width, width)
    mean, row = random.standard_normal((2, width))
    gaps = random.random(width) < 0.5
    slopes = covariance[gaps][:, ~gaps] @ np.linalg.inv(covariance[~gaps][:, ~gaps])
    means, variances = Normal(mean, np.linalg.inv(covariance)).conditioned(np.where(gaps, np.nan, row)[None])
    assert np.allclose(means[0, gaps], mean[gaps] + slopes @ (row - mean)[~gaps])
    assert np.allclose(variances[0, gaps], (covariance[gaps][:, gaps] - slopes @ covariance[~gaps][:, gaps]).diagonal())


@pytest.mark.parametrize("shape", [(350, 7), (150, 120)])
@pytest.mark.parametrize("form", ["table", "matrix", "transposed"])
def test_amounts_are_positive_and_right_in_proportion(shape, form):
    table = amounts(shape=shape)
    data = {"table": table.given, "matrix": table.given.to_numpy(), "transposed": table.given.to_numpy().T}[form]
    fit = rankfill.fit(data, interval=0.9)
    filled, lower, upper = (
        fit.array(name).T if form == "transposed" else fit.array(name) for name in ("matrix", "lower", "upper")
    )
    assert lower.min() > 0
    assert table.error(pd.DataFrame(filled, columns=table.truth.columns), relative=True) < 0.2
    small = table.given.isna() & (table.truth < 50)
    assert 0.8 < ((lower <= table.truth) & (table.truth <= upper)).to_numpy()[small].mean() < 0.98


def test_skewed_data_of_low_rank_stays_exact():
    random = np.random.default_rng(0)
    truth = random.lognormal(0, 1.5, (80, 2)) @ random.lognormal(0, 1, (2, 12))
    assert np.allclose(rankfill.complete(with_gaps(truth, 0.7)), truth, rtol=1e-3)


def test_each_column_has_its_type(club):
    found = types_of(club[1])
    assert [found[name] for name in ("plan", "age", "visits", "retired", "zone")] == [
        "category",
        "number",
        "count",
        "category",
        "category",
    ]
    assert "name" not in found


def test_words_and_numbers_inform_each_other(club):
    (table, fit), given = club, club[0].given
    filled = fit.frame()
    assert (filled.fee - table.truth.fee)[given.fee.isna() & given.plan.notna()].std() < 0.8
    assert (filled.plan == table.truth.plan)[given.fee.notna()].all()
    assert filled.plan.notna().all()


def test_each_level_has_its_probability(club):
    (table, fit), chances = club, club[1].frame("probabilities")
    assert list(chances) == ["plan=basic", "plan=gold", "plan=plus"]
    assert np.allclose(chances.sum(axis=1), 1, atol=1e-6)
    assert (chances.idxmax(axis=1).to_numpy() == "plan=" + fit.frame().plan).all()
    assert chances[(table.given.plan.isna() & table.given.fee.isna()).to_numpy()].max(axis=None) < 0.7
    assert fit.frame("filled_words").value.tolist() == fit.frame().plan[table.given.plan.isna()].tolist()


def test_counts_flags_and_codes_get_values_that_they_can_hold(club):
    table, fit = club
    for filled in fit.frame(), fit.frame("draw", index=1), fit.transform(table.given):
        assert (filled.visits % 1 == 0).all()
        assert (set(filled.retired), set(filled.zone)) == ({0, 1}, {10, 20, 50})
        assert (filled.pension[table.given.pension.isna() & (table.truth.age < 55)] == 0).mean() > 0.9
    assert (fit.frame("fitted").visits[table.given.visits.isna()] % 1 != 0).all()
    assert (fit.array("lower") <= fit.array()).all()
    assert (fit.array() <= fit.array("upper")).all()


def test_a_bare_matrix_keeps_its_expectations(club):
    numbers = club[0].given[["age", "visits", "retired"]].to_numpy()
    assert (rankfill.complete(numbers)[np.isnan(numbers[:, 1]), 1] % 1 != 0).all()


def test_validation_speaks_for_each_column():
    table = members()
    noise = with_gaps(np.random.default_rng(1).normal(0, 100, len(table.given)), 0.7)
    validation = rankfill.fit(table.given.assign(noise=noise)).result["validation"]
    columns, [plan] = {own["name"]: own for own in validation["columns"]}, validation["categories"]
    assert columns["noise"]["error"] == pytest.approx(100, rel=0.25)
    assert columns["fee"]["error"] < 0.7 * columns["fee"]["baseline_error"]
    assert plan["accuracy"] > 0.85 > 0.45 > plan["baseline_accuracy"]
    assert validation["hard_to_predict"] == ["noise"]


def test_what_is_not_linear_is_learned_and_serves_new_rows(tmp_path):
    random = np.random.default_rng(0)
    truth = pd.DataFrame(random.uniform(-1, 1, (1500, 8)) * 10.0 ** np.arange(8)).add_prefix("x")
    truth["y"] = np.sign(truth.x0) * np.sign(truth.x1) + random.normal(0, 0.1, 1500)
    table = Table.punched(truth, random, ["y"])
    fit = rankfill.fit(table.given[:1200])
    fit.save(tmp_path / "model")
    new = rankfill.load(tmp_path / "model").transform(table.given[1200:])
    assert table.error(pd.concat([fit.frame(), new])) < 0.6
    assert new.equals(fit.transform(table.given[1200:]))


def test_a_gaussian_low_rank_matrix_is_spared_the_trees():
    assert "low rank" in rankfill.fit(low_rank((1000, 20), 3, 0.7, noise=0.3)[1]).result["left_out"]["trees"]


def test_new_rows_get_words_and_an_unseen_level_is_reported(club, tool):
    fit = tool.fit(club[0].given)
    new = pd.DataFrame({"plan": ["GOLD", None, "trial"], "age": 40.0, "fee": [np.nan, 30.0, np.nan]})
    with pytest.warns(UserWarning, match="unseen_levels: in plan, the fit never saw trial"):
        filled = fit.transform(new)
    assert filled.plan.tolist() == ["GOLD", "plus", "trial"]
    assert filled.fee[0] == pytest.approx(85, abs=6)


def test_draws_are_joint_within_a_row(club):
    table, fit = club
    draws = pd.concat(
        [fit.frame("draw", index=at)[table.given.plan.isna() & table.given.fee.isna()] for at in range(8)]
    )
    assert draws.plan.nunique() == 3
    assert (draws.fee - draws.plan.map({"basic": 12, "plus": 30, "gold": 85})).abs().median() < 1.5


@pytest.mark.slow
def test_pooled_draws_cover_a_mean_that_is_missing_at_random():
    covered = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        x, noise = random.standard_normal((2, 150))
        table = pd.DataFrame(
            {"x": x, "y": np.where(random.random(150) < 0.4 + 0.3 * np.tanh(x), np.nan, x / 2 + noise)}
        )
        fit = rankfill.fit(table, draws=12)
        draws = np.array([fit.array("draw", index=at)[:, 1] for at in range(12)])
        variance = draws.var(axis=1, ddof=1).mean() / 150 + (1 + 1 / 12) * draws.mean(axis=1).var(ddof=1)
        covered.append(draws.mean() ** 2 / variance)
    assert 0.6 < np.mean(covered) < 1.5


def test_types_can_be_stated():
    given = members().given
    fit = rankfill.fit(given, types={"visits": "number", "zone": "category", "age": "amount"})
    assert [types_of(fit)[name] for name in ("visits", "zone", "age")] == ["number", "category", "amount"]
    assert (fit.frame().visits % 1 != 0).any()
    assert "zone=10" in fit.frame("probabilities")
    with pytest.raises(InvalidInput, match=r"row 1, column 3 \(age\), is no count"):
        rankfill.fit(given, types="age:count")


@pytest.mark.parametrize(
    "column",
    [
        [f"ticket {at if at % 2 else 0}" for at in range(400)],
        ["A", "B", None, None, None, None, None, None] * 50,
        ["x", None] * 200,
    ],
    ids=["varied", "sparse", "marks"],
)
def test_text_that_is_no_category_passes_through(column):
    given = members().given.assign(other=column)
    given.loc[:30, "other"] = None
    assert rankfill.complete(given).other.equals(given.other)


@pytest.mark.parametrize("kind", ["category", "boolean", "object"])
def test_a_frames_words_keep_their_type(kind):
    given = members().given[["age", "fee", "plan"]]
    given["plan"] = (
        (given.plan == "gold").astype("boolean").mask(given.plan.isna())
        if kind == "boolean"
        else given.plan.astype(kind)
    )
    fit = rankfill.fit(given)
    for filled in rankfill.complete(given), fit.transform(given):
        assert (filled.plan.dtype, filled.plan.isna().sum()) == (given.plan.dtype, 0)
        assert (filled.plan == given.plan)[given.plan.notna()].all()


def continents(gap):
    rows = [
        f"{['NA', 'EU', 'AS'][at % 3]},{at % 3 * 10 + at / 100},{gap if at == 7 else at % 5 + 0.5}" for at in range(30)
    ]
    return "\n".join(["continent,a,b", *rows])


def test_na_is_a_level_where_gaps_are_marked_another_way(tmp_path):
    assert "continent=NA" in from_text(continents(""), tmp_path).frame("probabilities")
    with pytest.raises(InvalidInput, match="NA may be a level or a gap"):
        from_text(continents("NA"), tmp_path)
    assert "continent=NA" in from_text(continents("NA"), tmp_path, real="NA").frame("probabilities")
    assert "NA" not in set(from_text(continents("NA"), tmp_path, missing="NA").frame().continent)
    written_by_r = continents("NA").replace("EU", "female").replace("AS", "male")
    assert set(from_text(written_by_r, tmp_path).frame().continent) == {"female", "male"}


def test_whole_numbers_stay_within_their_bounds():
    table = pd.DataFrame({"a": [1, 2, 3, 4.0], "b": [2, 4, 6, np.nan]})
    assert rankfill.complete(table, whole_numbers=True, bounds={"upper": 7.6}).b[3] == 7


@pytest.mark.parametrize("name", ["PID", "rownames", "Unnamed: 0"])
def test_a_running_number_labels_the_rows(name, tmp_path):
    fit = from_text(f"{name},a,b\n561,1,2\n562,2,4\n563,3,\n", tmp_path)
    assert (fit.labels["rows"], fit.labels["cols"]) == (["561", "562", "563"], ["a", "b"])


def test_a_pandas_index_in_parquet_labels_the_rows_and_comes_back(tmp_path):
    pd.DataFrame({"a": [1, 2, 3], "b": [2, 4, None]}, pd.Index([7, 5, 9], name="shop")).to_parquet(
        tmp_path / "t.parquet"
    )
    assert rankfill.fit(tmp_path / "t.parquet").frame().b.to_dict() == pytest.approx({7: 2, 5: 4, 9: 6})


@settings(max_examples=25)
@given(
    st.integers(3, 60),
    st.lists(st.sampled_from("nacwk"), min_size=1, max_size=6),
    st.floats(0, 0.7),
    st.integers(0, 99),
)
def test_any_table_keeps_its_cells_and_gets_fills_of_its_kind(n_rows, kinds, share, seed):
    random = np.random.default_rng(seed)
    makers = {
        "n": lambda: random.normal(0, 10.0 ** random.integers(-8, 8), n_rows),
        "a": lambda: random.lognormal(0, 3, n_rows) * (random.random(n_rows) < 0.8),
        "c": lambda: random.poisson(2, n_rows) * 1.0,
        "w": lambda: random.choice(["red", "green", "blue"], n_rows),
        "k": lambda: np.full(n_rows, 3.5),
    }
    truth = pd.DataFrame({f"{kind}{at}": makers[kind]() for at, kind in enumerate(["n", *kinds])})
    table = truth.mask((random.random(truth.shape) < share) & (np.arange(n_rows) > 0)[:, None])
    fit = rankfill.fit(table, draws=1, interval=0.8, layout="wide")
    for filled in fit.frame(), fit.frame("draw"), fit.transform(table):
        assert (filled == table)[table.notna()].all(axis=None)
        assert np.isfinite(filled.select_dtypes("number")).all(axis=None)
        assert all(set(filled[name].dropna()) <= set(truth[name]) for name in truth if name[0] == "w")


def test_a_number_that_a_word_does_not_tell_is_not_reported_as_known():
    random = np.random.default_rng(0)
    truth = pd.DataFrame({"word": random.choice(list("abc"), 600), "value": random.standard_normal(600)})
    table = Table.punched(truth, random, ["value"])
    fit = rankfill.fit(table.given)
    assert fit.result["validation"]["rmse"] == pytest.approx(table.error(fit.frame()), rel=0.2)


def test_a_few_columns_that_say_little_are_not_called_underdetermined():
    random = np.random.default_rng(0)
    sex, lived = (random.random((2, 900)) < 0.4) * 1.0
    table = pd.DataFrame(
        {"class": random.choice(["1st", "2nd", "3rd"], 900), "sex": sex, "lived": np.maximum(lived, sex)}
    )
    age = random.normal(30, 12, 900) + 12 * (table["class"] == "1st")
    assert not rankfill.fit(table.assign(age=age.mask(random.random(900) < 0.4))).result["warnings"]
