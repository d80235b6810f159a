import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import typica

LEARN = ("rules", "trial.csv", "--target", "outcome")


@pytest.fixture
def table(trial, typica_cli):
    features, outcome = trial(2000)
    table = features.with_columns(outcome=outcome).with_row_index("id")
    table.write_csv("trial.csv")
    return table


def test_learn_save_report_export_and_predict(table, typica_cli):
    status, out, _ = typica_cli(*LEARN, "-o", "m.typica", "--report", "r.html", "--export", "r.sql")
    assert status == 0 and "1 rule with 4 conditions for outcome" in out
    assert float(re.search(r"cross-validated accuracy ([\d.]+)%", out)[1]) > 99
    assert "2.5 < dose <= 7" in out and "Left out 'id'" in out
    assert "2.5 &lt; dose &lt;= 7" in Path("r.html").read_text()
    assert typica_cli("rules", "--model", "m.typica")[1] == out

    status, out, notes = typica_cli("rules", "trial.csv", "--model", "m.typica")
    predicted = pl.read_csv(out.encode())
    assert predicted.columns == [*table.columns, "prediction", "probability", "rule"]
    assert predicted["prediction"].to_list() == table["outcome"].to_list()
    assert "accuracy is 100.0%" in notes
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_pandas().to_sql("trial", database)
        found = [row[-1] for row in database.execute(Path("r.sql").read_text())]
    assert found == table["outcome"].to_list()


def test_files_as_people_save_them_give_the_same(table, typica_cli):
    clean = typica_cli(*LEARN, "-o", "m.typica")[1]
    shouted = pl.when(pl.col("id") % 7 == 0).then(pl.col("region").str.to_uppercase() + " ")
    messy = table.with_columns(region=shouted.otherwise("region"))
    text = messy.write_csv(separator=";", decimal_comma=True)
    Path("trial.csv").write_text("Trial of 2024\n\n" + text.replace("dose", "Dose"), "cp1252")
    assert typica_cli(*LEARN)[1].replace("Dose", "dose") == clean
    assert typica_cli("rules", "trial.csv", "--model", "m.typica", "-o", "p.parquet")[0] == 0
    assert pl.read_parquet("p.parquet")["prediction"].to_list() == table["outcome"].to_list()


def test_a_class_called_none_is_not_a_gap(table, typica_cli):
    outcome = table["outcome"].replace({"does not": "none", "responds": "-"}).scatter([3, 4], None)
    table.with_columns(outcome).write_csv("trial.csv")
    out = typica_cli(*LEARN)[1]
    assert "then -" in out and "else none" in out
    assert "Left out 2 rows with no 'outcome'; the first is trial.csv, line 5" in out


def test_a_number_as_target(table, typica_cli):
    table.with_columns(
        outcome=10 + 2.5 * (pl.col("age") > 50) + (pl.col("region") == "west")
    ).write_csv("trial.csv")
    out = typica_cli(*LEARN, "-o", "m.typica", "--export", "r.json", "--report", "r.html")[1]
    assert "R² 1.000" in out and re.search(r"if age (> 50 then add|<= 50 then subtract) 2.5", out)
    assert json.loads(Path("r.json").read_text())["combine"] == "sum"
    predicted = typica.rules.load("m.typica").predict("trial.csv")
    np.testing.assert_allclose(predicted["prediction"], predicted["outcome"].cast(float))


def test_validation_is_not_fooled_by_fitted_noise(table):
    coin = np.random.default_rng(1).random(300) < 0.5
    model = typica.rules.learn(table.head(300).with_columns(outcome=coin), "outcome", penalty=0.2)
    assert (model.rule_set.predict(table.head(300)) == coin).mean() > 0.8
    assert model.validation.score < 0.58 and "no better than guessing" in repr(model)


def test_predictions_for_no_rows_and_for_files_in_another_order(table, typica_cli):
    typica_cli(*LEARN, "-o", "m.typica")
    table.clear().write_csv("empty.csv")
    table.select(reversed(table.columns)).write_csv("turned.csv")
    assert typica_cli("rules", "empty.csv", "--model", "m.typica")[1].count("\n") == 1
    out = typica_cli("rules", "trial.csv", "turned.csv", "--model", "m.typica")[1]
    predicted = pl.read_csv(out.encode())
    assert predicted.head(2000).equals(predicted.tail(2000))


def test_rows_that_cannot_be_read_are_told(table, typica_cli):
    typica_cli(*LEARN, "-o", "m.typica")
    rows = ["north,30,5"] * 20 + ["north,old,5", "north,30,5,6,7"]
    Path("new.csv").write_text("region,age,dose\n" + "\n".join(rows))
    _, out, notes = typica_cli("rules", "new.csv", "--model", "m.typica")
    assert pl.read_csv(out.encode())["prediction"].to_list()[-3:] == ["responds", "does not", None]
    assert "'old' at new.csv, line 22" in notes and "line 23" in notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("rules", "trial.csv"), "--target COLUMN"),
        (("rules", "trial.csv", "--target", "outcom"), "Did you mean 'outcome'"),
        ((*LEARN, "--task", "regress"), "does not hold numbers"),
        (
            ("rules", "trial.csv", "--target", "weight", "--task", "classify"),
            "too many for classes",
        ),
        (("rules", "trial.csv", "--target", "weight", "--balanced"), "needs classes"),
        ((*LEARN, "--report", "trial.csv"), "also an input"),
        ((*LEARN, "-o", "rules.sql"), "--export"),
        ((*LEARN, "--export", "rules.xml"), "unknown ending"),
        ((*LEARN, "--folds", "1"), "--folds"),
        ((*LEARN, "--penalty", "0"), "above 0"),
        ((*LEARN, "--type", "age=colour"), "There is no type"),
        (("rules", "one.csv", "--target", "outcome"), "only one value"),
        (("rules", "one.csv", "--model", "m.typica"), "needs the column 'dose'"),
        (("rules", "trial.csv", "--model", "none.typica"), "no such model"),
        (("rules", "trial.csv", "--model", "m.typica", "--balanced"), "need --target"),
    ],
)
def test_bad_usage_gets_one_message(table, typica_cli, arguments, message):
    typica.rules.learn(table, "outcome", folds=0).save("m.typica")
    table.drop("dose").filter(outcome="responds").write_csv("one.csv")
    status, out, notes = typica_cli(*arguments)
    assert (status, out) == (2, "") and message in notes and notes.count("\n") == 1
