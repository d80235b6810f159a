import csv
import io
import json
from datetime import datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import typica
from typica import InputError
from typica.io import ReadOptions, read_chunks, read_table


@pytest.fixture
def read(tmp_path):
    def call(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, ReadOptions(**options))

    return call


def test_a_type_comes_from_all_values(read):
    table = read("n,code\n" + "1,7\n" * 5000 + "1.7,x\n").typed({"code": "category"})
    assert table.row(-1) == (1.7, "x")
    assert table.row(0) == (1.0, "7")
    assert (
        read("card\n" + "12345678901234567891\n12345678901234567892\n").typed()["card"].n_unique()
        == 2
    )


def test_a_few_text_cells_become_noted_gaps(read):
    table = read("a,b\n" + "".join(f"{i}.5,x\n" for i in range(9)) + "broken,x\n")
    assert table.typed()["a"].null_count() == 1
    assert "'broken'" in table.notes[0]
    assert "line 11" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "option", "values"),
    [
        ('a,b\n"1,234",x\n"2,500",y\n', "decimal", {".": 1234, ",": 1.234}),
        ("a;b\n1.234;x\n987;y\n", "decimal", {".": 1.234, ",": 1234}),
        (
            "a\n01/02/2024\n03/04/2024\n",
            "day_first",
            {True: datetime(2024, 2, 1), False: datetime(2024, 1, 2)},
        ),
    ],
)
def test_ambiguity_names_the_line_and_the_option(read, content, option, values):
    with pytest.raises(InputError, match=f"line 2: .* is ambiguous.*--{option.replace('_', '-')}"):
        read(content).typed()
    for choice, value in values.items():
        assert read(content, **{option: choice}).typed()["a"][0] == value


def test_other_cells_settle_an_ambiguous_one(read):
    assert read("a;b\n1,234;0,5\n2,500;1,25\n").typed()["a"][0] == 1.234
    assert read("a\n01/02/2024\n01/13/2024\n").typed()["a"][0] == datetime(2024, 1, 2)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("$1,200.50", 1200.5),
        ("(12.5)", -12.5),
        ("−3", -3),
        ("12.3%", 0.123),
        ("1'234.5", 1234.5),
        ("1,5E3", 1500),
    ],
)
def test_number_spellings(read, cell, value):
    assert read(f"a\tb\n{cell}\tx\n").typed()["a"][0] == value


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-25T16:04:00+01:00",
        "25/1/24 3:04 pm",
        "Thursday, January 25th, 2024 15:04",
        "20240125T150400Z",
    ],
)
def test_date_spellings(read, cell):
    assert read(f"a\tb\n{cell}\t1\n").typed()["a"][0] == datetime(2024, 1, 25, 15, 4)


@pytest.mark.parametrize(
    ("content", "names", "height"),
    [
        ("value\n1,5\n2,25\n", ["value"], 2),
        ("1,2\n3,4\n5,6\n", ["column 1", "column 2"], 3),
        ("a,b\nx,y\nx,z\n", ["a", "b"], 2),
        ("x,y\nx,z\nw,y\n", ["column 1", "column 2"], 3),
        ("a,a,\n1,2,3\n4,5,6\n", ["a", "a (2)", "column 3"], 2),
        ('"a","b"\n"r1",1,2\n"r2",3,4\n', ["column 1", "a", "b"], 2),
        ("0,1\n0.5,0.25\n0.1,0.7\n", ["0", "1"], 2),
        ("a  b\n1.5   2\n 3 4\n", ["a", "b"], 2),
        ("Report\n\nvalue\n1\n2\n", ["value"], 2),
    ],
)
def test_layouts(read, content, names, height):
    table = read(content)
    assert (table.names, len(table)) == (names, height)


def test_lines_lead_to_the_row_and_malformed_rows_are_findings(tmp_path):
    rng = np.random.default_rng(0)
    monitor = typica.learn(
        {"id": [f"r{i}" for i in range(50)], "x": rng.normal(size=50), "y": rng.normal(size=50)}
    )
    path = tmp_path / "new.csv"
    path.write_text(
        'Title\n\nid,x,y\n"two\nlines",0,0\n\nshort,0\nlong,0,0,0\nbare,,\ntext,0,oops\nlast,0,0'
    )
    assert monitor.check(path).table["item", "line", "reason"].rows() == [
        ("two\nlines", 4, None),
        ("short", 7, "the row has 2 fields where 3 are expected"),
        ("long", 8, "the row has 4 fields where 3 are expected"),
        ("bare", 9, "the row has no values: every column is empty"),
        ("text", 10, "y 'oops' is not a number"),
        ("last", 11, None),
    ]


def test_a_short_and_a_long_row_do_not_cancel(read):
    table = read("a,b\n" + "1,2\n" * 300 + "3\n4,5,6\n")
    assert len(table) == 300
    assert (
        "line 302 has 1 field where 2 are expected, and is left out. So are lines 303"
        in table.notes[0]
    )


cells = st.text('ab,"\n\r é', max_size=5).map(lambda cell: f"x{cell}x")


@given(
    st.lists(st.lists(cells, min_size=3, max_size=3), min_size=1, max_size=20),
    st.integers(400, 600),
)
def test_blocks_of_any_size_read_as_the_csv_module_wrote(tmp_path_factory, rows, block):
    rows = [["p", "q", "r"]] * 70 + rows
    buffer, lines = io.StringIO(newline=""), []
    csv.writer(buffer).writerow(["one", "two", "three"])
    for row in rows:
        lines.append(len(buffer.getvalue().encode().splitlines()) + 1)
        csv.writer(buffer).writerow(row)
    path = tmp_path_factory.mktemp("blocks") / "t.csv"
    path.write_bytes(buffer.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("typica.io.text.BLOCK_BYTES", block)
        chunks = list(read_chunks(path, ReadOptions(encoding="utf-8")))
    assert [list(row) for chunk in chunks for row in chunk.frame.rows()] == rows
    assert [line for chunk in chunks for line in chunk.lines] == lines


@given(st.text('ab1.,;"\n\r\t {}[]:', max_size=40), st.sampled_from(["t.csv", "t.json"]))
def test_any_text_is_read_or_refused_in_words(tmp_path_factory, content, name):
    path = tmp_path_factory.mktemp("fuzz") / name
    path.write_text(content)
    try:
        table = read_table(path)
        assert table.typed().height == len(table)
    except InputError as error:
        assert name in str(error)


def test_workbooks_keep_digits_and_ask_for_the_sheet(tmp_path):
    book = openpyxl.Workbook()
    for sheet, value in (book.active, 1.23456789012e-7), (book.create_sheet("Second"), 2.0):
        for row in ["x", "code"], [value, "007"]:
            sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="several sheets .*--sheet"):
        read_table(path)
    first = read_table(path, ReadOptions(sheet=1))
    assert first.typed({"code": "category"}).row(0) == (1.23456789012e-7, "007")
    assert read_table(path, ReadOptions(sheet="second")).typed()["x"][0] == 2


def test_json_lines_flatten_and_report_a_bad_line(read):
    lines = [json.dumps({"a": {"b": i}, "tags": ["x", "y"]}) for i in range(3)]
    table = read("\n".join([*lines, "", '{"a": ']), "t.jsonl")
    assert table.typed().row(2, named=True) == {"a.b": 2, "tags": "x, y"}
    assert "line 5 is not a valid JSON object" in table.notes[0]


def test_long_json_lines_keep_a_late_fraction_and_late_text(read):
    table = read('{"a": 1, "b": 1}\n' * 2000 + '{"a": 1.7, "b": "oops"}\n', "t.jsonl")
    assert table.typed().row(-1) == (1.7, None)
    assert "'oops'" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "empty"),
        ('a,b\n1,2\n3,"open\n4,5\n', "t.csv", "line 3: a quote opens here"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "t.csv", "not text|not a table"),
        (b"\x1f\x8b\x08\0broken", "t.csv.gz", "damaged"),
        (b"PAR1\0broken", "t.parquet", "damaged"),
        (b"PK\x03\x04broken", "t.xlsx", "not a workbook"),
        ('[{"a": 1},\n{"a" 2}]', "t.json", "line 2: this is not valid JSON"),
    ],
)
def test_bad_files_get_a_clear_message(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_blocks_read_as_numbers_and_as_text_spell_a_name_alike(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"id,x\r11,1\r11,2\r11,3\r")
    assert read_table(tmp_path / "a.csv").text("id").to_list() == ["11"] * 3


def test_decimal_commas_beside_a_grouped_number(tmp_path):
    rows = ["1,5;2,5;", *["2,25;1,125;7,5"] * 30, "3,5;1.234;n/a"]
    (tmp_path / "a.csv").write_text("\n".join(["a;b;c", *rows]))
    table = read_table(tmp_path / "a.csv").typed()
    assert [table.row(i) for i in (0, 1, -1)] == [
        (1.5, 2.5, None),
        (2.25, 1.125, 7.5),
        (3.5, 1234, None),
    ]
