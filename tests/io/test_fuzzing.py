"""Whatever the bytes, a table is learned and checked, or refused in words."""

import gzip
import io
import os

import numpy as np
import pytest

import typica

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 25))
SCRAPS = [
    *(b"", b"\n", b"\r", b"\r\n\r\n", b",", b";", b"\t", b"|", b'"', b"'", b"\0", b"\xff", b"\\"),
    *(b"{", b"}", b"[", b"]", b":", b"[[]]", b"{}", b"null", b"NaN", b"-inf", b"1e999", b"9" * 400),
    *(b"1e308", b"5e-324", b"1,234", b"sep=\n", b'sep="\n', b"*", b"^a$", b"Total", b"\\ud800"),
    *(b"0000-00-00", b"9999-12-31 24:60", b"01/02/03", "٣²\ufeff\u2028".encode()),
]


def saved(table, form):
    buffer = io.BytesIO()
    if form == "semicolons":
        return b"Pump tests\n\n" + table.write_csv(separator=";", decimal_comma=True).encode()
    getattr(table, f"write_{form}")(buffer)
    return buffer.getvalue()


def mangled(data, rng):
    for _ in range(rng.integers(1, 5)):
        start = int(len(data) * rng.random() ** 3)  # The layout is decided near the top.
        end = start + rng.choice([0, 1, 5, 40, len(data)], p=[0.3, 0.3, 0.2, 0.15, 0.05])
        scrap = SCRAPS[rng.integers(len(SCRAPS))]
        if rng.random() < 0.3:
            data = data.replace(data[start : start + rng.integers(1, 3)] or b",", scrap)
        else:
            data = data[:start] + scrap + data[end:]
    return gzip.compress(data)[: -rng.integers(9) or None] if rng.random() < 0.05 else data


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("form", ["csv", "semicolons", "json", "ndjson", "parquet", "excel"])
def test_read_or_refused(form, pumps, tmp_path):
    table, path, refused = pumps(24), tmp_path / "table", 0
    monitor, data = typica.learn(table), saved(table, form)
    for seed in range(ROUNDS):
        path.write_bytes(mangled(data, np.random.default_rng(seed)))
        for job in monitor.check, typica.learn:
            try:
                assert repr(job(path))
            except typica.InputError:
                refused += 1
    assert refused
