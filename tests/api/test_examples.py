"""Each example runs, and shows what it says it does."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import environment

pytestmark = pytest.mark.slow


@pytest.fixture
def table(api):
    def run(name, *arguments):
        command = [sys.executable, "-m", f"examples.{name}", *arguments]
        text = subprocess.check_output(
            command, cwd=Path(__file__).parents[2], env=environment(url=api.base_url), text=True
        )
        return [line.strip("| ").split(" | ") for line in text.splitlines()]

    return run


def test_recovery_curve(table):
    assert table("recovery_curve", "--trials", "1", "--ranks", "5", "20")[2:] == [["5", *"11111"], ["20", *"00111"]]


def test_logo(table):
    by_entropy, by_norm = ([float(row[column]) for row in rows[2:]] for rows in [table("logo")] for column in (1, 2))
    assert (by_entropy[0] < 1e-3, by_entropy[-1] < by_norm[-1] < 0.15) == (True, True)


def test_compression(table):
    for _, explained, error, _ in table("compression")[2:]:
        assert float(explained) == pytest.approx(100 * (1 - float(error) ** 2), abs=0.1)


def test_returns(table):
    assert 75 < float(table("returns")[2][1]) < 90


def test_senate(table):
    assert int(table("senate")[1][0].split()[6]) >= 97


def test_robust(table):
    assert [float(row[2]) < 1e-2 for row in table("robust")[2:]] == [False, True, True, True]


def test_measurements(table):
    [by_entropy, _, by_norm] = map(int, table("measurements")[2][1:])
    assert by_entropy < 0.8 * by_norm
