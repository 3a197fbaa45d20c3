"""The error figure and the intervals, where gaps are not scattered."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankfill.data.gaps import gap_depth, sample_gaps
from rankfill.evaluation.holdout import Imitation
from rankfill.predictors.stacking import cross_fitted
from tests.problems import as_observed, codes, dense, drifting, low_rank, solve, with_gaps


def dependent(rng):
    """Amounts vary more where they are high, and there they are mostly missing."""
    level = rng.standard_normal((4000, 1))
    truth = level + np.exp(0.6 * level) * 0.4 * rng.standard_normal((4000, 6))
    truth[:, :2] = level + 0.05 * rng.standard_normal((4000, 2))
    return truth, (rng.logistic(size=truth.shape) < 2 * level - 1.5) & (np.arange(6) >= 2)


def wandering(rng):
    noise = rng.standard_normal((12_000, 6))
    return np.cumsum(noise, axis=0) - np.cumsum(np.vstack([np.zeros((200, 6)), noise[:-200]]), axis=0)


def whole_days(rng):
    return wandering(rng), np.repeat(rng.random((500, 6)) < 0.2, 24, axis=0)


def whole_slots(rng):
    return wandering(rng), np.repeat(np.repeat(rng.random((1000, 1)) < 0.25, 12, axis=0), 6, axis=1)


def whole_records(rng):
    truth = low_rank((3000, 12), 2, 1, noise=0.1)[1]
    return truth, (rng.random((3000, 1)) < 0.1) | (rng.random(truth.shape) < 0.05)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("pattern", [dependent, whole_days, whole_slots, whole_records])
def test_the_figure_and_the_intervals_hold_for_the_gaps(pattern, transposed):
    truth, gaps = (part.T if transposed else part for part in pattern(np.random.default_rng(0)))
    model, report = solve(np.where(gaps, np.nan, truth), options={"interval": 0.9}, scaling="none")
    assert 0.8 < report.validation.rmse / np.sqrt(np.mean((dense(model) - truth)[gaps] ** 2)) < 1.25
    assert 0.87 < ((dense(model, "lower") <= truth) & (truth <= dense(model, "upper")))[gaps].mean() < 0.93


def test_a_gap_longer_than_all_that_is_known_makes_the_figure_a_lower_bound():
    truth = wandering(np.random.default_rng(0))[:1500]
    report = solve(np.where(np.arange(1500)[:, None] < 300, truth, np.nan))[1]
    assert report.validation.is_lower_bound
    assert "error_is_lower_bound" in codes(report)


def test_scattered_gaps_raise_no_doubt():
    assert not solve(drifting((2000, 8), 0.7)[1])[1].warnings


def test_no_entry_has_a_say_in_the_weights_that_it_is_scored_with():
    rng, groups = np.random.default_rng(0), np.zeros(200, dtype=int)
    changes = rng.standard_normal((3, 200))
    errors = changes.sum(axis=0) + rng.standard_normal(200)
    clusters = np.arange(200) // 10
    made, moved = (cross_fitted(changes, own, groups, 1, clusters) for own in (errors, errors + 5 * (clusters == 3)))
    assert np.array_equal(made[clusters == 3], moved[clusters == 3])
    assert not np.array_equal(made, moved)


@settings(max_examples=40)
@given(
    st.integers(12, 60),
    st.integers(2, 30),
    st.floats(0.3, 0.95),
    st.integers(0, 99),
    st.sampled_from([[], [0], [0, 1]]),
)
def test_held_out_entries_are_entries_and_leave_most_to_fit(m, n, share, seed, axes):
    matrix = with_gaps(np.random.default_rng(seed).random((m, n)), share, seed)
    matrix[3:6] = np.nan
    observed = as_observed(matrix)
    if drawn := Imitation(observed, seed, axes).draw():
        assert np.array_equal(drawn[0].values, matrix[drawn[0].rows, drawn[0].cols])
        assert 10 <= len(drawn[0]) <= len(observed) / 2


@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_a_gaps_depth_is_the_variance_of_a_bridge(known):
    known = np.array([True, *known, False, True])
    observed = as_observed(np.where(known, 1.0, np.nan)[:, None])
    gaps = sample_gaps(observed, 100, np.random.default_rng(0))
    assert np.array_equal(gaps[0], np.flatnonzero(~known))
    before, after = (np.array([side[at::step].argmax() for at in gaps[0]]) for side, step in ((known, -1), (known, 1)))
    assert np.allclose(gap_depth(observed, gaps, [0]), before * after / (before + after))
