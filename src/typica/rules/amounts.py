"""Choosing rules for a number, each of which adds its own amount to a base value."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from typica.base.progress import report_progress
from typica.rules.binning import Coded, Floats, Integers, Mask
from typica.rules.candidates import candidates
from typica.rules.scoring import best_places, length, refine

_SEEDS = 3
_BLOCK = 4096  # Rows whose design matrix stays in the cache.
_LEAST_SHARE = 0.001  # Of the squared error that is left; less is not worth a reader's time.
_RIDGE = 40.0  # In rows, where the rules explain nothing; it fades as the residuals do.
_LEAST_VARIANCE = 1e-6
_FIRST_STEPS = (1.0, -1.0, 2.5, -2.5)  # In standard deviations of the residuals.


class Fit(NamedTuple):
    """The least-squares amounts for some rules, on a target of mean 0 and variance 1."""

    base: float
    effects: Floats
    residuals: Floats
    variance: float

    def price(self, total: float, penalty: float) -> float:
        """What a condition costs in squared error; close to the Bayesian criterion's price."""
        return penalty * self.variance * max(0.75 * math.log(total + 2), _LEAST_SHARE * total)


def fit_effects(covers: list[Mask], target: Floats, weights: Floats, variance: float) -> Fit:
    """Solve for the amounts; `variance`, that of the residuals so far, sets the shrinkage."""
    gram, sums = _moments(covers, target, weights)
    base, *effects = _shrunk(gram, sums, variance)
    residuals = target - base
    for effect, cover in zip(effects, covers, strict=True):
        residuals -= effect * cover
    variance = max(weights @ residuals**2 / weights.sum(), _LEAST_VARIANCE)
    return Fit(base, np.array(effects), residuals, variance)


def _moments(covers: list[Mask], target: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return both sides of the normal equations, with the base value first."""
    products = np.zeros((len(covers) + 2, len(covers) + 2))
    for start in range(0, len(target), _BLOCK):
        rows = slice(start, start + _BLOCK)
        design = np.array([target[rows], np.ones(len(target[rows])), *(c[rows] for c in covers)])
        design *= np.sqrt(weights[rows])
        products += design @ design.T
    return products[1:, 1:], products[0, 1:]


def _shrunk(gram: Floats, sums: Floats, variance: float) -> np.ndarray:
    ridge = min(_RIDGE, gram[0, 0] / 12) * variance
    return np.linalg.solve(gram + np.diag([0.0] + [ridge] * (len(sums) - 1)), sums)


def stakes(fit: Fit, covers: list[Mask], weights: Floats) -> Iterator[Floats]:
    """Yield, for each rule in turn, the fall in each row's squared error if the rule covers it.

    The caller may change a rule's entry in `covers` before it asks for the next.
    """
    residuals = fit.residuals
    for place, effect in enumerate(fit.effects):
        without = residuals + effect * covers[place]
        yield _gain(without, effect, weights)
        residuals = without - effect * covers[place]


def _gain(residuals: Floats, effect: float, weights: Floats) -> Floats:
    return weights * effect * (2 * residuals - effect)


class RuleSum:
    """Add the rule that best explains the residuals, then correct the earlier ones, and so on."""

    def __init__(
        self, coded: Coded, target: Floats, weights: Floats, penalty: float, most: int
    ) -> None:
        self.coded, self.target, self.weights, self.penalty = coded, target, weights, penalty
        self.total = float(weights.sum())
        self.implicants: list[Integers] = []
        self.covers: list[Mask] = []
        self.fit = fit_effects([], target, weights, 1.0)
        misses = 0
        for turn in range(2 * most):
            report_progress("Rules found", len(self.covers))
            if len(self.covers) == most or misses == 3:
                break
            misses = 0 if self._add(turn, _SEEDS * 3**misses) else misses + 1
            self._polish()

    def _add(self, turn: int, seeds: int) -> bool:
        price = self.fit.price(self.total, self.penalty)
        implicants = list(self._promising(turn, seeds, price))
        covers = [self._settle(implicant, price) for implicant in implicants]
        # One pass over the rows serves the fits with each of the candidates.
        grams, sums = _moments([*self.covers, *covers], self.target, self.weights)
        squares, first = self.weights @ self.target**2, len(self.covers) + 1
        best, chosen = 0.0, None
        for place, implicant in enumerate(implicants):
            own = np.append(np.arange(first), first + place)
            gram = grams[own][:, own]
            amounts = _shrunk(gram, sums[own], self.fit.variance)
            left = squares - amounts @ (2 * sums[own] - gram @ amounts)
            net = self.fit.variance * self.total - max(left, _LEAST_VARIANCE * self.total)
            net -= price * length(implicant, self.coded.starts, self.coded.ordered)
            if net > best + 1e-6 * price and implicant.any():
                best, chosen = net, place
        if chosen is not None:
            self.implicants.append(implicants[chosen])
            self.covers.append(covers[chosen])
            self.fit = fit_effects(self.covers, self.target, self.weights, self.fit.variance)
        return chosen is not None

    def _promising(self, turn: int, seeds: int, price: float) -> Iterator[Integers]:
        residuals = self.fit.residuals
        nobody = np.zeros(len(residuals), np.int64)
        for step in _FIRST_STEPS:
            gain = _gain(residuals, step * math.sqrt(self.fit.variance), self.weights)
            pool = candidates(self.coded, gain, seeds, turn)
            if len(pool := pool[pool.any(axis=1)]):
                nets, _ = best_places(*self.coded[1:], pool, gain, nobody, 0, price)
                yield pool[nets.round(6).argmax()]
            if abs(step) == 1:  # A weak, broad effect shows only in all of the rows.
                broad = np.zeros(len(self.coded.ordered), np.int64)
                refine(*self.coded, broad, step * self.weights * residuals, 1e-3 * price)
                yield broad

    def _settle(self, implicant: Integers, price: float) -> Mask:
        """Fit the amount to the rule and the rule to the amount, in turns; return its rows."""
        cover = self.coded.covers(implicant)
        for _ in range(4):
            inside = self.weights * cover
            count, excess = inside.sum(), inside @ self.fit.residuals
            if not 0 < count < self.total * (1 - 1e-9):
                break
            outside, before = -excess / (self.total - count), implicant.copy()
            gain = _gain(self.fit.residuals - outside, excess / count - outside, self.weights)
            refine(*self.coded, implicant, gain, price)
            if (implicant == before).all():
                break
            cover = self.coded.covers(implicant)
        return cover

    def _polish(self) -> None:
        price, kept = self.fit.price(self.total, self.penalty), []
        for place, gain in enumerate(stakes(self.fit, self.covers, self.weights)):
            implicant = self.implicants[place]
            pays = refine(*self.coded, implicant, gain, price) > 0
            self.covers[place] = self.coded.covers(implicant) & pays
            kept += [place] * bool(pays and implicant.any())
        self.implicants = [self.implicants[place] for place in kept]
        self.covers = [self.covers[place] for place in kept]
        self.fit = fit_effects(self.covers, self.target, self.weights, self.fit.variance)
