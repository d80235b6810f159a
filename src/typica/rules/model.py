"""Rules as they are printed, applied and exported. There is no other model behind them."""

import json
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, and_
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.wording import counted, printable
from typica.rules.conditions import Condition, Level, numeral, sql_literal, sql_quoted, word
from typica.rules.frames import Column, as_given, typed


@dataclass(frozen=True, repr=False)
class Rule:
    """One line of a model, with its measures on the rows that it was learned from.

    Attributes
    ----------
    conditions : tuple of Range and Among
        One for each column that the rule asks about; none in the default rule.
    outcome
        The class; or the amount that the rule adds to the predicted number.
    covering : float
        The share of its class that meets the conditions; for numbers, of all rows.
    error : float
        The share of the other classes that meets them; for numbers, the root mean square error
        of the model on the rows that do.
    relevance : float
        ``covering * (1 - error)``; for numbers, the variance of what the rule adds, as a share of
        the target's.
    rows : int
        How many rows the rule decides; for numbers, how many it adds to.
    precision : float or None
        The share of those rows that it gets right.
    probabilities : tuple of float
        The chance of each class where the rule decides.
    """

    conditions: tuple[Condition, ...]
    outcome: Any
    covering: float
    error: float
    relevance: float
    rows: int
    precision: float | None = None
    probabilities: tuple[float, ...] = ()

    @property
    def premise(self) -> str:
        return " and ".join(map(str, self.conditions))

    @property
    def conclusion(self) -> str:
        if self.probabilities:
            bare = isinstance(self.outcome, str) and self.outcome.strip() == self.outcome != ""
            return printable(self.outcome) if bare else word(self.outcome)
        if not self.conditions:
            return f"start at {numeral(self.outcome)}"
        return f"{'add' if self.outcome > 0 else 'subtract'} {numeral(abs(self.outcome))}"

    def __repr__(self) -> str:
        if self.conditions:
            return f"if {self.premise} then {self.conclusion}"
        return f"else {self.conclusion}" if self.probabilities else self.conclusion

    def to_polars(self) -> pl.Expr:
        """Return an expression that is true for the rows that meet the conditions."""
        return reduce(and_, [c.to_polars() for c in self.conditions] or [pl.lit(True)])

    def to_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if value not in (None, ())}
        return {"text": str(self), **fields, "conditions": [c.to_dict() for c in self.conditions]}


@dataclass(repr=False)
class RuleSet:
    """For classes, the first rule that fires decides, or else `default` does.

    For a number, `classes` is None, and every rule that fires adds its amount to that of `default`.
    """

    columns: list[Column]
    rules: list[Rule]
    default: Rule
    classes: list[Level] | None
    relevance: dict[str, float]
    """For each column, from 0 to 1; the most relevant comes first."""

    @property
    def size(self) -> int:
        """The number of conditions in all rules; an interval counts as two."""
        return sum(condition.size for rule in self.rules for condition in rule.conditions)

    @property
    def needed(self) -> list[Column]:
        """The columns that some rule asks about."""
        asked = {condition.column for rule in self.rules for condition in rule.conditions}
        return [column for column in self.columns if column.name in asked]

    def fired(self, table: Any) -> NDArray[np.bool_]:
        """Return, for each row and each rule, whether the row meets its conditions."""
        given = as_given(table)
        frame = pl.DataFrame(typed(given, self.columns, {column.name for column in self.needed}))
        if not self.rules:
            return np.zeros((len(given), 0), bool)
        tests = [rule.to_polars().alias(str(place)) for place, rule in enumerate(self.rules)]
        return frame.select(tests).to_numpy()

    def deciders(self, fired: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Return the place of the first rule that fired for each row; the default's is last."""
        places = np.full(len(fired), len(self.rules))
        for place in reversed(range(len(self.rules))):
            np.putmask(places, fired[:, place], place)
        return places

    def outcomes(self, fired: NDArray[np.bool_]) -> NDArray[Any]:
        if self.classes is not None:
            outcomes = np.array([rule.outcome for rule in [*self.rules, self.default]])
            return outcomes[self.deciders(fired)]
        amounts = (rule.outcome * met for rule, met in zip(self.rules, fired.T, strict=True))
        return sum(amounts, np.full(len(fired), self.default.outcome))

    def predict(self, table: Any) -> NDArray[Any]:
        return self.outcomes(self.fired(table))

    def labels(self, table: Any) -> NDArray[np.intp]:
        """Return the predictions as positions in `classes`."""
        places = {name: place for place, name in enumerate(self.classes or ())}
        outcomes = np.array([places[rule.outcome] for rule in [*self.rules, self.default]])
        return outcomes[self.deciders(self.fired(table))]

    def predict_proba(self, table: Any) -> NDArray[np.float64]:
        """Return the chance of each of `classes`, for each row."""
        shares = np.array([rule.probabilities for rule in [*self.rules, self.default]])
        return shares[self.deciders(self.fired(table))]

    def explain(self, row: Any) -> list[Rule]:
        """Return the rules that fire for one row.

        For classes the first of them decides, and the default stands in where none fires. For a
        number the default comes first, so that the outcomes add up to the prediction.
        """
        if hasattr(row, "iloc") and row.ndim == 1:
            row = row.to_dict() if row.index.dtype.kind == "O" else row.tolist()
        if not isinstance(row, dict) and np.ndim(row) == 1 and not isinstance(row[0], dict):
            row = [list(row)]
        fired = self.fired(row)
        if len(fired) != 1:
            raise InputError(f"explain takes one row, and got {counted(len(fired), 'row')}.")
        rules = [rule for rule, met in zip(self.rules, fired[0], strict=True) if met]
        return [self.default, *rules] if self.classes is None else rules or [self.default]

    def to_text(self) -> str:
        if self.classes is None:
            return "\n".join(map(str, [self.default, *self.rules]))
        if not self.rules:
            return f"always {self.default.conclusion}"
        return "\nelse ".join(map(str, self.rules)) + f"\n{self.default}"

    __repr__ = to_text

    def to_json(self) -> str:
        content = {
            "combine": "sum" if self.classes is None else "first",
            "classes": self.classes,
            "rules": [rule.to_dict() for rule in self.rules],
            "default": self.default.to_dict(),
            "columns": {column.name: column.kind for column in self.columns},
            "relevance": self.relevance,
        }
        return json.dumps(content, indent=2, allow_nan=False)

    def to_polars(self) -> pl.Expr:
        """Return an expression, named `prediction`, for `with_columns`."""
        default = pl.lit(self.default.outcome)
        if not self.rules:
            prediction = pl.repeat(default, pl.len())
        elif self.classes is None:
            amounts = [pl.when(r.to_polars()).then(r.outcome).otherwise(0.0) for r in self.rules]
            prediction = reduce(add, amounts, default)
        else:
            outcomes = [pl.when(r.to_polars()).then(pl.lit(r.outcome)) for r in self.rules]
            prediction = pl.coalesce(*outcomes, default)
        return prediction.alias("prediction")

    def to_sql(self, table: str | None = None) -> str:
        """Return a standard SQL expression or, for a `table`, a query that adds `prediction` to it."""
        quote = partial(sql_quoted, mark='"')
        # SQLite would take a bare name that the table lacks for a string, and say nothing.
        prefix = "" if table is None else quote(table) + "."
        cases = [
            f"WHEN {' AND '.join(c.to_sql(lambda name: prefix + quote(name)) for c in r.conditions)}"
            f" THEN {sql_literal(r.outcome)}"
            for r in self.rules
        ]
        sql = sql_literal(self.default.outcome)
        if cases and self.classes is None:
            sql = "(" + "\n  + ".join([sql, *(f"CASE {case} ELSE 0 END" for case in cases)]) + ")"
        elif cases:
            sql = "\n  ".join(["CASE", *cases, f"ELSE {sql}"]) + "\nEND"
        return sql if table is None else f"SELECT *, {sql} AS prediction FROM {quote(table)}"
