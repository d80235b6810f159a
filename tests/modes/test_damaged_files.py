import os
import random
from pathlib import Path

import numpy as np
import pytest

CELLS = ["", "x", "inf", "nan", "1e999", "1e200", "1e-320", "-0", "0", "7", "25:61", "06:15", '"']
CELLS += ["2024-01-02", "t", "id", "1,2", "\n", "٣", "$\\x$"]


def rows_of(layout):
    rng, times = np.random.default_rng(0), np.arange(10)
    values = (rng.normal(5, 1, (12, 1)) * np.sin(times / 4) + rng.normal(0, 0.02, (12, 10))).round(
        3
    )
    if layout == "wide":
        return [["name", *times], *([f"c{i}", *row] for i, row in enumerate(values))]
    if layout == "columns":
        return [["time", *"abcdefghijkl"], *([t, *values[:, t]] for t in times)]
    at = {"long": "{}", "clock": "06:1{}", "dates": "2024-03-01 06:1{}:00", "sparse": "{}.{}"}[
        layout
    ]
    points = ([f"c{i}", at.format(t, i), values[i, t]] for i in range(12) for t in times)
    return [["curve", "time", "force"], *points][:: 2 if layout == "sparse" else 1]


def write(name, rows):
    Path(name).write_text("\n".join(",".join(map(str, row)) for row in rows))


def damaged(rows, rng):
    for _ in range(rng.randint(1, 3)):
        row, cell = rng.choice([rows[0], rng.choice(rows)]), rng.choice(CELLS)
        place = rng.randrange(len(row))
        match rng.randrange(7):
            case 0:
                del row[place + 1 :]
            case 1:
                del rows[rng.randint(1, 6) :]
            case 2:
                for other in rows[1:]:
                    other[place : place + 1] = [cell]
            case 3:
                row[:] = [cell] * len(row)
            case _:
                row[place] = cell
    return rows


@pytest.mark.parametrize("seed", [*range(24), 34, 40, 225, 510])
def test_a_damaged_file_gives_a_result_or_one_message(typica_cli, seed):
    layout = ["wide", "columns", "long", "clock", "dates", "sparse"][seed % 6]
    write("good.csv", rows_of(layout))
    write("bad.csv", damaged(rows_of(layout), random.Random(seed)))
    assert typica_cli("learn", "good.csv", "--kind", "curves", "-o", "good.typica")[0] == 0
    for command in (
        "modes bad.csv",
        "learn bad.csv --kind curves -o bad.typica",
        "check good.typica bad.csv",
    ):
        status, out, notes = typica_cli(*command.split())
        assert (status, bool(out)) == (0, True) or (status, notes.count("\n")) == (2, 1), notes
        assert status == 0 or "bad.csv" in notes


@pytest.mark.parametrize("output", ["-o scores.csv", "-o scores.xlsx", "--report modes.html"])
def test_a_full_disk_leaves_nothing(typica_cli, full_disk, output):
    write("good.csv", rows_of("wide"))
    with full_disk(100):
        status, _, notes = typica_cli("modes", "good.csv", *output.split())
    assert status == 2 and "cannot be written" in notes
    assert os.listdir() == ["good.csv"]
