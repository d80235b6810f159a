"""A computable version of Solomonoff's predictor."""

import json
from collections import defaultdict
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

from typica.base.errors import InputError
from typica.base.wording import percent, shortened
from typica.induction.hypotheses import weigh
from typica.induction.programs.chance import Chance
from typica.induction.programs.language import Language, Node
from typica.induction.programs.operators import MOST_BITS
from typica.induction.programs.search import Search
from typica.induction.programs.terms import MOST_TERMS, parse_terms
from typica.induction.programs.text import describe, digits

_MOST_STEPS = 20_000_000
_MOST_PROGRAMS = 64


@dataclass(frozen=True)
class Program:
    """A program that prints the terms."""

    text: str
    bits: int
    posterior: float
    next_term: int
    tree: Node = field(repr=False)

    def __str__(self) -> str:
        return self.text


class ProgramMixture:
    """Predict a sequence from all the programs found to print it, each weighted by 2^-length.

    Parameters
    ----------
    language : Language, optional
        The prior.
    max_steps : int, default=250_000
        How many formulas may be enumerated.
    max_seconds : float, default=1.0
        The search stops within about this time, with what it has.

    Attributes
    ----------
    programs_ : list of Program
        Shortest first.
    random_posterior_, random_bits_ : float
        Of the theory that the terms are just random.
    code_length_ : float
        The bits that the whole mixture spends on the terms.

    Examples
    --------
    >>> mixture = ProgramMixture().fit([1, 1, 2, 5, 14, 42, 132, 429, 1430])
    >>> mixture.predict(3)
    [4862, 16796, 58786]
    """

    def __init__(
        self,
        language: Language | None = None,
        *,
        max_steps: int = 250_000,
        max_seconds: float = 1.0,
    ) -> None:
        self.language, self.max_steps, self.max_seconds = language, max_steps, max_seconds

    def fit(self, terms: Any) -> Self:
        """Search for programs. `terms` are integers, or text such as "1, 4, 9" or "0110"."""
        if not (0 <= self.max_steps <= _MOST_STEPS and self.max_seconds > 0):
            raise InputError(
                f"The search needs more than 0 seconds and 0 to {_MOST_STEPS:,} steps, not "
                f"{self.max_seconds} and {self.max_steps:,}."
            )
        self.terms_, self._only_bits = parse_terms(terms)
        self._language = language = self.language or _standard()
        found = Search(language, self.terms_, self.max_steps, self.max_seconds).found
        fitting: dict[str, tuple[float, int, Node]] = {}
        for tree in sorted(found, key=lambda tree: found[tree][0])[:_MOST_PROGRAMS]:
            bits, term = found[tree]
            if term in (0, 1) or not self._only_bits:
                fitting.setdefault(describe(tree), (bits, term, tree))
        self._chance = Chance(self.terms_, self._only_bits)
        self.random_bits_ = len(language.words["random"]) + self._chance.bits
        shares, self.code_length_ = weigh([self.random_bits_, *(f[0] for f in fitting.values())])
        self.random_posterior_ = float(shares[0])
        self.programs_ = [
            Program(text, int(bits), float(share), term, tree)
            for (text, (bits, term, tree)), share in zip(fitting.items(), shares[1:], strict=True)
        ]
        return self

    def probability(self, term: int) -> float:
        """Return the chance that `term` comes next."""
        self._require_fit()
        backing = sum(program.posterior for program in self.programs_ if program.next_term == term)
        return min(1.0, backing + self.random_posterior_ * self._chance.probability(int(term)))

    def distribution(self) -> dict[int, float]:
        """Return the likely next terms with their chances; the rest is spread over all integers."""
        self._require_fit()
        terms = dict.fromkeys([*(p.next_term for p in self.programs_), *self._chance.likely()])
        chances = {term: self.probability(term) for term in terms}
        return dict(sorted(chances.items(), key=lambda pair: -pair[1]))

    def predict(self, n: int = 1) -> list[int]:
        """Return the likeliest next `n` terms."""
        self._require_fit()
        if not 0 <= n <= MOST_TERMS:
            raise InputError(f"The number of terms must be 0 to {MOST_TERMS:,}, not {n:,}.")
        weights: dict[tuple[int, ...], float] = defaultdict(float)
        left = 1.0
        for program in self.programs_:
            if max(weights.values(), default=0) > left:
                break
            left -= program.posterior
            if len(continuation := self._continuation(program.tree, n)) == n:
                weights[tuple(continuation)] += program.posterior
        if not weights and self.programs_ and self.random_posterior_ < 0.5:
            raise InputError(
                f"No program that fits reaches {n:,} more terms within its steps and integers of "
                f"{MOST_BITS:,} bits. Ask for fewer."
            )
        if max(weights.values(), default=0) <= self.random_posterior_:
            chance, guesses = copy(self._chance), []
            for _ in range(n):
                guesses.append(max(chance.likely(), key=chance.probability))
                chance.add(guesses[-1])
            weights[tuple(guesses)] += self.random_posterior_ * 2 ** (
                self._chance.bits - chance.bits
            )
        return list(max(weights, key=weights.__getitem__))

    def to_json(self, n: int = 5, programs: int = 5) -> str:
        """Return what `explain` says as JSON. Terms are strings, which no reader rounds."""
        self._require_fit()
        shortest = [
            {"text": p.text, "bits": p.bits, "posterior": p.posterior, "next": digits(p.next_term)}
            for p in self.programs_[: max(programs, 0)]
        ]
        return json.dumps(
            {
                "next": list(map(digits, self.predict(n))),
                "distribution": {digits(term): p for term, p in self.distribution().items()},
                "programs": shortest,
                "random": {"bits": self.random_bits_, "posterior": self.random_posterior_},
            }
        )

    def explain(self, n: int = 5, programs: int = 5) -> str:
        """Return the next `n` terms, the chances of the first, and the shortest programs."""
        self._require_fit()
        following = ("" if self._only_bits else " ").join(map(digits, self.predict(n)))
        chances = [
            f"{shortened(digits(term), 30)} ({percent(chance)})"
            for place, (term, chance) in enumerate(self.distribution().items())
            if place == 0 or (place < 5 and chance >= 0.001)
        ]
        rows = [(p.bits + 0.0, p.posterior, digits(p.next_term), p.text) for p in self.programs_]
        random = self.random_bits_, self.random_posterior_, "", "just random"
        rows = sorted([*rows[: max(programs, 0)], random], key=lambda row: row[0])
        width = max(4, *(len(shortened(row[2], 30)) for row in rows))
        doubt = " (a guess: no program found beats chance)" * (self.random_posterior_ > 0.5)
        return "\n".join(
            [
                f"Next: {following}{doubt}",
                f"Chances for the next term: {', '.join(chances)}",
                "",
                f"  bits   weight  {'next':>{width}}  program",
                *(
                    f"{bits:6.0f}  {percent(share) if share >= 1e-4 else '<0.01%':>7}  "
                    f"{shortened(term, 30):>{width}}  {shortened(text, 400)}"
                    for bits, share, term, text in rows
                ),
            ]
        )

    def __repr__(self) -> str:
        return self.explain(1) if hasattr(self, "programs_") else "ProgramMixture()"

    def _continuation(self, tree: Node, count: int) -> list[int]:
        terms = self._language.run(tree, len(self.terms_) + count)[len(self.terms_) :]
        return [] if self._only_bits and not set(terms) <= {0, 1} else terms

    def _require_fit(self) -> None:
        if not hasattr(self, "programs_"):
            raise InputError("Call fit(terms) first.")


@cache
def _standard() -> Language:
    return Language()
