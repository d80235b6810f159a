"""A table gives the same findings however it was saved."""

import csv
import gzip
import io
import json

import openpyxl
import pytest

import typica


def text(table, separator=",", end="\n", cell=str, names=str, header=True, **options):
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator=end, **options)
    writer.writerows([map(names, table.columns)] * header)
    writer.writerows([["" if v is None else cell(v) for v in row] for row in table.rows()])
    return buffer.getvalue()


def numbers(spell):
    return lambda value: spell(value) if isinstance(value, float) else str(value)


def dates(layout):
    return lambda value: value.strftime(layout) if hasattr(value, "year") else str(value)


def workbook(table):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in [["Pump tests"], [], [None, *table.columns], *([None, *r] for r in table.rows())]:
        book.active.append(row)
    book.create_sheet("empty")
    book.save(buffer)
    return buffer.getvalue()


def parquet(table):
    table.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


german = numbers(lambda v: f"{v:,}".translate(str.maketrans(",.", ".,")))
SPELLINGS = {
    "semicolon.csv": lambda t: text(t, ";"),
    "tab.tsv": lambda t: text(t, "\t"),
    "pipe.txt": lambda t: text(t, "|"),
    "german.csv": lambda t: text(t, ";", cell=german),
    "quoted decimal commas.csv": lambda t: text(t, cell=german),
    "thousands.csv": lambda t: text(t, cell=numbers("{:,}".format)),
    "spaced thousands.csv": lambda t: text(
        t, ";", cell=numbers(lambda v: f"{v:,}".replace(",", "\xa0"))
    ),
    "bom.csv": lambda t: text(t).encode("utf-8-sig"),
    "utf16.csv": lambda t: text(t, "\t", "\r\n").encode("utf-16"),
    "windows.csv": lambda t: text(t, end="\r\n").encode("cp1252"),
    "old mac.csv": lambda t: text(t, end="\r"),
    "titles.csv": lambda t: "Pump tests, hall 3\nExported:,2024-05-01\n\n" + text(t),
    "padded title.csv": lambda t: "sep=;\nPump tests;;;;;;\n;;;;;;\n" + text(t, ";"),
    "no header.csv": lambda t: text(t, header=False),
    "empty rows.csv": lambda t: text(t).replace("\n", "\n\n,,,,,,\n"),
    "empty columns.csv": lambda t: "".join(f",{line},,\n" for line in text(t).splitlines()),
    "units.csv": lambda t: text(t).replace("\n", "\n,bar,l/min,°C,,,\n", 1),
    "totals.csv": lambda t: text(t) + "Total,300,300000,7200,,,\n",
    "joined.csv": lambda t: text(t[:30]) + text(t[30:]),
    "typed.csv": lambda t: text(
        t, names=lambda n: f" {n.upper()} ", cell=lambda v: f" {v} ".upper()
    ),
    "all quoted.CSV": lambda t: text(t, quoting=csv.QUOTE_ALL).rstrip(),
    "na.csv": lambda t: text(t).replace(",,", ",N/A,"),
    "null.csv": lambda t: text(t).replace(",,", ",null,"),
    "yes no.csv": lambda t: text(t).replace("True", "yes").replace("False", "No"),
    **{
        f"dates {n}.csv": lambda t, layout=layout: text(t, cell=dates(layout))
        for n, layout in enumerate(
            ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%y", "%Y/%m/%d 00:00"]
        )
    },
    "packed.csv.gz": lambda t: gzip.compress(text(t).encode()),
    "book.XLSX": workbook,
    "table.parquet": parquet,
    "records.json": lambda t: json.dumps({"data": t.to_dicts()}, default=str, indent=1),
    "columns.json": lambda t: json.dumps(t.to_dict(as_series=False), default=str),
    "lines.jsonl": lambda t: t.write_ndjson(),
}


@pytest.fixture(scope="module")
def clean(pumps):
    good, new = pumps(120), pumps(60, 1)
    good[[3, 14, 50], "temperature"], new[[2], "temperature"], new[[7], "pressure"] = (
        None,
        None,
        9.4,
    )
    return good, new, typica.learn(good)


@pytest.mark.parametrize("name", SPELLINGS)
def test_any_spelling_learns_and_checks_like_the_clean_table(clean, tmp_path, name):
    good, new, monitor = clean
    paths = tmp_path / f"good {name}", tmp_path / f"new {name}"
    for path, table in zip(paths, (good, new), strict=True):
        data = SPELLINGS[name](table)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
    expected = monitor.check(new).table
    assert expected["flagged"][7]
    assert monitor.check(paths[1]).table["item", "p_value"].equals(expected["item", "p_value"])
    assert typica.learn(paths[0]).check(new).table["p_value"].equals(expected["p_value"])


def test_files_globs_and_folders_may_mix_spellings(clean, tmp_path):
    good, new, monitor = clean
    (tmp_path / "part2.csv").write_text(text(good[:70]))
    (tmp_path / "part10.csv").write_text(text(good[70:, ::-1], ";", cell=german, names=str.title))
    (tmp_path / "README.txt").write_text("Not data.")
    expected = monitor.check(new).table["p_value"]
    for source in tmp_path, f"{tmp_path}/*.csv", [tmp_path / "part2.csv", tmp_path / "part10.csv"]:
        assert typica.learn(source).check(new).table["p_value"].equals(expected)
