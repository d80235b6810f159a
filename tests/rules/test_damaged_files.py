import os
import random
from pathlib import Path

import pytest

from typica.base.errors import InputError
from typica.rules import LogicLearningClassifier

CELLS = ["", "x", "inf", "nan", "1e999", "1e308", "-1e308", "1e-320", "-0", "7", '"', "1,2", "\n"]
CELLS += ["0001-01-01", "9999-12-31", "true", "*", "^a$", "prediction", "rule", "'", "\x1b[2J"]


def write(name, damage=None):
    rng, rows = random.Random(0), [["size", "site", "made", "sealed", "cost", "state"]]
    for _ in range(60):
        size, site, month = rng.randint(1, 9), rng.choice("abc"), rng.randint(1, 9)
        sealed = rng.choice(["yes", "no"])
        worn = (size > 5 and site != "a") or (month < 3 and sealed == "no")
        cost = 3.5 * worn + month / 4 + (sealed == "no")
        rows.append([size, site, f"2024-0{month}-15", sealed, cost, "worn" if worn else "fine"])
    for _ in range(damage.randint(1, 3) if damage else 0):
        place, cell = damage.randrange(6), damage.choice(CELLS)
        if damage.random() < 0.1:
            del rows[damage.randint(1, 5) :]
        some = damage.choice([rows[:1], rows[1:], rows[1:30], rows[2::3], [damage.choice(rows)]])
        for row in some:
            row[place] = cell
    Path(name).write_text("\n".join(",".join(map(str, row)) for row in rows))


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_file_gives_a_result_or_one_message(typica_cli, seed):
    learn = f"--target {['state', 'cost'][seed % 2]} --folds 2"
    write("good.csv")
    write("bad.csv", random.Random(seed))
    assert typica_cli("rules", "good.csv", *learn.split(), "-o", "m.typica")[0] == 0
    for options in f"{learn} --export r.json --report r.html", "--model m.typica":
        status, out, notes = typica_cli("rules", "bad.csv", *options.split())
        assert (status, bool(out)) == (0, True) or (status, notes.count("\n")) == (2, 1), notes


@pytest.mark.parametrize(
    "options",
    [
        "--target state -o new.typica",
        "--model m.typica --export r.json",
        "--model m.typica --report r.html",
        "--model m.typica -o p.csv",
        "--model m.typica -o p.parquet",
    ],
)
def test_a_full_disk_leaves_nothing(typica_cli, full_disk, options):
    write("good.csv")
    typica_cli("rules", "good.csv", "--target", "state", "-o", "m.typica")
    with full_disk():
        status, _, notes = typica_cli("rules", "good.csv", *options.split())
    assert status == 2 and "cannot be written" in notes
    assert sorted(os.listdir()) == ["good.csv", "m.typica"]


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="differ in length"):
        LogicLearningClassifier().fit({"a": [1, 2, 3], "b": [1, 2]}, [0, 1, 1])
