"""Early stopping: held-out entries say at which residual a fit starts to fit noise."""

import math
from collections.abc import Callable

from rankfill.kernels.arrays import Floats
from rankfill.loop.driver import Rule, Step, StopReason

_MOST_IDLE_STEPS, _MOST_WORSE_STEPS = 3, 7


class HeldOutWatch:
    """A stopping rule that keeps the best step by held-out error, and ends once a closer fit has stopped helping."""

    def __init__(
        self,
        errors_of: Callable[[Step], Floats],
        size_of: Callable[[Floats], float],
        full_rank: int | None = None,
        is_precise: bool = False,
    ) -> None:
        """The error is precise where many entries are held out, and a rise in it is then no chance."""
        self._is_precise = is_precise
        self._errors_of, self._size_of, self._full_rank = errors_of, size_of, full_rank
        self._idle_steps = self._closer_steps = self._n_steps = self._best_at = 0
        self._lowest_residual = self.error = math.inf
        self._best: Step | None = None

    def __call__(self, step: Step) -> StopReason | None:
        self._n_steps += 1
        # The final fit stops where it first reaches a residual, so only steps that set a new low can be chosen.
        if self._best and step.residual >= self._lowest_residual:
            return None
        errors = self._errors_of(step)
        self._lowest_residual, error = step.residual, self._size_of(errors)
        # The fewer the hidden entries, the more a higher rank must gain to be believed.
        gain = max(0.002, 3 / len(errors) if self._best and step.rank > self._best.rank else 0)
        if self._best is None or error < (1 - min(gain, 0.1)) * self.error:
            self._best, self.error, self._idle_steps, self._closer_steps = step, error, 0, 0
            self._best_at = self._n_steps
        else:
            self._closer_steps += 1
        # At its full rank, a fit cannot come much closer however long it goes on.
        self._idle_steps += step.rank == self._full_rank
        # One bad step at the same rank is an overshoot, not yet a fit to the noise.
        is_overfit = step.residual < 0.8 * self.best.residual and (step.rank > self.best.rank or self._closer_steps > 2)
        is_overfit |= (
            self._is_precise
            and step.rank > self.best.rank
            and error > self.error
            and self._closer_steps > _MOST_WORSE_STEPS
        )
        is_over = is_overfit or self._idle_steps > _MOST_IDLE_STEPS
        return StopReason.NOISE_FLOOR if is_over else None

    @property
    def best(self) -> Step:
        assert self._best, "a run takes at least one step"
        return self._best

    @property
    def was_improving(self) -> bool:
        """Whether the best step came in the later half of the run."""
        return 2 * self._best_at >= self._n_steps

    def residual_on_all(self, hidden_share: float) -> float:
        """The best step's residual with the hidden entries counted in, which the final fit can reach at that rank."""
        return math.hypot(self.best.residual * math.sqrt(1 - hidden_share), self.error * math.sqrt(hidden_share))


def at_noise_floor(noise: float | None, unit: float) -> Rule:
    return lambda step: StopReason.NOISE_FLOOR if noise and step.residual * unit <= noise else None
