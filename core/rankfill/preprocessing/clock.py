"""Times as whole steps, and the calendar's cycles in those."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.timeline import DAY, WEEK, YEAR
from rankfill.kernels.arrays import Flags, Floats, Indices

# Times are even if this share of them is within this much of a step.
_NEARLY_ALL, _NEAR = 0.95, 0.2
# A week has hours of business if it comes this often, and they are this full.
_FEWEST_WEEKS, _FULL, _MOST_SLOTS = 3, 0.7, 20_000


@dataclass(frozen=True, eq=False)
class Clock:
    origin: float
    step: float
    is_dated: bool
    is_open: Flags | None = None
    """For each step of the week. The closed ones, such as a market's weekend, take no time."""

    @classmethod
    def of(cls, times: Floats, is_dated: bool, most_steps: float, most_even_steps: float) -> Clock:
        """Even times keep their own step. Others get the finest that the budget allows."""
        instants = np.unique(times)
        if len(instants) < 2:
            return cls(float(instants.sum()), 1.0, False)
        gaps, offsets = np.diff(instants), instants - instants[0]
        usual = float(np.median(gaps[gaps <= 1.5 * np.quantile(gaps, 0.25)]))
        span = float(np.minimum(gaps, _longest_hole(len(instants)) * usual).sum())
        # Months differ in length, and so their mean is not their median.
        for step in usual, offsets[-1] / np.maximum(np.rint(gaps / usual), 1).sum():
            if span / step <= most_even_steps and np.mean(abs((offsets / step + 0.5) % 1 - 0.5) < _NEAR) >= _NEARLY_ALL:
                is_open = _open_slots(np.rint(offsets / step), WEEK / step) if is_dated else None
                return cls(float(instants[0]), float(step), is_dated, is_open)
        return cls(float(instants[0]), float(gaps.min() * np.ceil(span / gaps.min() / most_steps)), is_dated)

    def steps(self, times: Floats) -> Indices:
        """From 0. A hole that dwarfs the rest is shortened by whole cycles."""
        steps = np.rint((times - self.origin) / self.step).clip(-(2**60), 2**60).astype(np.int64)
        if self.is_open is not None:
            weeks, slots = np.divmod(steps, len(self.is_open))
            steps = weeks * self.is_open.sum() + (np.cumsum(self.is_open) - self.is_open)[slots]
        instants, places = np.unique(steps, return_inverse=True)
        gaps = np.diff(instants, prepend=instants[:1])
        longest = int(_longest_hole(len(instants)) * np.median(gaps[1:] if len(gaps) > 1 else 1))
        cycle = round(max(self.periods[self.periods <= longest], default=1))
        return np.cumsum(np.minimum(gaps, longest + (gaps - longest) % cycle))[places]

    @property
    def periods(self) -> Floats:
        """A day, a week and a year, as far as they take several steps."""
        if not self.is_dated:
            return np.zeros(0)
        periods = np.array([DAY, WEEK, YEAR]) / self.step
        if self.is_open is not None:
            periods[1:] *= self.is_open.mean()
            # As many days are open as the commonest time of day has.
            if round(periods[0]) * 7 == len(self.is_open):
                periods[0] = periods[1] / self.is_open.reshape(7, -1).sum(axis=0).max()
        periods = np.where(abs(periods - np.rint(periods)) < 0.05, np.rint(periods), periods)
        return periods[periods >= 2]


def _longest_hole(n_instants: int) -> int:
    """In usual steps."""
    return max(n_instants, 100)


def _open_slots(steps: Floats, week: float) -> Flags | None:
    if not (2 <= week <= _MOST_SLOTS and abs(week - round(week)) < 1e-6 and steps[-1] >= _FEWEST_WEEKS * week):
        return None
    is_open = np.bincount((steps % round(week)).astype(np.int64), minlength=round(week)) > 0
    return is_open if not is_open.all() and len(steps) >= _FULL * is_open.mean() * steps[-1] else None
