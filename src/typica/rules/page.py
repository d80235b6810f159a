"""Rules and how far to trust them, for the terminal and the report alike."""

from typing import TYPE_CHECKING

from typica.base.wording import counted, number, percent, shortened
from typica.report.blocks import Bars, Block, Listing, Page, Section, Text, Verdict
from typica.rules.conditions import word
from typica.rules.model import RuleSet

if TYPE_CHECKING:
    from typica.rules.tables import TableRules

_MOST_CONFUSION = 12
Cell = str | tuple[str, float]


def rules_page(model: "TableRules", full: bool) -> Page:
    rules = model.rule_set
    relevant = [(shortened(name), v, f"{v:.2g}") for name, v in rules.relevance.items() if v > 1e-4]
    sections = [
        Section("", [_verdict(model)]),
        Section("Rules", _amounts(rules, full) if rules.classes is None else _classes(rules, full)),
        Section("Relevance of the columns", [Bars(relevant[: 20 if full else 8])] * bool(relevant)),
        Section("Held-out rows, class by class", _confusion(model) if full else []),
        Section("Notes", [Text(note) for note in model.notes[:20]]),
    ]
    title = f"Rules for {shortened(model.target.name)}"
    subtitle = f"Learned from {model.source}" if model.source else ""
    return Page(title, [section for section in sections if section.blocks], subtitle)


def _verdict(model: "TableRules") -> Verdict:
    rules, held, name = model.rule_set, model.validation, shortened(model.target.name)
    size = f"{counted(len(rules.rules), 'rule')} with {counted(rules.size, 'condition')} for {name}"
    counts = (len(rules.rules), "rule"), (rules.size, "condition")
    figures = [(f"{count:,}", noun + "s" * (count != 1)) for count, noun in counts]
    if not rules.rules:
        size = f"No rule for {name} does better than chance"
    if held is None:
        return Verdict(f"{size}.", figures=figures, remarks=["Not cross-validated."])
    method = f"{held.folds}-fold cross-validation on {counted(held.rows, 'row')}"
    if held.confusion is None:
        score, measure = f"{held.score:.3f}", "R²"
        remarks = [f"By {method}, a prediction is off by {held.typical_error:.3g} on average."]
        useless = held.score <= 0.01
    else:
        score, measure = f"{held.score:.1%}", "accuracy"
        totals = held.confusion.sum(axis=1)
        guessing, seen = totals.max() / held.rows, totals > 0
        even = (held.confusion.diagonal()[seen] / totals[seen]).mean()
        remarks = [
            f"By {method}. Always answering the commonest class gives {guessing:.1%}. "
            f"The mean over the classes is {even:.1%}."
        ]
        # Rules for a rare class may lose to guessing in accuracy, and still find the class.
        # Both margins are two standard errors.
        doubt = (1 / totals[seen]).sum() ** 0.5 / seen.sum()
        useless = held.score <= guessing + held.rows**-0.5 and even <= 1 / seen.sum() + doubt
        if not rules.rules and guessing > 0.7:
            remarks.append("To describe a rare class even so, add --balanced.")
    if useless and rules.rules:
        remarks.append("That is no better than guessing: take these rules for chance.")
    headline = f"{size}: cross-validated {measure} {score}."
    return Verdict(headline, "neutral", [(score, measure), *figures], remarks)


def _classes(rules: RuleSet, full: bool) -> list[Block]:
    rows: list[list[Cell]] = []
    for place, (rule, line) in enumerate(
        zip([*rules.rules, rules.default], rules.to_text().split("\n"), strict=True), 1
    ):
        cells = [(f"{rule.rows:,}", rule.rows), _share(rule.precision or 0)]
        if full:
            cells += [_share(rule.covering), _share(rule.error), _relevance(rule.relevance)]
            cells[2:] = cells[2:] if rule.conditions else [("", 0)] * 3
        rows.append([(str(place) if rule.conditions else "", place), line, *cells])
    columns = ["no.", "rule", "rows", "right", *["covering", "error", "relevance"] * full]
    explained = (
        "The first rule that fires decides. “Rows” are those that it decides, and “right” is its "
        "share of them. Taken alone, it fires for “covering” of its class and “error” of the others."
    )
    return [*[Text(explained, quiet=True)] * full, Listing(columns, rows)]


def _amounts(rules: RuleSet, full: bool) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            (str(place or ""), place),
            str(rule),
            (f"{rule.rows:,}", rule.rows),
            *[(number(rule.error), rule.error)] * full,
            *[_relevance(rule.relevance) if place else ("", 0)] * full,
        ]
        for place, rule in enumerate([rules.default, *rules.rules])
    ]
    explained = (
        "Every rule that fires adds its amount. “Error” is the root mean square error on its rows, "
        "and “relevance” the share of the target's variance that it moves."
    )
    listing = Listing(["no.", "rule", "rows", *["error", "relevance"] * full], rows)
    return [*[Text(explained, quiet=True)] * full, listing]


def _confusion(model: "TableRules") -> list[Block]:
    held, classes = model.validation, model.rule_set.classes
    if held is None or held.confusion is None or classes is None:
        return []
    names = [shortened(name if isinstance(name, str) else word(name), 30) for name in classes]
    few = len(names) <= _MOST_CONFUSION
    rows: list[list[Cell]] = [
        [
            name,
            (f"{sum(counts):,}", sum(counts)),
            _share(counts[place] / max(sum(counts), 1)),
            *[(f"{count:,}", count) for count in counts] * few,
        ]
        for place, (name, counts) in enumerate(zip(names, held.confusion.tolist(), strict=True))
    ]
    return [Listing(["true class", "rows", "right", *[f"called {n}" for n in names] * few], rows)]


def _share(share: float) -> tuple[str, float]:
    return percent(share), share


def _relevance(value: float) -> tuple[str, float]:
    return f"{value:.2f}", value
