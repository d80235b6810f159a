"""From a typed table to a `RuleSet`: search, round, then measure the rules as they are printed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.rules import amounts, classes
from typica.rules.binning import Floats, Integers, Mask, Target
from typica.rules.conditions import Level
from typica.rules.frames import Column
from typica.rules.model import Rule, RuleSet
from typica.rules.training import Draft, Training

_MOST_CLASS_RULES, _MOST_NUMBER_RULES = 200, 20
_SLACK = 0.5  # Rounding a threshold may cost this share of a condition's price.


@dataclass(frozen=True)
class Settings:
    penalty: float = 1.0
    max_rules: int | None = None
    seed: int | None = 0

    def __post_init__(self) -> None:
        if not (isinstance(self.penalty, Real) and 0 < self.penalty < math.inf):
            raise InputError(f"The penalty must be a number above 0, not {self.penalty!r}.")
        most = self.max_rules
        if most is not None and not (isinstance(most, Integral) and most > 0):
            raise InputError(f"The most rules must be a whole number above 0, not {most!r}.")


def effective_weights(given: Floats, class_factors: Floats | None = None) -> Floats:
    """Scale weights so that their sum is the number of independent rows that they are worth.

    Whole numbers, of which the least is 1, are counts of repeated rows. Others are only relative.
    """
    counted = given[given > 0].min() == 1 and not (given % 1).any()
    counts, factors = (given, np.ones(len(given))) if counted else (1, given / given.max())
    if class_factors is not None:
        factors = factors * class_factors
    weights = counts * factors
    if not weights.any():
        raise InputError("Every row has a weight of zero. Give some class a weight above zero.")
    return weights * (weights.sum() / (weights @ factors))


def balancing_factors(labels: Integers, weights: Floats) -> Floats:
    return weights.sum() / np.maximum(np.bincount(labels, weights), 1e-300)[labels]


def fit_classes(
    columns: Sequence[Column],
    cells: Sequence[pl.Series],
    labels: Integers,
    names: Sequence[Level],
    weights: Floats,
    settings: Settings,
) -> RuleSet:
    """Learn a list of rules. `labels` are positions in `names`, the classes."""
    cells, labels, weights = _weighing(cells, labels, weights)
    target = Target(labels, np.ones(len(labels)), weights)
    training = Training(columns, cells, target, labels, settings.seed)
    found = classes.rule_list(
        training.coded,
        training.target.slots,
        training.target.weights,
        settings.penalty,
        settings.max_rules or max(_MOST_CLASS_RULES, 3 * len(names)),
    )
    drafts = [Draft(training, entry.implicant) for entry in found.entries]
    outcomes, covers = [entry.label for entry in found.entries], [d.covers() for d in drafts]
    total = weights.sum()
    price = found.price._replace(total=total).at(found.errors * total / found.price.total)
    gains = classes.stakes(outcomes, covers, found.default, labels, np.array([weights, weights]))
    for place, gain in enumerate(gains):
        covers[place] = drafts[place].settle(gain, _SLACK * price)

    totals = np.bincount(labels, weights, len(names))
    rules, reached = [], np.ones(len(labels), bool)
    spared = np.ones((len(names), len(columns)))
    for draft, covered in [*zip(drafts, covers, strict=True), (None, reached.copy())]:
        decided = np.flatnonzero(covered & reached)
        if draft is not None and not len(decided):
            continue
        reached &= ~covered
        counts = np.bincount(labels[decided], weights[decided], len(names))
        shares = (counts + totals / total) / (counts.sum() + 1)
        label = int(np.argmax(shares.round(12)))
        others = weights * (labels != label) / max(total - totals[label], 1e-300)
        covering, error = (weights * (labels == label)) @ covered / totals[label], others @ covered
        needs = {} if draft is None else _needs(draft, others, error)
        for position, need in needs.items():
            spared[label, position] *= 1 - need * covering
        rules.append(
            Rule(
                tuple(draft.conditions[position] for position in needs) if draft else (),
                names[label],
                covering=min(float(covering), 1.0),
                error=min(float(error), 1.0),
                relevance=min(max(float(covering * (1 - error)), 0.0), 1.0),
                rows=len(decided),
                precision=float(counts[label] / counts.sum()) if len(decided) else 1.0,
                probabilities=tuple(shares.tolist()),
            )
        )
    relevance = (1 - spared).sum(axis=0) / max(len({rule.outcome for rule in rules[:-1]}), 1)
    return RuleSet(list(columns), rules[:-1], rules[-1], list(names), _ranked(columns, relevance))


def fit_numbers(
    columns: Sequence[Column],
    cells: Sequence[pl.Series],
    values: Floats,
    weights: Floats,
    settings: Settings,
) -> RuleSet:
    """Learn rules whose amounts add up to the prediction."""
    cells, values, weights = _weighing(cells, values, weights)
    total, reach = weights.sum(), float(np.abs(values).max()) or 1.0
    mean = float(weights @ (values / reach) / total) * reach if np.ptp(values) else float(values[0])
    spread = math.sqrt(weights @ ((values - mean) / reach) ** 2 / total) * reach
    scaled = (values - mean) / (spread or 1)
    target = Target(np.zeros(len(values), np.int64), scaled, weights)
    strata = np.minimum(np.abs(scaled) // 2, 2).astype(np.int64)  # Far values weigh most.
    training = Training(columns, cells, target, strata, settings.seed)
    most = settings.max_rules or _MOST_NUMBER_RULES
    found = amounts.RuleSum(training.coded, *training.target[1:], settings.penalty, most)
    drafts = [Draft(training, implicant) for implicant in found.implicants]
    covers = [draft.covers() for draft in drafts]
    fit = amounts.fit_effects(covers, scaled, weights, found.fit.variance)
    slack = _SLACK * fit.price(total, settings.penalty)
    for place, gain in enumerate(amounts.stakes(fit, covers, weights)):
        covers[place] = drafts[place].settle(gain, slack)
    fit = amounts.fit_effects(covers, scaled, weights, fit.variance)

    # Amounts get no more digits than the error that remains can justify.
    digits = 1 - math.floor(math.log10(spread * math.sqrt(fit.variance))) if spread else 320
    effects = [round(float(effect) * spread, digits) for effect in fit.effects]
    added = sum((effect * cover for effect, cover in zip(effects, covers, strict=True)), 0 * values)
    base = round(mean - float(weights @ added / total), digits)
    squares = weights * ((values - base - added) / (spread or 1)) ** 2

    def rule(draft: Draft | None, effect: float, covered: Mask) -> Rule:
        weight = float(weights @ covered)
        share, conditions = min(weight / total, 1.0), []
        moved = (effect / spread) ** 2 * share * (1 - share) if draft else 0.0
        if draft:
            needs = _needs(draft, weights / total, share)
            conditions = [draft.conditions[position] for position in needs]
            for position, need in needs.items():
                relevance[position] += moved * need / (sum(needs.values()) or 1)
        error = spread * math.sqrt(squares @ covered / weight)
        return Rule(
            tuple(conditions), effect, float(share), error, float(moved), int(covered.sum())
        )

    relevance = np.zeros(len(columns))
    rules = [rule(*each) for each in zip(drafts, effects, covers, strict=True) if each[1]]
    rules.sort(key=lambda rule: -round(rule.relevance, 12))
    default = rule(None, base, np.ones(len(values), bool))
    relevance /= relevance.sum() or 1
    return RuleSet(list(columns), rules, default, None, _ranked(columns, relevance))


def _weighing(
    cells: Sequence[pl.Series], target: np.ndarray, weights: Floats
) -> tuple[Sequence[pl.Series], np.ndarray, Floats]:
    """Leave out the rows that weigh nothing."""
    if weights.all():
        return cells, target, weights
    kept = weights > 0
    return [series.filter(kept) for series in cells], target[kept], weights[kept]


def _needs(draft: Draft, weights: Floats, covered: float) -> dict[int, float]:
    """Return the weight that each condition alone keeps out, the largest first."""
    needs = {at: max(float(weights @ draft.covers(at) - covered), 0.0) for at in draft.conditions}
    return dict(sorted(needs.items(), key=lambda pair: -round(pair[1], 12)))


def _ranked(columns: Sequence[Column], relevance: Floats) -> dict[str, float]:
    return {columns[i].name: float(relevance[i]) for i in np.argsort(-relevance, kind="stable")}
