"""Dates in their usual spellings order the rows alike."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rankfill
from rankfill.data.errors import InvalidInput
from rankfill.formats.dates import Dates

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

MOMENTS = st.datetimes(pd.Timestamp("1951"), pd.Timestamp("2049"))
SPELLINGS = "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%y", "%d-%b-%Y", "%B %d, %Y", "%a, %d %B %Y", "%d%b%Y", "%Y%m%d"
CLOCKS = "", " %H:%M", "T%H:%M:%S", " %I:%M:%S %p", " %H:%M:%S.%fZ", "T%H:%M:%S+05:30", " %H:%M -0800"


@given(MOMENTS, st.sampled_from(SPELLINGS), st.sampled_from(CLOCKS), st.sampled_from([str, str.upper]))
def test_a_date_is_read_as_pandas_reads_it(moment, spelling, clock, case):
    text, layout = moment.strftime(spelling + clock), spelling + clock.replace("+05:30", "%z").replace("-0800", "%z")
    expected = pd.to_datetime(text, format=layout.replace("Z", "%z"), utc=True)
    expected = (
        expected.replace(year=moment.year) if "%y" in spelling and abs(expected.year - moment.year) > 1 else expected
    )
    assert Dates.of(pa.array([case(text)])).dmy[0] == pytest.approx(expected.timestamp(), abs=1e-3, rel=0)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        *(
            (text, "2021-04-01")
            for text in ("2021Q2", "2021-q2", "Q2 2021", "2021M04", "2021-04", "Apr 2021", "apr-21")
        ),
        *((text, "2021-01-01") for text in ("2021", "X2021", "2021 [YR2021]")),
        ("2021-W01", "2021-01-04"),
        ("2020-W01", "2019-12-30"),
    ],
)
def test_a_period_is_its_first_day(text, day):
    assert Dates.of(pa.array([text])).dmy[0] == pd.Timestamp(day).timestamp()


def test_what_the_calendar_lacks_is_no_date():
    assert np.isnan(Dates.of(pa.array(["2021-02-29", "2021-13-01", "31/31/2020", "red 12", ""])).dmy).all()


def filled(columns, tmp_path, **options):
    """A parabola in time, with its rows shuffled."""
    steps = np.arange(len(next(iter(columns.values()))))
    table = pd.DataFrame(columns).assign(value=np.where(steps % 7 == 3, np.nan, (steps - 20.5) ** 2))
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "table.csv", index=False)
    fit = rankfill.fit(tmp_path / "table.csv", **options)
    return fit.frame().value.to_numpy()[np.argsort(table.sample(frac=1, random_state=0).index)] - (steps - 20.5) ** 2


HOURS, MONTHS = pd.date_range("2021-03-27", periods=70, freq="h"), pd.date_range("2015", periods=70, freq="MS")


@pytest.mark.parametrize(
    "columns",
    [
        {"when": HOURS.tz_localize("UTC").tz_convert("Europe/Berlin").astype(str)},
        {"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H.%M.%S")},
        {"day": HOURS.strftime("%m/%d/%Y"), "hour": HOURS.hour},
        {"timestamp": HOURS.as_unit("ms").asi8},
        {"date": MONTHS.strftime("%Y%m%d")},
        {"period": MONTHS.strftime("%d/%m/%Y")},
        {"YEAR": MONTHS.year, "Month": MONTHS.month},
        {"year": MONTHS.year, "month": MONTHS.strftime("%b")},
        {"time": (2015 + np.arange(70) / 12).round(4)},
    ],
    ids=" ".join,
)
def test_the_columns_that_tell_the_time_are_found(columns, tmp_path):
    assert np.abs(filled(columns, tmp_path)).max() < 1


def test_a_date_that_reads_two_ways_gets_a_question(tmp_path):
    columns = {"date": [f"{day:02}/{month:02}/2024" for month in range(1, 7) for day in range(1, 12)]}
    with pytest.raises(InvalidInput, match=r"(?s)may have the day or the month first.*date_order=dmy"):
        filled(columns, tmp_path)
    assert np.median(np.abs(filled(columns, tmp_path, date_order="dmy"))) < 5
