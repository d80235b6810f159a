"""Finding a small coherent subset within a large mixed set."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from typica.base.neighbors import NeighborIndex
from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector, demand, demand_count, some_of
from typica.oneclass.tiles import frame_of

_SEARCH_ROWS = 20_000
_SEED_ROWS = 2000
_COMPANY = 8
_MOST_STEPS = 30


class InformationBottleneck(OneClassDetector):
    """The one-class information bottleneck ([1]_, [2]_): one centroid codes a subset of the rows.

    Coding a row by the centroid saves information and costs `beta` times their divergence; any
    other row is coded as itself. The best trade makes a row a member with probability
    `min(1, size * exp(-beta * divergence))`, and the centroid is the mean of the members. `beta`
    is set so that the subset has the wished size. The score is minus the divergence, and
    `predict` gives 1 for rows like the subset.

    Parameters
    ----------
    share : float, optional
        The subset's share of the rows. By default it is the share, up to a half, that shortens the
        description of all rows most.
    divergence : {"euclidean", "kl"}, default="euclidean"
        Half the squared distance or, for rows of counts or shares, Kullback and Leibler's.
    n_init : int, default=10
        Starts, from rows in the densest places.
    false_alarms : float, default=0.01
        The share of the subset's own kind that `predict` may flag. It is read from the members,
        so it holds only where the subset stands apart.

    Attributes
    ----------
    center_ : array of shape (n_features,)
    membership_ : array of shape (n_samples,)
        Each training row's probability of being coded by the centroid.
    support_ : array of shape (n_members,)
        The positions of the rows in the subset.
    beta_ : float

    References
    ----------
    .. [1] Crammer and Chechik, ICML 2004.
    .. [2] Crammer, Talukdar and Pereira, ICML 2008.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> rows = np.vstack([random.normal(1, 0.1, (30, 5)), random.normal(0, 2, (970, 5))])
    >>> InformationBottleneck().fit(rows).support_.tolist() == list(range(30))
    True
    """

    def __init__(
        self,
        share: float | None = None,
        *,
        divergence: str = "euclidean",
        n_init: int = 10,
        false_alarms: float = 0.01,
    ) -> None:
        self.share, self.divergence = share, divergence
        self.n_init, self.false_alarms = n_init, false_alarms

    def _rows(self, X: ArrayLike, *, reset: bool) -> Floats:
        known = self.divergence in ("euclidean", "kl")
        demand(known, "divergence", self.divergence, "'euclidean' or 'kl'")
        rows = super()._rows(X, reset=reset)
        if self.divergence == "euclidean":
            return rows
        if (rows < 0).any() or not rows.any(axis=1).all():
            raise ValueError(
                "divergence='kl' needs rows of counts or shares, none of them all zero."
            )
        return rows / rows.sum(axis=1, keepdims=True)

    def _learn(self, rows: Floats) -> None:
        demand(self.share is None or 0 < self.share <= 1, "share", self.share, "above 0, at most 1")
        sample = rows[some_of(len(rows), _SEARCH_ROWS)]
        background = self._divergences(sample, sample.mean(axis=0))
        found = [self._grow(sample, background, seed) for seed in self._seeds(sample)]
        _, center, size = max(found, key=lambda attempt: attempt[0])
        size, earlier = max(2, round(size * len(rows) / len(sample))), np.zeros(len(rows))
        for _ in range(_MOST_STEPS):
            self.center_, divergences = center, self._divergences(rows, center)
            self.beta_, self.membership_ = _memberships(divergences, size)
            center = self.membership_ @ rows / self.membership_.sum()
            if np.abs(self.membership_ - earlier).max() < 1e-4:
                break
            earlier = self.membership_
        self.support_ = np.sort(np.argsort(divergences, kind="stable")[:size])

    def _seeds(self, rows: Floats) -> list[Floats]:
        """Return the means of the tightest little groups of rows, no two from the same place."""
        places = np.sqrt(rows) if self.divergence == "kl" else rows
        origin, unit = frame_of(places)
        index = NeighborIndex((places - origin) / unit)
        gaps, groups = index.search(
            index.points[:_SEED_ROWS], min(_COMPANY, len(rows)), budget=2048
        )
        seeds: list[Floats] = []
        waiting = np.argsort(gaps[:, -1], kind="stable")
        while len(waiting) and len(seeds) < demand_count("n_init", self.n_init):
            first = waiting[0]
            seeds.append(rows[groups[first]].mean(axis=0))
            apart = np.linalg.norm(index.points[waiting] - index.points[first], axis=1)
            waiting = waiting[apart > 2 * gaps[first, -1]]
        return seeds

    def _grow(self, rows: Floats, background: Floats, center: Floats) -> tuple[float, Floats, int]:
        """Move a centre to the mean of its best subset until it rests: merit, centre and size."""
        count, sizes = len(rows), np.arange(1, len(rows) + 1)
        half_width, spread = rows.shape[1] / 2, background.mean() + 1e-300
        naming = -xlogy(sizes, sizes / count) - xlogy(count - sizes, 1 - sizes / count)
        least = min(count, max(2, min(_COMPANY, count // 2), round((self.share or 0) * count)))
        most = least if self.share else max(least, count // 2)
        for _ in range(_MOST_STEPS):
            divergences = self._divergences(rows, center)
            order = np.argsort(divergences)
            # A little of the background's spread keeps a few copies from looking endlessly tight.
            tightness = (np.cumsum(divergences[order]) + spread / 30) / sizes / spread
            # Nats saved by giving the nearest rows a sphere of their own, less those to name them.
            saved = np.cumsum(background[order]) / spread - sizes * (1 + np.log(tightness))
            merits = -tightness if self.share else half_width * saved - naming
            size = least + int(merits[least - 1 : most].argmax())
            earlier, center = center, rows[np.sort(order[:size])].mean(axis=0)
            if np.array_equal(earlier, center):
                break
        return float(merits[size - 1]), center, size

    def _divergences(self, rows: Floats, center: Floats) -> Floats:
        if self.divergence == "kl":
            smoothed = 0.999 * center + 0.001 / len(center)
            return np.maximum(xlogy(rows, rows).sum(axis=1) - rows @ np.log(smoothed), 0)
        offsets = rows - center
        return np.einsum("ij,ij->i", offsets, offsets) / 2

    def _strangeness(self, rows: Floats) -> Floats:
        return self._divergences(rows, self.center_)

    def _held_out(self, rows: Floats, wanted: int) -> Floats:
        # A member has drawn the centroid its way by its share of the subset.
        return self._strangeness(rows) / (1 - self.membership_ / (self.membership_.sum() + 1)) ** 2

    def _backing(self, held_out: Floats) -> Floats:
        return held_out[self.support_]


def _memberships(divergences: Floats, size: int) -> tuple[float, Floats]:
    """Return `beta`, and the memberships under it, that add up to `size`."""
    usual = float(np.partition(divergences, size - 1)[size - 1]) or float(divergences.max()) or 1.0
    low, high = -12.0, 30.0
    for _ in range(40):
        middle = (low + high) / 2
        beta = math.exp(middle) / usual
        memberships = np.exp(np.minimum(math.log(size) - beta * divergences, 0))
        low, high = (middle, high) if memberships.sum() > size else (low, middle)
    return beta, memberships
