"""The language: its words, their code, and what a program means."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, cycle, islice
from typing import NamedTuple

from typica.base.errors import InputError, did_you_mean
from typica.base.wording import quoted
from typica.induction.programs import codes
from typica.induction.programs.operators import MOST_BITS, OPERATORS, Operator, column, row
from typica.induction.programs.transforms import TRANSFORMS

UNDEFINED = (ArithmeticError, ValueError, StopIteration)
"""What a formula raises where it has no value."""

_FUEL, _FUEL_A_TERM = 20_000, 200
_MOST_DEPTH = 200


class Node(NamedTuple):
    """A word of the language, with its integers and its parts."""

    name: str
    numbers: tuple[int, ...] = ()
    parts: tuple["Node", ...] = ()


class Token(NamedTuple):
    weight: float
    numbers: str = ""
    """A letter for each integer: b a bit, n from 0, p from 1, i any; * and B are lists of i and b."""
    arity: int = 0


N = Node("n")

_TERMS = {
    "n": Token(22),
    "constant": Token(22, "i"),
    "earlier": Token(8, "p"),
    "linear": Token(3, "*"),
    "polynomial": Token(3, "*"),
    "cycle": Token(1, "*"),
    "above": Token(0.6, "nn"),
    "recall": Token(0.8, arity=1),
}
_PROGRAMS = {"formula": Token(48, "b*", 1), "random": Token(16), "pattern": Token(10, "B")}
_REQUIRED = ("formula", "random")
_TRANSFORMS = {transform.name: transform for transform in TRANSFORMS}


def constant(value: int) -> Node:
    return Node("constant", (value,))


def earlier(lag: int) -> Node:
    return Node("earlier", (lag,))


def apply(name: str, *parts: Node | int) -> Node:
    return Node(name, (), tuple(p if isinstance(p, Node) else constant(p) for p in parts))


class Language:
    """The words that programs may use, and so the prior: a program of k bits has the weight 2^-k.

    Parameters
    ----------
    weights : dict, optional
        Changes to the words' weights, from which Huffman's method makes their code; 0 removes one.
    operators : sequence of Operator
        Functions to add.
    only : sequence of str, optional
        Keep just these words, besides `operators`, "formula" and "random".

    Examples
    --------
    >>> sorted(Language(only=["n", "constant", "+"]).weights)
    ['+', 'constant', 'formula', 'n', 'random']
    """

    def __init__(
        self,
        weights: Mapping[str, float] | None = None,
        operators: Sequence[Operator] = (),
        only: Iterable[str] | None = None,
    ) -> None:
        known = {*_TERMS, *_PROGRAMS, *_TRANSFORMS}
        for name, arity in ((operator.name, operator.arity) for operator in operators):
            if name in known or arity not in (1, 2):
                raise InputError(
                    f"Operator {quoted(name)} needs a new name and an arity of 1 or 2."
                )
        every = {operator.name: operator for operator in (*OPERATORS, *operators)}
        terms = _TERMS | {name: Token(op.weight, "", op.arity) for name, op in every.items()}
        programs = _PROGRAMS | {t.name: Token(t.weight, t.numbers, t.arity) for t in TRANSFORMS}
        self._tokens = terms | programs
        kept = set(self._tokens if only is None else only) | {op.name for op in operators}
        for name in (kept | set(weights or ())) - set(self._tokens):
            raise InputError(f"There is no word {quoted(name)}.{did_you_mean(name, self._tokens)}")
        chosen = {n: t.weight for n, t in self._tokens.items() if n in kept or n in _REQUIRED}
        chosen |= weights or {}
        self.weights = {name: weight for name, weight in chosen.items() if weight > 0}
        if not set(_REQUIRED) <= set(self.weights) or not all(map(math.isfinite, chosen.values())):
            raise InputError("Weights must be finite, and above 0 for 'formula' and 'random'.")
        self.operators = {name: op for name, op in every.items() if name in self.weights}
        self.transforms = [t for t in TRANSFORMS if t.name in self.weights]
        self._codes = [
            codes.huffman({name: w for name, w in self.weights.items() if name in sort})
            for sort in (programs, terms)
        ]
        self.words = self._codes[0] | self._codes[1]

    def encode(self, node: Node) -> str:
        """Return the bits of a program; `KeyError` if it uses a word that the language lacks."""
        bits, numbers = [self.words[node.name]], iter(node.numbers)
        for letter in self._tokens[node.name].numbers:
            if letter in "*B":
                rest = [codes.signed(value) if letter == "*" else str(value) for value in numbers]
                bits += [codes.natural(len(rest)), *rest]
            elif letter in "np":
                bits.append(codes.natural(next(numbers) - (letter == "p")))
            else:
                bits.append(str(next(numbers)) if letter == "b" else codes.signed(next(numbers)))
        return "".join([*bits, *map(self.encode, node.parts)])

    def decode(self, bits: Iterable[str], term: bool = False) -> Node:
        """Read one program from the start of `bits`, and no bit more."""
        return self._read(iter(bits), term, _MOST_DEPTH)

    def _read(self, bits: Iterator[str], term: bool, room: int) -> Node:
        if not room:
            raise InputError(f"The program is nested past the limit of {_MOST_DEPTH} levels.")
        names, word = {code: name for name, code in self._codes[term].items()}, ""
        while word not in names:
            word += str(codes.read_bit(bits))
        token, numbers = self._tokens[names[word]], []
        for letter in token.numbers:
            read = codes.read_bit if letter in "bB" else codes.read_signed
            if letter in "*B":
                numbers += [read(bits) for _ in range(codes.read_natural(bits))]
            elif letter in "np":
                numbers.append(codes.read_natural(bits) + (letter == "p"))
            else:
                numbers.append(read(bits))
        inner = term or names[word] == "formula"
        parts = [self._read(bits, inner, room - 1) for _ in range(token.arity)]
        return Node(names[word], tuple(numbers), tuple(parts))

    def price(self, node: Node) -> float:
        """Return the length of a program in bits; infinite if the language cannot say it."""
        try:
            return len(self.encode(node))
        except KeyError:
            return math.inf

    def value(self, term: Node, terms: Sequence[int], place: int, first: int) -> int:
        """Return a formula's value at `place`, where n is `first + place`, from the terms before."""
        name, numbers, parts = term
        n = first + place

        def before(lag: int) -> int:
            if not 0 < lag <= place:
                raise ArithmeticError
            return terms[place - lag]

        if parts:
            values = [self.value(part, terms, place, first) for part in parts]
            return (
                before(n - values[0]) if name == "recall" else self.operators[name].exact(*values)
            )
        match name:
            case "n":
                return n
            case "constant":
                return numbers[0]
            case "earlier":
                return before(numbers[0])
            case "linear":
                return sum(factor * before(lag) for lag, factor in enumerate(numbers, 1))
            case "polynomial":
                return sum(factor * n**power for power, factor in enumerate(numbers))
            case "cycle":
                return numbers[n % len(numbers)]
        up, left = row(n) - numbers[0], column(n) - numbers[1]
        return before(n - up * (up + 1) // 2 - left) if 0 <= left <= up else 0

    def run(self, program: Node, length: int) -> list[int]:
        """Return the first `length` terms, or fewer if the program fails or runs out of steps."""
        fuel, terms = [_FUEL + _FUEL_A_TERM * length], []
        try:
            for term in islice(self._stream(program, fuel), length):
                terms.append(term)
        except (*UNDEFINED, RuntimeError):
            pass
        return terms

    def _stream(self, program: Node, fuel: list[int]) -> Iterator[int]:
        transform = _TRANSFORMS.get(program.name)
        if transform:
            inners = [self._stream(part, fuel) for part in program.parts]
            source = transform.forward(*inners, *program.numbers)
        else:
            source = cycle(program.numbers) if program.name == "pattern" else self._formula(program)
        for done, term in enumerate(source):
            fuel[0] -= 1 + (done // 16 if transform and transform.quadratic else 0)
            if fuel[0] < 0 or term.bit_length() > MOST_BITS:
                raise ArithmeticError
            yield term

    def _formula(self, program: Node) -> Iterator[int]:
        first, *terms = program.numbers
        yield from tuple(terms)
        for place in count(len(terms)):
            terms.append(int(self.value(program.parts[0], terms, place, first)))
            yield terms[-1]

    def fitted(self, term: Node, terms: Sequence[int], first: int = 0) -> Node | None:
        """Return the program that lists as few of `terms` as it must and then follows `term`.

        A rule that follows a list must earn its bits, or it is only the list's last entry.
        """
        if (bits := self.price(term)) == math.inf:
            return None
        start = len(terms)
        try:
            while start and self.value(term, terms, start - 1, first) == terms[start - 1]:
                start -= 1
        except UNDEFINED:
            pass
        earned = sum(map(codes.signed_length, terms[start:]))
        if start and (len(terms) - start < 2 or (start > 2 and earned < bits + 2)):
            return None
        return Node("formula", (first, *terms[:start]), (term,))
