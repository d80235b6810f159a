"""Choosing a short list of rules for classes, in which the first rule that fires decides."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from typica.base.progress import report_progress
from typica.rules.binning import Coded, Floats, Integers, Mask
from typica.rules.candidates import candidates
from typica.rules.scoring import best_places, length, refine

_CHANCE, _NOISE = 0.15, 15.0  # See `Price`.
_CAUTION = 8.0  # What a wrong firing weighs at first, so that exact rules go in before rough ones.
_SEEDS, _LATER_SEEDS = 10, 4
_CLEARLY = 0.93  # Rules for the rarer classes read best, so another default must be clearly better.
_REFINED = 3
_MOST_ROUNDS = 12


class Entry(NamedTuple):
    implicant: Integers
    label: int
    covered: Mask


class Price(NamedTuple):
    """How many rows a condition must put right.

    That is at least one, and more where chance alone gains more: as the errors that are left grow
    in number, and as the share of rows that no rule could explain, `noise`, grows. Errors that are
    spread over many `rivals` offer less to the rules of any one class.
    """

    penalty: float
    total: float
    rivals: float
    noise: float = 0.0

    def at(self, errors: float) -> float:
        rows = max(1 + _NOISE * self.noise / self.rivals, _CHANCE * math.sqrt(errors / self.rivals))
        return self.penalty * min(rows, self.total / 30)  # In a truth table every row counts.


def rule_list(
    coded: Coded, labels: Integers, weights: Floats, penalty: float, most: int
) -> "RuleList":
    """Search from two default classes, and go on with the better list."""
    totals = np.bincount(labels, weights)
    # Between classes that were weighted to be equal, the one with more rows is the commoner.
    order = np.lexsort((-np.bincount(labels), -totals.round(6)))
    present = [label for label in order.tolist() if totals[label]]
    total = float(totals.sum())
    price = Price(penalty, total, max(total**2 / float(totals @ totals) - 1, 1.0))
    pools = {
        label: candidates(coded, np.where(labels == label, weights, -weights), _SEEDS)
        for label in present
    }

    def search(default: int) -> RuleList:
        rules = RuleList(coded, labels, weights, default, price, most)
        others = [label for label in present if label != default]
        rules.improve({label: pools[label] for label in others}, _CAUTION)
        rules.learn_from_mistakes(others, _CAUTION)
        rules.improve(pools, 1.0)
        return rules

    lists = [search(present[0])]
    lengths = dict.fromkeys(present[1:], 0.0)
    for entry in lists[0].entries:
        if entry.label in lengths:
            lengths[entry.label] += length(entry.implicant, coded.starts, coded.ordered)
    if lengths:  # The class that took the most conditions gains most from being the default.
        lists.append(search(max(lengths, key=lengths.__getitem__)))
    errors = min(rules.errors for rules in lists)
    price = price._replace(noise=errors / price.total)
    for rules in lists:
        rules.price = price
        rules.improve(pools, 1.0)
    costs = [rules.errors / price.at(errors) + rules.length() for rules in lists]
    best = lists[-1] if costs[-1] < _CLEARLY * costs[0] else lists[0]
    best.learn_from_mistakes(present, 1.0)
    return best


def stakes(
    outcomes: Sequence[int], covers: list[Mask], default: int, labels: Integers, costs: Floats
) -> Iterator[Floats]:
    """Yield, for each rule in turn, what each row gains if the rule covers it.

    `costs` has two rows: the cost of a wrong firing, and of a wrong default. The caller may change
    a rule's entry in `covers` before it asks for the next.
    """
    losses = [costs[1] * (labels != default)]
    for outcome, covered in zip(outcomes[:0:-1], covers[:0:-1], strict=True):
        losses.append(np.where(covered, costs[0] * (labels != outcome), losses[-1]))
    reached = np.ones(len(labels), bool)
    for place, outcome in enumerate(outcomes):
        yield (losses.pop() - costs[0] * (labels != outcome)) * reached
        reached &= ~covers[place]


class RuleList:
    def __init__(
        self, coded: Coded, labels: Integers, weights: Floats, default: int, price: Price, most: int
    ) -> None:
        self.coded, self.labels, self.weights = coded, labels, weights
        self.default, self.price, self.most = default, price, most
        self.entries: list[Entry] = []
        self._decide()

    def length(self) -> float:
        return sum(length(entry.implicant, *self.coded[2:]) for entry in self.entries)

    def losses(self, caution: float) -> Floats:
        fired = self.deciders < len(self.entries)
        return self.wrong if caution == 1 else np.where(fired, caution * self.wrong, self.wrong)

    def improve(self, pools: dict[int, Integers], caution: float) -> None:
        harms = {label: caution * self.weights * (self.labels != label) for label in pools}
        self._polish(caution)
        for _ in range(_MOST_ROUNDS):
            count = len(self.entries)
            while len(self.entries) < self.most and self._add(pools, harms, caution):
                pass
            if len(self.entries) == count or not self._polish(caution):
                break

    def learn_from_mistakes(self, outcomes: list[int], caution: float) -> None:
        """Grow new candidates around the rows that are still wrong, for as long as that pays."""
        for turn in range(1, _MOST_ROUNDS + 1):
            report_progress("Rules found", len(self.entries))
            losses, size, price = self.losses(caution), self.length(), self.price.at(self.errors)
            pools = {}
            for label in outcomes:
                gain = losses - caution * self.weights * (self.labels != label)
                if gain @ (gain > 0) > price:
                    pools[label] = candidates(self.coded, gain, _LATER_SEEDS, turn)
            self.improve(pools, caution)
            if (losses - self.losses(caution)).sum() < price * (self.length() - size + 0.5):
                break

    def _decide(self) -> None:
        self.deciders = np.full(len(self.labels), len(self.entries))
        for place in reversed(range(len(self.entries))):
            np.putmask(self.deciders, self.entries[place].covered, place)
        outcomes = np.array([*(entry.label for entry in self.entries), self.default])
        self.wrong = self.weights * (outcomes[self.deciders] != self.labels)
        self.errors = float(self.wrong.sum())

    def _add(self, pools: dict[int, Integers], harms: dict[int, Floats], caution: float) -> bool:
        """Refine the most promising candidates, and put the best in its place if it pays."""
        losses, price, count = self.losses(caution), self.price.at(self.errors), len(self.entries)
        promising = []
        for label, pool in pools.items():
            if len(pool):
                gain = losses - harms[label]
                nets, places = best_places(*self.coded[1:], pool, gain, self.deciders, count, price)
                order = np.argsort(-nets.round(6), kind="stable")[:_REFINED]
                promising += [(nets[i], label, places[i], pool[i], gain) for i in order.tolist()]
        promising.sort(key=lambda candidate: -round(candidate[0], 6))
        best, chosen = 1e-6 * price, None
        for _, label, place, candidate, gain in promising[: _REFINED + len(pools) // 2]:
            implicant = candidate.copy()
            net = refine(*self.coded, implicant, gain * (self.deciders >= place), price)
            if net > best + 1e-9 * price:
                best, chosen = net, (place, implicant, label)
        if chosen is None:
            return False
        place, implicant, label = chosen
        if implicant.any():
            self.entries.insert(place, Entry(implicant, label, self.coded.covers(implicant)))
        elif caution == 1:
            self.entries, self.default = self.entries[:place], label
        else:
            return False
        self._decide()
        return True

    def _polish(self, caution: float) -> bool:
        """Refine each rule where it stands, drop those that do not pay, and say if any changed."""
        price, kept, changed = self.price.at(self.errors), [], False
        outcomes, covers = [e.label for e in self.entries], [e.covered for e in self.entries]
        costs = np.array([caution * self.weights, self.weights])
        for place, gain in enumerate(stakes(outcomes, covers, self.default, self.labels, costs)):
            entry = self.entries[place]
            implicant = entry.implicant.copy()
            if refine(*self.coded, implicant, gain, price) <= 1e-6 * price:
                covers[place], changed = np.zeros(len(gain), bool), True
                continue
            if not implicant.any():
                self.default, changed = entry.label, True
                break
            if implicant.tobytes() != entry.implicant.tobytes():
                covers[place], changed = self.coded.covers(implicant), True
            kept.append(Entry(implicant, entry.label, covers[place]))
        if changed:
            self.entries = kept
            self._decide()
        return changed
