"""Bayes' rule over a set of theories, each with the prior 2^-length."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typica.base.errors import InputError
from typica.base.wording import quoted

Forecast = Mapping[Any, float] | Callable[[Any], float]


class Theory(NamedTuple):
    """A named theory, the length of its description, and what it expects.

    `predict` maps outcomes to their chances, or is a function of the outcomes so far that returns
    such a mapping, or a density as a function of the outcome.
    """

    name: str
    bits: float
    predict: Mapping[Any, float] | Callable[[Sequence[Any]], Forecast]


def weigh(bits: ArrayLike) -> tuple[NDArray[np.float64], float]:
    """Return the shares of descriptions of these lengths, and the length of their mixture."""
    lengths = np.asarray(bits, np.float64)
    weights = np.exp2(lengths.min() - lengths)
    return weights / weights.sum(), float(lengths.min() - np.log2(weights.sum()))


class Hypotheses:
    """Keep every theory, weighted by 2^-(its length + the length of the data given it).

    Parameters
    ----------
    theories : iterable of `Theory` or of (name, bits, predict), or {name: (bits, predict)}

    Examples
    --------
    >>> coins = Hypotheses([("fair", 1, {"H": 0.5, "T": 0.5}), ("two heads", 4, {"H": 1.0})])
    >>> coins.update("HHH").posteriors
    {'fair': 0.5, 'two heads': 0.5}
    >>> coins.predict()
    {'H': 0.75, 'T': 0.25}
    """

    def __init__(self, theories: Iterable[Any] | Mapping[str, Any]) -> None:
        if isinstance(theories, Mapping):
            theories = [(name, *rest) for name, rest in theories.items()]
        self.theories = [Theory(*theory) for theory in theories]
        names = Counter(theory.name for theory in self.theories)
        if not names or max(names.values()) > 1:
            raise InputError("Give at least one theory, each with a name of its own.")
        self._bits = np.array([theory.bits for theory in self.theories], np.float64)
        if not (np.isfinite(self._bits) & (self._bits >= 0)).all():
            raise InputError("A theory's length must be a finite number of bits, 0 or more.")
        self._prior_bits = weigh(self._bits)[1]
        self.history: list[Any] = []

    def update(self, outcomes: Iterable[Any]) -> Self:
        """Observe `outcomes` in order. One that every theory rules out is refused."""
        for outcome in outcomes:
            with np.errstate(divide="ignore"):
                bits = self._bits - np.log2(self._chances(outcome))
            if np.isinf(bits).all():
                raise InputError(
                    f"Every theory rules out {quoted(outcome)}, outcome {len(self.history) + 1}. "
                    "Add a theory that allows anything."
                )
            self._bits = bits
            self.history.append(outcome)
        return self

    @property
    def lengths(self) -> dict[str, float]:
        """For each theory, its bits plus those of the data; infinite once it is refuted."""
        return self._by_name(self._bits)

    @property
    def posteriors(self) -> dict[str, float]:
        return self._by_name(weigh(self._bits)[0])

    @property
    def best(self) -> Theory:
        return self.theories[int(self._bits.argmin())]

    @property
    def code_length(self) -> float:
        """The bits that the mixture has spent on the outcomes so far."""
        return weigh(self._bits)[1] - self._prior_bits

    def probability(self, outcome: Any) -> float:
        """Return the mixture's chance, or density, of `outcome` coming next."""
        return float(weigh(self._bits)[0] @ self._chances(outcome))

    def predict(self) -> dict[Any, float]:
        """Return the mixture's chance of each next outcome, the likeliest first."""
        mixture: dict[Any, float] = {}
        for share, forecast in zip(weigh(self._bits)[0].tolist(), self._forecasts(), strict=True):
            if not isinstance(forecast, Mapping):
                raise InputError("A density has no list of outcomes. Use probability(outcome).")
            for outcome, chance in forecast.items():
                mixture[outcome] = mixture.get(outcome, 0.0) + share * chance
        return dict(sorted(mixture.items(), key=lambda pair: -pair[1]))

    def _forecasts(self) -> Iterable[Forecast]:
        for (name, _, predict), bits in zip(self.theories, self._bits, strict=True):
            if math.isinf(bits):
                yield {}
                continue
            forecast = predict(self.history) if callable(predict) else predict
            if isinstance(forecast, Mapping) and sum(forecast.values()) > 1 + 1e-6:
                raise InputError(f"The chances of theory {quoted(name)} add up to more than 1.")
            yield forecast

    def _chances(self, outcome: Any) -> NDArray[np.float64]:
        chances = np.array(
            [
                f.get(outcome, 0) if isinstance(f, Mapping) else f(outcome)
                for f in self._forecasts()
            ],
            np.float64,
        )
        for place in np.flatnonzero(~(np.isfinite(chances) & (chances >= 0))):
            name = quoted(self.theories[place].name)
            raise InputError(f"Theory {name} gives the chance {chances[place]}, which is none.")
        return chances

    def _by_name(self, values: NDArray[np.float64]) -> dict[str, float]:
        return dict(zip((theory.name for theory in self.theories), values.tolist(), strict=True))
