"""What a whole batch of p-values says, once its size is taken into account."""

import numpy as np

from typica.calibration.tail import Floats


def discovery_cutoff(smallest: Floats, count: int, rate: float) -> float:
    """Return the Benjamini-Hochberg cut-off for `count` items; 0 where nothing survives.

    `smallest` needs to hold only the p-values that are at most `rate`.
    """
    ordered = np.sort(smallest)
    passing = np.flatnonzero(ordered <= rate * np.arange(1, len(ordered) + 1) / count)
    return float(ordered[passing[-1]]) if len(passing) else 0.0


def most_by_chance(count: int, rate: float, good: int, doubt: float = 0.005) -> int:
    """Return the number of flags that `count` good items exceed with probability `doubt`.

    The true rate is itself known only from `good` held-out items, so the law is beta-binomial.
    """
    from scipy.special import gammaln

    above = max(rate * (good + 1), 1.0)
    below = max(good + 1 - above, 1.0)
    spread = count * (above + 8 * above**0.5 + 12) / (above + below)
    reach = min(count, int(spread + 8 * spread**0.5) + 20)
    # On a grid, so that a billion items cost no more than a million.
    flags = np.arange(0, reach + 1, max(1, reach // 100_000))
    log_mass = (
        gammaln(flags + above)
        + gammaln(count - flags + below)
        - gammaln(flags + 1)
        - gammaln(count - flags + 1)
    )
    mass = np.cumsum(np.exp(log_mass - log_mass.max()))
    return int(flags[np.searchsorted(mass, (1 - doubt) * mass[-1])])
