"""Input past a limit is refused in a process that could not hold it."""

import gzip
import subprocess
import sys
import zipfile

import openpyxl
import pytest

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (900 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
from typica.cli import main
main(sys.argv[1:])
"""


def packed_rows(path):
    member = gzip.compress(b"1,2\n" * 4_000_000)
    path.write_bytes(member * 200)  # 3.2 GB


def packed_zip(entry):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(entry, b" " * 120_000_000)

    return write


def far_corner(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


FILES = {
    "wide.csv": lambda path: path.write_text(("1," * 2_000_000 + "\n") * 3),
    "cell.csv": lambda path: path.write_text("a,b\n" + "1,2\n" * 300 + "1," + "x" * 2_000_000),
    "line.csv": lambda path: path.write_text("x" * 50_000_000),
    "deep.json": lambda path: path.write_text("[" * 1_000_000),
    "deep.jsonl": lambda path: path.write_text(('{"a":' * 40 + "1" + "}" * 40 + "\n") * 9),
    "bomb.csv.gz": packed_rows,
    "bomb.xlsx": packed_zip("xl/worksheets/sheet1.xml"),
    "corner.xlsx": far_corner,
    "bomb.typica": packed_zip("model.json"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.parametrize("name", FILES)
def test_refused_under_a_memory_cap(tmp_path, name):
    FILES[name](tmp_path / name)
    command = ["show", name] if name.endswith("typica") else ["learn", name, "-o", "m"]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2
    (message,) = done.stderr.splitlines()
    assert name in message
    assert "limit" in message
