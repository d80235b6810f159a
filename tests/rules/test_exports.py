"""The text, the JSON, the SQL and the Polars expression are each the whole model."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from typica.rules import LogicLearningClassifier, LogicLearningRegressor

LEVELS = ["O'Brien", 'say "no"', "a, b", "x and y", "'); DROP TABLE t; --", "Köln", "line\nbreak"]
TEXT, NUMBER = 'the "maker" and co', "^size.*$"
STRING = r'"(?:[^"\\]|\\.)*"'


def awkward(count, seed, unseen=()):
    rng = np.random.default_rng(seed)

    def with_gaps(cells):
        return [None if rng.random() < 0.1 else cell for cell in cells]

    start = datetime(2024, 1, 1)
    return pl.DataFrame(
        {
            TEXT: with_gaps(rng.choice([*LEVELS, *unseen], count).tolist()),
            NUMBER: with_gaps(rng.normal(0, 1e-5, count).tolist()),
            "select": with_gaps(rng.integers(10, size=count).tolist()),
            "sealed": with_gaps((rng.random(count) < 0.5).tolist()),
            "made": with_gaps(
                [start + timedelta(hours=h) for h in rng.integers(999, size=count).tolist()]
            ),
        }
    )


@pytest.fixture(scope="module", params=["classes", "numbers"])
def model(request):
    table = awkward(3000, 0)
    parts = [
        table[TEXT].is_in(LEVELS[::2]).fill_null(True),
        table[NUMBER].alias("x").is_between(-1e-5, 5e-6).fill_null(False),
        table["select"].is_null(),
        (table["select"] > 4).fill_null(False),
        table["sealed"].fill_null(True),
        (table["made"] > datetime(2024, 1, 20)).fill_null(False),
    ]
    amount = [3, 2, 2, 1, 1, 1] @ np.array([part.to_numpy() for part in parts])
    if request.param == "numbers":
        return LogicLearningRegressor().fit(table, amount / 7)
    return LogicLearningClassifier().fit(
        table, np.array(["it's low", "<=mid", '"high"'])[amount // 4]
    )


@pytest.fixture(scope="module")
def new():
    return awkward(400, 1, unseen=["never seen"])


def test_the_rules_ask_about_every_awkward_column(model, new):
    assert {c.column for rule in model.rules_ for c in rule.conditions} == set(new.columns)


def test_sql_in_sqlite(model, new):
    rows = new.with_columns(pl.col("made").dt.strftime("%Y-%m-%d %H:%M:%S")).rows()
    names = ", ".join(f"[{name}]" for name in new.columns)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f'CREATE TABLE [my "t"] ({names})')
        database.executemany('INSERT INTO [my "t"] VALUES (?, ?, ?, ?, ?)', rows)
        for query in model.to_sql('my "t"'), f'SELECT {model.to_sql()} FROM [my "t"]':
            assert [row[-1] for row in database.execute(query)] == model.predict(new).tolist()


def test_polars_expression(model, new):
    with_nan = new.with_columns(pl.Series(NUMBER, new[NUMBER].to_numpy()))
    for table in new, with_nan, new.cast({TEXT: pl.Categorical}):
        found = table.with_columns(model.to_polars())["prediction"]
        assert found.to_list() == model.predict(new).tolist()


def test_json(model, new):
    content = json.loads(model.to_json())

    def holds(condition, value):
        value = str(value) if isinstance(value, datetime) else value
        if value is None:
            return condition["or_empty"]
        if "above" in condition:
            low, high = condition["above"], condition["at_most"]
            return (low is None or value > low) and (high is None or value <= high)
        return value in condition["in"] if "in" in condition else value not in condition["not_in"]

    for row, expected in zip(new.to_dicts(), model.predict(new), strict=True):
        fired = [
            rule["outcome"]
            for rule in content["rules"]
            if all(holds(c, row[c["column"]]) for c in rule["conditions"])
        ]
        default = content["default"]["outcome"]
        assert expected == (
            sum(fired, default) if content["combine"] == "sum" else [*fired, default][0]
        )


def holds_as_printed(condition, row, strings):
    def meant(word, like=""):
        word = strings.get(word, word)
        if isinstance(like, bool):
            return word == "true"
        return (
            datetime.fromisoformat(word)
            if isinstance(like, datetime)
            else word
            if isinstance(like, str)
            else float(word)
        )

    if match := re.fullmatch(r"(.*) is (not )?empty", condition):
        return (row[meant(match[1])] is None) != bool(match[2])
    bare = condition.removeprefix("(").removesuffix(" or empty)")
    low, name, sign, right = re.fullmatch(
        r"(?:(.+) < )?(.+?) (<=|>|=|!=|not in|in) (.+)", bare
    ).groups()
    if (value := row[meant(name)]) is None:
        return bare != condition
    if sign in ("<=", ">"):
        above_low = low is None or value > meant(low, value)
        return above_low and (value <= meant(right, value)) == (sign == "<=")
    return (value in [meant(w, value) for w in right.strip("{}").split(", ")]) == (
        sign in ("=", "in")
    )


def test_the_printed_rules_are_the_model(model, new):
    strings, rules = {}, []

    def set_aside(match):
        strings[key := f"@{len(strings)}"] = json.loads(match[0])
        return key

    for line in model.to_text().split("\n"):
        premise, outcome = re.fullmatch(r"(?:else )?(?:if (.*) then )?(.*)", line).groups()
        rules.append(
            (re.sub(STRING, set_aside, premise).split(" and ") if premise else [], outcome)
        )
    for row, expected in zip(new.to_dicts(), model.predict(new), strict=True):
        fired = [
            out for tests, out in rules if all(holds_as_printed(c, row, strings) for c in tests)
        ]
        if isinstance(expected, str):
            assert fired[0] == expected
        else:
            signs = [-1 if words.startswith("subtract") else 1 for words in fired]
            assert (
                sum(s * float(w.split()[-1]) for s, w in zip(signs, fired, strict=True)) == expected
            )


def test_nan_is_a_gap_among_numbers_and_a_word_among_words():
    for cells in [1.0, None, float("nan"), 2.0], ["NaN", None, None, "a"]:
        table, empty = pl.DataFrame({"x": cells * 20}), [False, True, True, False] * 20
        model = LogicLearningClassifier().fit(table, empty)
        assert str(model.rules_[0]) in ("if x is empty then true", "if x is not empty then false")
        assert table.select(model.to_polars())["prediction"].to_list() == empty


def test_a_model_without_rules_exports_its_default():
    table = pl.DataFrame({"x": [1, 2, 3]})
    model = LogicLearningClassifier().fit(table, ["it's"] * 3)
    assert model.to_sql() == "'it''s'"
    assert table.select(model.to_polars())["prediction"].to_list() == ["it's"] * 3
