"""Finds the periods of series, by how far the peaks of their spectrum stand above its background."""

import numpy as np
import scipy

from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.linalg.interpolation import interpolated

_FINER, _BACKGROUND_BINS, _SAMPLED_CELLS, _FEWEST_STEPS = 4, 41, 600_000, 12
_MOST_PERIODS, _PEAKS, _MOST_HARMONICS, _MULTIPLES = 3, 8, 60, 8
# How often a cycle must fit in, and the log likelihood that it must gain: one of the calendar, and any other.
_FEWEST_CALENDAR_CYCLES, _FEWEST_CYCLES, _CALENDAR_COST, _COST = 1.9, 3, 2.0, 9.0
# A cycle that changes has side peaks, so after the first, one that is not expected costs so many times more.
_LATER = 3
# A harmonic that is there is as a rule this many times the background. One alone counts only up to the cap.
_USUAL_PEAK, _CAP, _PRESENT = 10, 40, 6
# Periods that drift apart by less than this share of a cycle over the whole length cannot be told apart.
_DRIFT = 0.3
_SHARPEST = 3
# The log of how far a day's harmonics stand above the week's others.
_CONTRAST = 1.5
# Gaps smear a peak over so many bins, at up to this share of its height.
_SMEARS = (2, 0.25), (8, 0.05)


def find_periods(series: Floats, calendar: Floats) -> Floats:
    """In steps, the shortest first. The last axis of `series` is time."""
    length = series.shape[-1]
    series = series.reshape(-1, length)[:: series.size // _SAMPLED_CELLS + 1]
    periods: list[float] = []
    while length >= _FEWEST_STEPS and len(periods) < _MOST_PERIODS and (spectrum := _Spectrum.of(series, periods)):
        expected = [*calendar.tolist(), *np.outer(periods[:1], np.arange(2, _MULTIPLES + 1)).ravel().tolist()]
        costs = dict.fromkeys(spectrum.candidates(), (np.log(length) + _COST) * (1 + _LATER * len(periods)))
        costs |= {own: _COST for own in expected if own * _FEWEST_CYCLES <= length}
        costs |= {own: _CALENDAR_COST for own in calendar.tolist() if own * _FEWEST_CALENDAR_CYCLES <= length}
        gains = {
            own: gain
            for own, cost in costs.items()
            if own not in periods and (gain := spectrum.evidence(own) - cost) > 0
        }
        if not gains or (best := spectrum.plainest(gains, expected)) in periods:
            break
        within = [own for own in calendar.tolist() if own < best and best % own == 0 and own in gains]
        periods += [own for own in (best, *(within or spectrum.inner_period(best))) if own not in periods]
        series = _without_cycle(series, best)
    return np.sort(periods[:_MOST_PERIODS])


def _without_cycle(series: Floats, period: float) -> Floats:
    """Less each phase's mean about the running mean, so that the gaps no longer smear the cycle over all else."""
    phases = np.rint(np.arange(series.shape[1]) % period).astype(np.int64) % round(period)
    swings = series - scipy.ndimage.uniform_filter1d(interpolated(series), round(period))
    sums, counts = (
        np.array([np.bincount(phases, row) for row in own]) for own in (np.nan_to_num(swings), ~np.isnan(swings))
    )
    return series - (sums / np.maximum(counts, 1))[:, phases]


class _Spectrum:
    """The periodogram over its background, in which noise is exponential with a mean of 1."""

    def __init__(self, ratios: Floats, length: int, known: list[float]) -> None:
        self._size, self._length = 2 * (len(ratios) - 1), length
        smeared = np.max(
            [share * scipy.ndimage.maximum_filter1d(ratios, 2 * _FINER * bins + 1) for bins, share in _SMEARS], axis=0
        )
        self._ratios, frequencies = (
            np.where(ratios < smeared, np.minimum(ratios, 2), ratios),
            np.arange(len(ratios)) / self._size,
        )
        self._explained: Flags = frequencies < 1.5 / length
        for period in known:
            self._explained |= np.abs((frequencies * period + 0.5) % 1 - 0.5) < min(2 * period / length, 0.2)

    @classmethod
    def of(cls, series: Floats, known: list[float]) -> _Spectrum | None:
        """Of the series' changes, pooled. None where they do not vary."""
        length, changes = series.shape[1], np.diff(interpolated(series))
        changes -= changes.mean(axis=1, keepdims=True)
        peaks = np.abs(changes).max(axis=1)
        if not (is_varied := peaks > 1e-9 * np.fmax.reduce(np.abs(series), axis=1, initial=0)).any():
            return None
        changes, steps = changes[is_varied] / peaks[is_varied, None], np.arange(1, length)
        taper = np.sin(np.pi / 2 * np.minimum(np.minimum(steps, steps[::-1]) / (0.1 * length), 1))
        changes *= taper / np.linalg.norm(changes, axis=1, keepdims=True)
        power = np.mean(np.abs(scipy.fft.rfft(changes, _FINER * scipy.fft.next_fast_len(length))) ** 2, axis=0)
        medians, bins = (
            scipy.ndimage.median_filter(power[::_FINER], _BACKGROUND_BINS, mode="mirror"),
            np.arange(len(power)),
        )
        excess = power / (np.interp(bins, bins[::_FINER], medians) + 1e-7 * power.max()) - 1
        # The mean of many series scatters less than one does. An exponential's lower quartile is 0.415 medians.
        sharpening = np.clip(
            0.585 / max(-np.quantile(excess, 0.25), 1e-9), 1, _SHARPEST if len(changes) > _SHARPEST**2 else 1
        )
        return cls(np.log(2) * np.maximum(1 + sharpening * excess, 0), length, known)

    def candidates(self) -> list[float]:
        """The periods of the highest peaks and their multiples, each also with the whole numbers near it."""
        ratios = self._ratios * ~self._explained
        peaks = np.flatnonzero((ratios == scipy.ndimage.maximum_filter1d(ratios, 2 * _FINER + 1)) & (ratios > 4))
        found: set[float] = set()
        for peak in peaks[np.argsort(-ratios[peaks])[:_PEAKS]]:
            before, own, after = np.log(self._ratios.take([peak - 1, peak, peak + 1], mode="clip") + 1e-300)
            place = peak + np.clip((before - after) / (2 * min(before - 2 * own + after, -1e-9)), -0.5, 0.5)
            for period in self._size / place * np.arange(1, _MULTIPLES + 1):
                reach = min(0.15 * period * self._size / place / self._length, 8)
                found |= {round(float(period), 2), *np.arange(np.ceil(period - reach), period + reach).tolist()}
        return sorted(own for own in found if 2 <= own <= self._length / _FEWEST_CYCLES)

    def evidence(self, period: float) -> float:
        """The log likelihood ratio of a cycle, any of whose harmonics may be absent, the high ones more often."""
        places = self._harmonics(period)
        if self._ratios[places[:3]].max() < _PRESENT:  # It would only be a common multiple of unrelated ones.
            return -np.inf
        ratios, chances = np.minimum(self._ratios[places], _CAP), np.minimum(0.5, 4 / np.arange(1, len(places) + 1))
        odds = np.exp(ratios) / _USUAL_PEAK / (1 + ratios / _USUAL_PEAK) ** 2
        # Past the cap, only enough to prefer the period that meets a peak at its top.
        logs = np.log(1 - chances + chances * odds) + 3 * np.log(np.maximum(self._ratios[places] / _CAP, 1))
        return float(logs[~self._explained[places]].sum())

    def plainest(self, gains: dict[float, float], expected: list[float]) -> float:
        """Of the periods that do about as well as the best: no needless multiple, and an expected or a whole one."""
        best = max(gains, key=gains.__getitem__)
        best = min(
            own
            for own in gains
            if self._is_near(own * round(best / own), best)
            and gains[own] > gains[best] - _COST
            and (own == best or own < 0.7 * best)
        )
        # Around one tall peak, a long period's many harmonics meet lesser ones by chance.
        tallest = best / (1 + int(self._ratios[self._harmonics(best)].argmax()))
        best = next(
            (
                own
                for own in sorted(gains, key=lambda own: -gains[own])
                if self._is_near(own, tallest, 1) and self.evidence(own) > self.evidence(best) / 2
            ),
            best,
        )
        near = (own for own in (*expected, float(round(best))) if self._is_near(own, best))
        return next((own for own in near if self.evidence(own) > 0.8 * self.evidence(best)), best)

    def inner_period(self, period: float) -> list[float]:
        """A day within a week: every so many harmonics stand far above those between."""
        logs, contrasts = np.log1p(self._ratios[self._harmonics(period)]), {}
        for count in range(2, min(len(logs) // 2, _MULTIPLES) + 1):
            first, is_own = logs[: 6 * count], np.arange(1, 6 * count + 1)[: len(logs)] % count == 0
            contrasts[count] = (first[is_own].mean() - first[~is_own].mean()) * (period % count == 0)
        best = max(contrasts, key=contrasts.__getitem__, default=0)
        if best and contrasts[best] > _CONTRAST:
            return [period / best]
        # A smooth day has but one harmonic.
        top = int(logs.argmax()) + 1
        return (
            [period / top]
            if top in contrasts and period % top == 0 and logs.max() - np.sort(logs)[-2] > _CONTRAST
            else []
        )

    def _is_near(self, one: float, other: float, drift: float = _DRIFT) -> bool:
        return abs(one - other) * self._length < drift * other**2

    def _harmonics(self, period: float) -> Indices:
        return np.rint(np.arange(1, min(period // 2, _MOST_HARMONICS) + 1) * self._size / period).astype(np.int64)
