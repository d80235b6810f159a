"""The search for programs that print given terms, under a budget of steps and of time."""

import time
from weakref import WeakKeyDictionary

import numpy as np

from typica.induction.programs import solvers
from typica.induction.programs.bank import LARGEST, WINDOW, Bank, Floats
from typica.induction.programs.language import Language, N, Node, earlier
from typica.induction.programs.solvers import ONE, Proposals, Terms

_SOLVED = 160  # Solvers see this many terms; what they propose must then print them all.
_SHORT_ENOUGH = 32  # Bits; programs with nested transforms are seldom shorter.
_LEAST_INNER = 4
_KEPT_INNER = 3

_closed_forms: WeakKeyDictionary[Language, tuple[int, list[Bank]]] = WeakKeyDictionary()


class Search:
    """Finds programs, the cheap ways first.

    Attributes
    ----------
    found : dict
        Each program that prints the terms, with its length in bits and its next term.
    """

    def __init__(self, language: Language, terms: Terms, steps: int, seconds: float) -> None:
        self.language, self.terms, self.steps = language, terms, steps
        self.started, self.seconds = time.perf_counter(), seconds
        self.found: dict[Node, tuple[float, int]] = {}
        self._shortest = np.inf
        self._banks: list[Bank] = []
        self._solved: dict[tuple[tuple[int, ...], int], list[Node]] = {}
        self._refuted: set[Node] = set()
        for program in self._proposals(terms[:_SOLVED]):
            if program:
                self._consider(program)
            if self._late():
                break

    def _deadline(self, share: float = 0.85) -> float:
        return self.started + share * self.seconds  # The rest is for weighing what was found.

    def _late(self) -> bool:
        return time.perf_counter() > self._deadline()

    def _consider(self, program: Node) -> None:
        if program in self.found or program in self._refuted:
            return
        bits = self.language.price(program)
        if bits < self._shortest + 40 and self._starts_right(program):
            printed = self.language.run(program, len(self.terms) + 1)
            if printed[:-1] == self.terms:
                self.found[program] = bits, printed[-1]
                self._shortest = min(self._shortest, bits)
                return
        self._refuted.add(program)

    def _starts_right(self, program: Node) -> bool:
        """Spare a wrong program the run over a long sequence, which no deadline can stop."""
        head = self.terms[: 2 * _SOLVED]
        return len(head) == len(self.terms) or self.language.run(program, len(head)) == head

    def _proposals(self, terms: Terms) -> Proposals:
        language = self.language
        yield from solvers.quick(language, terms)
        for solver in (solvers.modular, solvers.rounded, solvers.strided, solvers.recurrences):
            yield from solver(language, terms)
        self._banks = self._closed_forms()
        yield from self._looked_up(terms, thorough=True, most=64)
        for first, bank in enumerate(self._banks[1:]):  # A first term that breaks the rule.
            yield from self._matches(bank, terms, 1, first, thorough=True)
        yield from self._transformed(terms, depth=1)
        if self._shortest > _SHORT_ENOUGH or len(terms) < 12:
            yield from self._recursions(terms)
        if self._shortest > _SHORT_ENOUGH:
            yield from self._transformed(terms, depth=2)

    def _closed_forms(self) -> list[Bank]:
        """Formulas in n do not depend on the data, so one enumeration serves every search."""
        steps, banks = _closed_forms.get(self.language, (None, []))
        if steps != self.steps or not all(bank.finished for bank in banks):
            banks = [
                Bank(
                    self.language,
                    {N: first + np.arange(float(WINDOW))},
                    int(share * self.steps),
                    self._deadline(due),
                )
                for first, share, due in [(0, 0.35, 0.3), (1, 0.45, 0.55)]
            ]
            _closed_forms[self.language] = self.steps, banks
        return banks

    def _looked_up(self, terms: Terms, thorough: bool, most: int = 4) -> Proposals:
        for first, bank in enumerate(self._banks):
            yield from self._matches(bank, terms, 0, first, thorough, most)

    def _matches(
        self, bank: Bank, terms: Terms, skip: int, first: int, thorough: bool, most: int = 4
    ) -> Proposals:
        target = _window(terms[skip:])
        if not len(target):
            return
        for term in bank.equal(target, most):
            yield self.language.fitted(term, terms, first)
        if len(target) >= 7:
            for term in bank.alike(target):
                yield solvers.combination(self.language, terms, [term, ONE, N], first=first)
        if thorough and len(target) >= 5:
            for term in bank.pairs(target):
                yield self.language.fitted(term, terms, first)

    def _recursions(self, terms: Terms) -> Proposals:
        """Formulas in the terms before; these are enumerated on the data."""
        values = _window(terms)
        for order, first, share in [(1, 1, 0.1), (2, 0, 0.1)]:
            if len(values) > order + 1:
                leaves = {N: first + np.arange(float(order), len(values))}
                leaves |= {earlier(lag): values[order - lag : -lag] for lag in range(1, order + 1)}
                bank = Bank(self.language, leaves, int(share * self.steps), self._deadline())
                yield from self._matches(bank, terms[: len(values)], order, first, thorough=True)

    def _transformed(self, terms: Terms, depth: int, top: bool = True) -> Proposals:
        for transform in self.language.transforms:
            for numbers, inners in transform.inverse(terms):
                if self._late() or min(map(len, inners)) < _LEAST_INNER:
                    continue
                options = [self._best(inner, depth - 1, thorough=top) for inner in inners]
                for parts in zip(*options, strict=False):
                    yield Node(transform.name, numbers, parts)

    def _best(self, terms: Terms, depth: int, thorough: bool) -> list[Node]:
        """Return the few shortest programs for a sequence that lies under a transform."""
        key = tuple(terms), depth
        if key not in self._solved:
            programs = dict.fromkeys(filter(None, self._inner(terms, depth, thorough)))
            self._solved[key] = sorted(programs, key=self.language.price)[:_KEPT_INNER]
        return self._solved[key]

    def _inner(self, terms: Terms, depth: int, thorough: bool) -> Proposals:
        if depth:
            yield from self._best(terms, 0, thorough)
            yield from self._transformed(terms[:48], depth, top=False)
        else:
            yield from solvers.quick(self.language, terms[:_SOLVED])
            yield from self._looked_up(terms[:_SOLVED], thorough)


def _window(terms: Terms) -> Floats:
    """Return the first terms, as far as floats hold them."""
    head = terms[:WINDOW]
    end = next((place for place, term in enumerate(head) if abs(term) >= LARGEST), len(head))
    return np.array(head[:end], np.float64)
