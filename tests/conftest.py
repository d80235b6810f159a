import os
import resource
import shutil
from contextlib import contextmanager

# Test processes run side by side, so none should claim every core for its matrix products.
for library in ("OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

import numpy as np  # noqa: E402
import polars as pl  # noqa: E402
import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from typica.cli import run  # noqa: E402

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def pumps():
    """Make a raw table of good pump runs, in which flow follows pressure."""

    def make(count, seed=0):
        rng = np.random.default_rng(seed)
        pressure = rng.normal(2.5, 0.2, count).round(2)
        return pl.DataFrame(
            {
                "serial": [f"P{seed}-{i:04}" for i in range(count)],
                "pressure": pressure,
                "flow": (1000 * pressure + rng.normal(0, 15, count)).round(1),
                "temperature": rng.normal(60, 3, count).round(1),
                "site": rng.choice(["Köln", "München", "Gießen"], count),
                "sealed": rng.random(count) < 0.5,
                "serviced": np.datetime64("2023-01-01") + rng.integers(400, size=count),
            }
        )

    return make


@pytest.fixture
def typica_cli(capsys, monkeypatch, tmp_path):
    """Run the command in a scratch folder; return its status, output and notes."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def full_disk():
    """Within `with full_disk(room)`, no file grows past `room` bytes. Warm the kernels first."""

    @contextmanager
    def limited(room=200):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()
