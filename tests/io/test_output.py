import csv

import openpyxl
import polars as pl
import pytest

from typica import InputError
from typica.io import write_table

RISKY = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "http://example.com", "007"]
TABLE = pl.DataFrame({"=name": RISKY, "value": [-1.5] * 7, "text": ["-1.5"] * 7})


def test_formulas_stay_text_in_csv(tmp_path):
    write_table(TABLE, tmp_path / "t.csv")
    with open(tmp_path / "t.csv", newline="") as file:
        names, values, texts = zip(*csv.reader(file), strict=True)
    assert list(names) == ["'=name", *("'" + cell for cell in RISKY[:5]), *RISKY[5:]]
    assert values[1] == texts[1] == "-1.5"


def test_formulas_stay_text_in_excel(tmp_path):
    write_table([TABLE[:3], TABLE[3:]], tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert [(c.value, c.data_type, c.hyperlink) for c in sheet["A"]] == [
        (t, "s", None) for t in ["=name", *RISKY]
    ]
    assert sheet["B8"].value == -1.5


@pytest.mark.parametrize(
    ("name", "read"), [("t.parquet", pl.read_parquet), ("t.JSONL", pl.read_ndjson)]
)
def test_data_formats_keep_every_cell(tmp_path, name, read):
    write_table([TABLE[:3], TABLE[3:]], tmp_path / name)
    assert read(tmp_path / name).equals(TABLE)


def test_what_excel_cannot_hold_is_refused_not_cut(tmp_path):
    with pytest.raises(InputError, match="too long for Excel"):
        write_table(pl.DataFrame({"a": ["x" * 40_000]}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())
