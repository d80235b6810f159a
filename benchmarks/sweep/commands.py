"""Whole commands on generated inputs of a usual size and of ten times that, with peak memory."""

import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image
from scipy import ndimage

from benchmarks.harness import TYPICA, options, print_table, whole_process

WORDS = [
    f"{a}{b}{c}" for a in "bdfklmnprst" for b in ("a", "e", "io", "ou") for c in ("ll", "nt", "rd")
]
COMMANDS = {
    "10,000 rows by 12": [
        "learn table.csv -o table",
        "check table table.csv -o f.csv --report r.html",
        "show table --report r.html",
        "rules table.csv --target grade",
    ],
    "20,000 steps by 4": ["learn series.csv -o series", "check series series.csv -o f.csv"],
    "500 curves of 100": [
        "learn curves.csv -o curves",
        "check curves curves.csv",
        "modes curves.csv",
    ],
    "50,000 lines": ["learn app.log -o logs", "check logs app.log -o f.csv"],
    "200 documents": ["learn documents -o texts", "check texts documents", "summarize book.txt"],
    "256 by 256 pixels": ["register a.png b.png -o moved", "fuse focus a.png b.png -o sharp.png"],
}


def write_inputs(scale):
    rng = np.random.default_rng(scale)
    rows = rng.normal(size=(10_000 * scale, 11)) @ rng.normal(size=(11, 11))
    grade = np.where((rows[:, 0] > 1) & (rows[:, 1] < 2), "high", "low")
    pl.DataFrame(rows.round(3)).with_columns(grade=grade).write_csv("table.csv")
    steps = np.arange(20_000 * scale)
    waves = np.sin(steps[:, None] / [30, 50, 70, 110]) + rng.normal(0, 0.1, (len(steps), 4))
    pl.DataFrame(waves.round(3)).with_columns(time=steps).write_csv("series.csv")
    curves = ndimage.gaussian_filter1d(rng.normal(size=(500 * scale, 100)), 6)
    pl.DataFrame(curves.round(4), list(map(str, range(100)))).write_csv("curves.csv")
    verbs, moments = rng.choice(WORDS[:20], 50_000 * scale), np.datetime64("2024-01-01T00:00:00")
    lines = (
        f"{moments + n} INFO {verb} job {n % 977} in {n % 31} ms" for n, verb in enumerate(verbs)
    )
    Path("app.log").write_text("\n".join(lines))
    Path("documents").mkdir()
    texts = [
        " ".join(" ".join(rng.choice(WORDS, 14)).capitalize() + "." for _ in range(12))
        for _ in range(200 * scale)
    ]
    for number, text in enumerate(texts):
        Path("documents", f"{number}.txt").write_text(text)
    Path("book.txt").write_text("\n\n".join(texts))
    side = round(256 * scale**0.5)
    scene = (128 + 400 * ndimage.gaussian_filter(rng.normal(size=(side, side)), 3)).clip(0, 255)
    for name, shift in ("a.png", 0), ("b.png", 3):
        Image.fromarray(np.roll(scene, shift, 0).astype(np.uint8)).save(name)


def sweep(folder, scale, cache):
    folder.mkdir()
    os.chdir(folder)
    write_inputs(scale)
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return [whole_process(*TYPICA, *c.split(), env=env) for cs in COMMANDS.values() for c in cs]


if __name__ == "__main__":
    options(__doc__)
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        runs = [sweep(home / str(i), scale, home / "cache") for i, scale in enumerate((1, 1, 10))]
    labels = [(f"`{command}`", size) for size, commands in COMMANDS.items() for command in commands]
    rows = [
        [*label, *(f"{run[0]:.1f}" for run in three), *(f"{run[1]:.0f}" for run in three[1:])]
        for label, *three in zip(labels, *runs, strict=True)
    ]
    print_table(["command", "1x is", "first run, s", "1x, s", "10x, s", "1x, MB", "10x, MB"], rows)
