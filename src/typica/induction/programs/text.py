"""Programs in readable form."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, count

from typica.induction.programs.language import Node
from typica.induction.programs.transforms import TRANSFORMS

_BINDING = {"==": 0, "+": 1, "-": 1, "*": 2, "//": 2, "%": 2, "^": 3}
_ATOM = 4
_WORDS = {transform.name: transform.words for transform in TRANSFORMS}


def digits(value: int) -> str:
    """Write an integer of any size; `str` refuses long ones."""
    return f"{Decimal(value):f}"


def describe(program: Node) -> str:
    names = chain("bcdefgh", (f"s{i}" for i in count(1)))
    return "; ".join(_clauses(program, "a", names))


def _clauses(program: Node, name: str, names: Iterator[str]) -> Iterator[str]:
    if program.name == "pattern":
        yield f"{name} = {''.join(map(str, program.numbers))} again and again"
        return
    if program.name == "formula":
        first, *start = program.numbers
        rule = f"{name}(n) = {_term(program.parts[0], name)[0]}"
        begins = f"{name}({first}) on: {_listed(start)}" if start else f"n = {first}"
        yield f"{rule}, from {begins}"
        return
    inner = [next(names) for _ in program.parts]
    yield f"{name} = " + _WORDS[program.name].format(*inner, k=_listed(program.numbers))
    for part, part_name in zip(program.parts, inner, strict=True):
        yield from _clauses(part, part_name, names)


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(digits, numbers))


def _term(term: Node, own: str) -> tuple[str, int]:
    """Return the text, and how tightly it binds."""
    name, numbers, parts = term

    def bound(place: int, least: int) -> str:
        text, binding = _term(parts[place], own)
        return text if binding >= least else f"({text})"

    match name:
        case "n":
            return "n", _ATOM
        case "constant":
            return digits(numbers[0]), _ATOM if numbers[0] >= 0 else 1
        case "earlier":
            return f"{own}(n-{numbers[0]})", _ATOM
        case "linear":
            return _sum([(factor, f"{own}(n-{lag})") for lag, factor in enumerate(numbers, 1)])
        case "polynomial":
            powers = ["", "n", *(f"n^{power}" for power in range(2, len(numbers)))]
            return _sum(list(zip(numbers, powers, strict=False))[::-1])
        case "cycle":
            return f"[{_listed(numbers)}][n % {len(numbers)}]", _ATOM
        case "above":
            return f"above({_listed(numbers)})", _ATOM
        case "square":
            return f"{bound(0, _ATOM)}^2", 3
        case "sign_of":
            return f"(-1)^{bound(0, _ATOM)}", 3
    if name not in _BINDING:
        inside = ", ".join(bound(place, 0) for place in range(len(parts)))
        return f"{own if name == 'recall' else name}({inside})", _ATOM
    binding, sign = _BINDING[name], name if name in "*^" else f" {name} "
    left, right = bound(0, binding + (name in ("^", "=="))), bound(1, binding + (name != "+"))
    if name == "+" and right.startswith("-"):
        sign, right = " - ", right[1:]
    return left + sign + right, binding


def _sum(parts: list[tuple[int, str]]) -> tuple[str, int]:
    texts = [
        ("- " if factor < 0 else "+ ")
        + (what if abs(factor) == 1 and what else f"{digits(abs(factor))}*{what}".rstrip("*"))
        for factor, what in parts
        if factor
    ]
    text = " ".join(texts) or "+ 0"
    if text[0] == "-":
        return "-" + text[2:], 1
    return text[2:], 1 if len(texts) > 1 else 2
