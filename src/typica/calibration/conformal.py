"""Conformal p-values from the strangeness of held-out good items."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.calibration.tail import Floats, few, fit_tail, surprise_beyond, tail_size

SMALLEST_P = 1e-15
_STEADY = 8  # Scores in a tail; fewer are made up to this number from the usual scale.


class Calibration:
    """Rank new strangeness among that of good items which the pipeline was not fitted on.

    Ties count against flagging. Beyond the strangest good item, a few wild ones aside, the
    p-value is an estimate from the tail of the good items.

    Parameters
    ----------
    held_out : array of shape (n_items,)
        Higher is stranger.
    least_scale : float
        The tail decays no faster than this, even where the top scores tie.
    usual_scale : float, optional
        The tail scale that such scores are known to have. It steadies the fit on few items.

    Examples
    --------
    >>> Calibration([1.0, 2.0, 3.0]).p_values([0.0, 2.0, 3.0])
    array([1.  , 0.75, 0.5 ])
    """

    def __init__(
        self, held_out: ArrayLike, least_scale: float = 1e-9, usual_scale: float | None = None
    ) -> None:
        self.scores = np.sort(np.asarray(held_out, np.float64))
        count = len(self.scores)
        if count < 2 or not np.isfinite(self.scores).all():
            raise ValueError("calibration needs at least 2 held-out scores, all finite")
        self.size = tail_size(count)
        top = self.scores[::-1][: self.size + few(count) + 1, None]
        tail = fit_tail(top, self.size, least_scale)
        # A low end and a low scale go together, so the plain scale would flag too much.
        self.end, self.scale = float(tail.end[0]), float(tail.scale[0]) * (1 + 1.5 / self.size)
        self.wild = int(tail.wild[0])
        if usual_scale is not None and self.size < _STEADY:
            self.scale += (usual_scale - self.scale) * (1 - self.size / _STEADY)
            self.size = _STEADY

    def __len__(self) -> int:
        return len(self.scores)

    def p_values(self, strangeness: ArrayLike) -> Floats:
        """Return the share of good items expected to look at least this strange."""
        values = np.asarray(strangeness, np.float64)
        ranked = len(self) + 1 - np.searchsorted(self.scores, values)
        p_values = ranked / (len(self) + 1)
        beyond = values > self.end
        decay = np.exp(-surprise_beyond(values[beyond] - self.end, self.scale, self.size))
        estimate = (self.wild + 1) / (len(self) + 1) * decay
        p_values[beyond] = np.clip(estimate, SMALLEST_P, p_values[beyond])
        return p_values

    def threshold(self, rate: float) -> float:
        """Return the strangeness above which the p-value is at most `rate`."""
        return self._threshold(rate)

    def _threshold(self, rate: float) -> float:
        allowed = self._allowed(rate)
        if allowed > self.wild:
            return float(self.scores[-min(allowed, len(self))])
        ratio = (self.wild + 1) / (len(self) + 1) / rate
        estimate = self.end + self.size * self.scale * math.expm1(math.log(ratio) / self.size)
        return min(estimate, float(self.scores[-allowed])) if allowed else estimate

    def interval(self, rate: float) -> tuple[float, float]:
        """Return a 95% interval for the true false-alarm rate at the wished `rate`."""
        from scipy.special import betaincinv

        above = int((self.scores > self._threshold(rate)).sum())
        # The mass beyond an order statistic has a beta law, whatever the scores' own law.
        low, high = betaincinv(above + 1, max(len(self) - above, 1), [0.025, 0.975])
        return (float(low) if self.backs(rate) else 0.0), float(high)

    def backs(self, rate: float) -> bool:
        """Say whether ranks alone settle the threshold for `rate`, with no extrapolation."""
        return self._allowed(rate) > self.wild

    def _allowed(self, rate: float) -> int:
        return math.floor(rate * (len(self) + 1) + 1e-9)


class RootCalibration(Calibration):
    """For squared deviations whose tail can be heavier than it starts: fitted to their roots."""

    def __init__(self, held_out: ArrayLike, least_scale: float) -> None:
        super().__init__(np.sqrt(held_out), least_scale)

    def p_values(self, strangeness: ArrayLike) -> Floats:
        return super().p_values(np.sqrt(strangeness))

    def threshold(self, rate: float) -> float:
        return self._threshold(rate) ** 2


def check_rate(rate: float, name: str = "false-alarm rate") -> float:
    if not 0 < rate < 1:
        raise InputError(f"The {name} must lie between 0 and 1, not {rate}. For 1%, write 0.01.")
    return float(rate)


def items_needed(rate: float) -> int:
    """Return the least number of good items that backs `rate` by ranks alone."""
    return math.ceil(1 / rate - 1e-9) - 1


def folds(count: int, task: str | None = None) -> Iterator[NDArray[np.bool_]]:
    """Yield held-out masks over `count` shuffled items: more folds where items are scarce.

    With a `task`, progress is reported under that name.
    """
    parts = min(count, 10 if count < 1000 else 5)
    for part in range(parts):
        if task:
            report_progress(task, part, parts)
        yield np.arange(count) % parts == part
    if task:
        report_progress(task, parts, parts)
