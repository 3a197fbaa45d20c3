"""Series, cycles, outages and panels."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rankfill
from rankfill.data.errors import InvalidInput
from rankfill.predictors.temporal.components import circle_length, spectra
from rankfill.predictors.temporal.process import Process
from rankfill.preprocessing.cycles import find_periods
from tests.problems import drifting, with_gaps
from tests.tables import Table, dated, members, meters, regions, walk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def found(fit):
    return tuple(fit.result["structure"][name] for name in ("time", "group", "periods"))


@pytest.mark.parametrize("period", [24, 52.18, 343.16, 365.25, 578.75])
def test_a_long_circle_has_whole_cycles_and_no_large_prime_factor(period):
    length = circle_length(120_000, np.array([period]))
    assert 120_000 < length < 145_000
    assert abs(length - period * round(length / period)) <= 0.5
    assert math.factorial(150) ** 17 % length == 0


def test_smooth_curves_under_noise_are_filled_nearly_as_well_as_the_noise_allows():
    truth, given = drifting((10_000, 5), 0.7, seed=14)
    n_known = (~np.isnan(given)).sum(axis=1)[np.isnan(given).nonzero()[0]]
    least = np.mean(0.05**2 + 1 / (0.1**-2 + n_known * 0.05**-2))  # With the curves known exactly.
    assert np.mean((rankfill.complete(given) - truth)[np.isnan(given)] ** 2) < 1.2 * least


def test_the_smoother_gives_a_dense_gaussian_processes_means():
    random, periods = np.random.default_rng(0), np.array([6.0])
    components = spectra(length := circle_length(30, periods), 30, periods)
    roots = random.standard_normal((len(components), 2, 2)) / np.sqrt(components.mean(axis=1))[:, None, None]
    series = with_gaps(random.standard_normal((1, 2, 30)), 0.7)
    lags = np.fft.irfft(components, length)[:, np.abs(np.arange(30)[:, None] - np.arange(30))]
    covariance = sum(map(np.kron, roots @ roots.mT, lags, strict=True)) + np.kron(1e6 * np.eye(2), np.ones((30, 30)))
    known = ~np.isnan(series.ravel())
    expected = covariance[:, known] @ np.linalg.solve(covariance[known][:, known], series.ravel()[known])
    smoothed = Process(periods, 30, roots @ roots.mT, np.zeros(2)).smoother(series.shape)(series)
    assert np.allclose(smoothed.ravel(), expected, atol=0.02)


@settings(max_examples=30)
@given(st.integers(4, 60), st.integers(0, 99))
def test_a_cycle_of_any_shape_is_found_and_none_in_a_random_walk(period, seed):
    random = np.random.default_rng(seed)
    drift = np.cumsum(random.normal(0, 0.2, 20 * period + 100))
    cycle = np.resize(2 * np.sin(2 * np.pi * np.arange(period) / period) + random.standard_normal(period), len(drift))
    assert find_periods(with_gaps(drift + cycle, 0.85)[None], np.zeros(0)).max() == period
    assert not len(find_periods(with_gaps(drift, 0.85)[None], np.zeros(0)))


def test_one_series_is_enough_and_gets_no_warning():
    table = walk()
    fit = rankfill.fit(table.given, interval=0.9)
    assert (found(fit), fit.result["warnings"]) == (("date", [], []), [])
    assert table.error(fit.frame()) < 0.09
    assert fit.result["validation"]["rmse"] == pytest.approx(table.error(fit.frame()), rel=0.25)


@pytest.mark.parametrize("values", [[1, 2, None, 4, 5], [10, 20, 30, 40, None], [None, 7, 5, 3, 1]])
def test_so_are_five_rows_in_a_straight_line(values):
    column = np.array(values, float)
    line = np.polyval(np.polyfit(np.flatnonzero(column > 0), column[column > 0], 1), np.arange(5))
    assert rankfill.complete(dated(column, "D")).x0.tolist() == pytest.approx(line, abs=1e-3)
    assert rankfill.complete(column[:, None]).ravel() == pytest.approx(line, abs=1e-3)


def test_a_markets_weekend_takes_no_time():
    prices = dated(100 + np.arange(60.0)[:, None] * [1, -0.5] + np.cos(np.arange(60) / 9)[:, None] * [1, 3], "B")
    table = Table(prices, prices.mask(prices.index.isin([9, 10, 24, 40])[:, None] & (prices.columns != "date")))
    assert table.error(rankfill.complete(table.given)) < 0.03


@pytest.mark.parametrize("has_dates", [True, False])
def test_an_outage_follows_the_day_and_the_week(has_dates):
    table = meters()
    fit = rankfill.fit(table.given if has_dates else table.given.iloc[:, 1:], interval=0.9)
    assert found(fit) == ("date" if has_dates else None, [], [24, 168])
    assert table.error(fit.frame()) < 1.5
    assert not fit.result["warnings"]


def test_a_forecasts_intervals_widen():
    table = walk(n=2000)
    table.given.loc[1950:, "x0"] = np.nan
    fit = rankfill.fit(table.given, interval=0.9)
    widths = (fit.array("upper") - fit.array("lower"))[1950:, 0]
    assert widths[-1] > 2 * widths[0]


def test_uneven_unsorted_and_repeated_times_come_back_in_their_own_order():
    random = np.random.default_rng(0)
    minutes = random.choice(15_000, 700, replace=False)
    truth = pd.DataFrame(
        8 * np.sin(minutes[:, None] / [600, 950]) + random.normal(0, 0.1, (700, 2)), columns=["a", "b"]
    )
    table = Table.punched(
        truth.assign(seen=pd.Timestamp("2025-05-01") + pd.to_timedelta(minutes, "min")), random, ["a", "b"]
    )
    errors = [
        table.error(rankfill.complete(own).sort_index()) for own in (table.given, table.given.sort_values("seen"))
    ]
    twice = Table(*(pd.concat([own, table.truth[:100]], ignore_index=True) for own in (table.truth, table.given)))
    assert max(errors[0], twice.error(rankfill.complete(twice.given))) < 0.2
    assert errors[0] == pytest.approx(errors[1], rel=0.02)


def test_dates_that_mean_nothing_change_nothing():
    given = members().given
    born = pd.Timestamp("1950") + pd.to_timedelta(np.random.default_rng(1).choice(18_000, len(given)), "D")
    fit = rankfill.fit(given.assign(born=born))
    assert found(fit) == (None, [], [])
    assert np.array_equal(fit.array(), rankfill.fit(given).array())


@pytest.mark.parametrize("form", ["wide", "shuffled", "long", "numbered", "indexed"])
def test_each_entity_has_its_own_path(form):
    table, group = regions(), ["region"]
    reshape = {
        "shuffled": lambda own: own.sample(frac=1, random_state=0),
        "long": lambda own: own.melt(["region", "year"], var_name="indicator"),
        "numbered": lambda own: own.assign(region=own.region.str[1:].astype(int)),
        "indexed": lambda own: own.set_index(["region", "year"]),
    }.get(form, lambda own: own)
    table = Table(reshape(table.truth), reshape(table.given))
    fit = rankfill.fit(table.given)
    assert found(fit) == ("year", group + ["indicator"] * (form == "long"), [])
    assert table.error(fit.frame(), relative=True) < 0.012


def test_years_may_be_the_header_and_dates_a_long_files_ids():
    table = regions()
    wide = Table(
        *(own.pivot(index="region", columns="year", values="people").iloc[:, ::-1] for own in vars(table).values())
    )
    fit = rankfill.fit(wide.given)
    assert found(fit)[0] == "header"
    assert wide.error(rankfill.complete(wide.given), relative=True) < 0.015
    long = Table(
        *(own.melt("date", var_name="meter").sample(frac=1, random_state=0) for own in vars(meters()).values())
    )
    assert long.error(rankfill.complete(long.given)) < 1.5


def test_devices_that_report_at_times_of_their_own_are_told_apart():
    random = np.random.default_rng(0)
    devices, seconds = random.integers(4, size=900), np.sort(random.choice(90_000, 900, replace=False))
    values = 5 * np.sin(seconds / 4000 + 2 * devices) + random.normal(0, 0.05, 900)
    truth = pd.DataFrame(
        {"timestamp": 1_700_000_000 + seconds, "device": np.array(list("wxyz"))[devices], "value": values}
    )
    table = Table.punched(truth, random, ["value"])
    fit = rankfill.fit(table.given, layout="wide")
    assert found(fit)[:2] == ("timestamp", ["device"])
    assert table.error(fit.frame()) < 0.15


def test_todays_readings_are_filled_from_yesterdays_fit(tool, tmp_path):
    table = meters(outage=slice(300, 310))
    fit, today = tool.fit(table.given[:-6]), table.truth[-6:]
    asked = Table(today, today.assign(x0=np.nan, x1=np.nan, x2=np.nan))
    fit.save(tmp_path / "model")
    for own in fit, rankfill.load(tmp_path / "model"):
        assert asked.error(own.transform(asked.given)) < 2
    with pytest.raises(Exception, match="soon is not a time"):
        fit.transform(asked.given.assign(date="soon"))


def test_new_rows_use_their_entity(tool):
    table = regions()
    fit, last = tool.fit(table.given[table.given.year < 2016]), table.truth[table.truth.year == 2016]
    asked = Table(last, last.assign(people=np.nan))
    assert asked.error(fit.transform(asked.given), relative=True) < 0.025
    assert asked.error(fit.transform(asked.given.drop(columns="year")).assign(year=2016), relative=True) < 0.025
    assert fit.transform(asked.given.assign(region="new")).people.gt(0).all()


def test_a_bare_matrix_takes_times_groups_and_periods(tool):
    table = regions()
    given, truth = (own.sample(frac=1, random_state=0) for own in (table.given, table.truth))
    fit = tool.fit(given.iloc[:, 2:].to_numpy(), times=given.year, groups=given.region)
    assert found(fit) == ("times", ["groups"], [])
    assert np.abs(fit.array() / truth.iloc[:, 2:].to_numpy() - 1).max() < 0.06
    [[people, _]] = fit.transform([[np.nan, np.nan]], times=[2017], groups=["r3"])
    assert people == pytest.approx(table.truth.people[63], rel=0.06)
    assert found(tool.fit(meters().given, periods=24))[2] == [24]
    with pytest.raises(Exception, match="times has 2 values, but the matrix has 480 rows"):
        tool.fit(given.iloc[:, 2:].to_numpy(), times=[1, 2])


def test_time_can_be_named_or_turned_off():
    given = walk().given.sample(frac=1, random_state=0)
    assert found(rankfill.fit(given, time="none"))[0] is None
    odometer = given.assign(date=(given.date - given.date.min()).dt.days * 3.0).rename(columns={"date": "km"})
    assert found(rankfill.fit(odometer, time="km"))[0] == "km"
    with pytest.raises(InvalidInput, match="neither dates nor numbers"):
        rankfill.fit(members().given, time="plan")


@settings(max_examples=25)
@given(st.integers(3, 40), st.integers(1, 4), st.integers(1, 3), st.floats(0.05, 0.8), st.integers(0, 99))
def test_any_panel_keeps_its_cells_and_gets_finite_fills(n_times, n_entities, n_cols, share, seed):
    random = np.random.default_rng(seed)
    values = np.cumsum(random.standard_normal((n_entities, n_times, n_cols)), axis=1) * random.choice(
        [0, 1e-9, 1, 1e12], n_cols
    )
    table = pd.DataFrame(values.reshape(-1, n_cols)).add_prefix("x")
    table = table.mask((random.random(table.shape) < share) & (table.index > 0)[:, None])
    table["date"] = np.tile(
        pd.Timestamp("2020") + pd.to_timedelta(random.choice(3 * n_times, n_times), "D"), n_entities
    )
    table["site"] = np.repeat(list("abcd")[:n_entities], n_times)
    fit = rankfill.fit(table, interval=0.9, layout="wide")
    for filled in fit.frame(), fit.frame("upper"), fit.transform(table):
        assert (filled == table)[table.notna()].all(axis=None)
        assert np.isfinite(filled.select_dtypes("number")).all(axis=None)
