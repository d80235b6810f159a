"""How columns are read, and how new tables are matched to the model."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import typica
from typica import InputError

rng = np.random.default_rng(0)
START = datetime(2024, 1, 1)
WORDS = ["pump", "ran", "well", "after", "the", "seal", "was", "checked", "oil", "level", "fine"]


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("n", np.arange(100) + 500, "id"),
        ("ticket", [f"T-{i}" for i in rng.permutation(100)], "id"),
        ("customerID", rng.permutation(10**6)[:100], "id"),
        ("machine_id", rng.integers(4, size=100), "category"),
        ("batch", np.repeat([f"B{i}" for i in range(10)], 10), "id"),
        ("machine", np.repeat(list("ABCDE"), 20), "category"),
        ("bytes", rng.permutation(10**6)[:100], "number"),
        ("refractive index", rng.normal(1.5, 0.01, 100), "number"),
        ("cycle time", np.sort(rng.normal(9, 1, 100)), "number"),
        ("time", np.arange(100) * 0.5, "time"),
        ("logged", [START + timedelta(hours=i) for i in range(100)], "time"),
        ("logged", [f"{1 + i // 10:02}/03/2024" for i in range(100)], "time"),
        ("born", [START - timedelta(days=int(d)) for d in rng.integers(9999, size=100)], "date"),
        ("ok", rng.choice(["Yes", "no", "YES"], 100), "boolean"),
        ("note", [" ".join(rng.choice(WORDS, 6)) for _ in range(100)], "text"),
        ("load", ["broken", "?", *map(str, rng.normal(size=98))], "number"),
        ("spare", [None] * 100, "empty"),
    ],
)
def test_each_column_gets_its_role(name, cells, role):
    noise = np.random.default_rng(1).normal(size=100)
    assert typica.learn({"x": noise, name: cells}, "table").normal.schema.roles[name] == role


def test_options_name_columns_in_any_letter_case(pumps):
    monitor = typica.learn(pumps(80), id="Site", ignore="FLOW", type={"temperature": "category"})
    roles = monitor.normal.schema.roles
    assert (roles["site"], roles["flow"], roles["temperature"]) == ("id", "ignored", "category")
    assert monitor.check(pumps(5).drop("flow")).table["item"].equals(pumps(5)["site"])
    with pytest.raises(
        InputError, match="no column 'presure' for --ignore. Did you mean 'pressure'"
    ):
        typica.learn(pumps(80), ignore="presure")


def test_order_extras_and_container_change_nothing(pumps, tmp_path):
    monitor, new = typica.learn(pumps(200)), pumps(50, 1)
    new.write_parquet(tmp_path / "new.parquet")
    new.write_csv(tmp_path / "new.csv")
    expected = monitor.check(new).table["item", "p_value"]
    shuffled = new.select(pl.lit(1).alias("extra"), *reversed(new.columns))
    for other in shuffled, new.to_pandas(), new.lazy(), new.to_dicts(), *tmp_path.iterdir():
        assert monitor.check(other).table["item", "p_value"].equals(expected)


def test_a_missing_column_is_named(pumps):
    with pytest.raises(InputError, match="needs the column 'flow'.*Is it 'flows'"):
        typica.learn(pumps(50)).check(pumps(5).rename({"flow": "flows"}))
    with pytest.raises(InputError, match="it has 2 columns and the model has 3"):
        typica.learn(rng.normal(size=(20, 3))).check(np.zeros((4, 2)))


def test_a_pandas_index_names_the_rows():
    good = pd.DataFrame({"x": rng.normal(size=30), "mixed": [1, "a", None] * 10})
    assert typica.learn(good).check(good.iloc[[9, 4]]).to_pandas()["item"].tolist() == [9, 4]


def test_by_learns_a_normal_for_each_machine(tmp_path):
    good = {
        "machine": ["A", "B"] * 200 + ["C"],
        "speed": np.r_[np.tile([10, 50], 200) + rng.normal(size=400), 10],
    }
    typica.learn(good, "table", by="machine").save(tmp_path / "m")
    new = {"machine": ["a", "B", "A", "C", "D", None], "speed": [10, 50, 50, 50, 10, 10]}
    found = typica.load(tmp_path / "m").check(new).table
    assert found["flagged"].to_list() == [False, False, True, False, True, True]
    assert found["reason"][2].endswith("(for machine 'A')")
    assert found["reason"][4] == "machine 'D' was never seen, so it has no normal"


def test_later_dates_are_normal_but_odd_ones_are_not():
    days = [d for n in range(400) if (d := date(2023, 1, 1) + timedelta(n)).weekday() < 5]
    ordered = [days[i] for i in rng.permutation(len(days))]
    good = {
        "ordered": ordered,
        "shipped": [d + timedelta(7 * int(rng.integers(1, 3))) for d in ordered],
    }
    new = {
        "ordered": ["2026-03-02", "2026-03-02", "2026-03-01", "1900-01-01", "soon"],
        "shipped": ["2026-03-09", "2026-09-07", "2026-03-08", "1900-01-08", "2026-03-09"],
    }
    fine, late, sunday, ancient, text = typica.learn(good).check(new).table["reason"]
    assert fine is None
    assert late == "shipped (days after ordered) 189 is far above the usual 7 to 14"
    assert "(weekday) 'Sunday' was never seen" in sunday
    assert "is years earlier than usual" in ancient
    assert text == "ordered 'soon' is not a date"


def test_free_text_is_judged_by_its_words():
    notes = [" ".join(rng.choice(WORDS, rng.integers(4, 9))) for _ in range(500)]
    monitor = typica.learn({"note": notes[:200]})
    assert monitor.check({"note": notes[200:]}).table["flagged"].mean() < 0.04
    assert (
        "new words"
        in monitor.check({"note": ["smoke from the bearing housing"]}).table["reason"][0]
    )


def test_text_among_numbers_is_a_finding_unless_it_is_the_plants_word_for_a_gap():
    cells = ["<LOD" if i % 5 == 0 else str(value) for i, value in enumerate(rng.normal(size=200))]
    monitor = typica.learn({"lead": cells, "x": rng.normal(size=200)})
    found = monitor.check({"lead": ["<LOD", "4.2 mg"], "x": [0, 0]}).table
    assert found["reason"].to_list() == [None, "lead '4.2 mg' is not a number"]


@pytest.mark.parametrize(
    ("good", "message"),
    [
        (np.zeros((4, 2)), "at least 5"),
        ({"id": list("abcdefg")}, "no column is left"),
        (np.zeros((9, 2, 2)), "shape"),
        ("nowhere.csv", "no such file"),
    ],
)
def test_hopeless_input_is_refused(good, message):
    with pytest.raises(InputError, match=message):
        typica.learn(good, "table")


@pytest.mark.parametrize("name", ["^a.*$", "*", "reason"])
def test_a_name_is_never_a_pattern_or_one_of_ours(name, tmp_path):
    monitor = typica.learn(pl.DataFrame({name: np.random.default_rng(0).normal(size=50)}))
    (tmp_path / "new.csv").write_text(f"{name}\n99\n")
    findings = monitor.check(tmp_path / "new.csv", with_columns=True)
    findings.save(tmp_path / "out.csv")
    assert findings.table["reason"][0].split()[:2] == [name, "99"]
    assert findings.table.row(0)[-1] == "99"
