"""Installs into empty environments outside the checkout, by `make handover`; they need a network."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.handover

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
EXTRAS = PROJECT["project"]["optional-dependencies"]
TORCH = [line for line in PROJECT["dependency-groups"]["test"] if line.startswith("torch")]
# Root writes anywhere unless it gives that right up.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

GYM = """
import gymnasium, typica
agent = typica.agents.AIXI(gymnasium.make("FrozenLake-v1"), reward_range=(0, 1)).learn(200)
assert 0 <= agent.evaluate(50) <= 1
"""
SIAMESE = """
import numpy as np, typica
rows = np.random.default_rng(0).normal(size=(60, 4))
assert len(typica.similarity.Siamese(n_epochs=1).fit(rows, rows[:, 0] > 0).transform(rows)) == 60
"""
PANDAS = """
import pandas, typica
frame = pandas.read_csv("good.csv")
assert len(typica.learn(frame).check(frame).to_pandas()) == len(frame)
"""
REVIEW = """
import httpx, typica.web
with typica.web.Review("pump.typica", ["new.csv"]).serving(0) as server:
    assert "item" in httpx.get(server.link() + "card").json()
"""
USES = {
    "dask": ["typica check pump.typica new.csv --scheduler local -o findings"],
    "games": [GYM, "typica trial games --game FrozenLake-v1 --agent random --cycles 50"],
    "images": [
        "typica register photos/0.png photos/1.png -o moved --stages rigid",
        "typica fuse focus photos/0.png photos/1.png -o sharp.tif",
        "typica fuse blend photos/0.png photos/1.png -o both.png --compare --report r.html",
    ],
    "pandas": [PANDAS],
    "torch": [
        SIAMESE,
        "typica operator generate burgers -o b.npz --samples 20",
        "typica operator train b.npz -o b.typica --max-seconds 2",
    ],
    "vision": [
        "typica learn photos -o photos.typica --backbone backbone",
        "typica learn photos -o aligned.typica --backbone backbone --align",
        "typica check photos.typica odd.png --report r.html --masks masks",
    ],
    "web": [REVIEW],
}


def call(*command, status=0, **how):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **how)
    said = done.stdout + done.stderr
    assert done.returncode == status, said[-6000:]
    return said


def pip(*arguments):
    return call(sys.executable, "-m", "pip", *arguments, cwd=ROOT)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-deps", "-w", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def install(tmp_path):
    """Install into an empty environment that nobody may write to, and return its folder."""
    home = tmp_path / "environment"

    def into_empty(*requirements):
        call(sys.executable, "-m", "venv", "--without-pip", home)
        pip("--python", home / "bin" / "python", "install", *requirements)
        call("chmod", "-R", "a-w", home)
        assert "denied" in call(*UNPRIVILEGED, "touch", home / "lib" / "new", status=1)
        return home

    yield into_empty
    call("chmod", "-R", "u+w", home)
    shutil.rmtree(home)


@pytest.fixture
def use(tmp_path, pumps):
    """Run a command or a script as a new user, among sample files."""
    work = tmp_path / "work"
    (work / "photos").mkdir(parents=True)
    pumps(300).write_csv(work / "good.csv")
    pumps(20, 1).with_columns(pressure=9.4).write_csv(work / "new.csv")
    for number, photo in enumerate(np.random.default_rng(0).integers(99, 140, (8, 64, 64), "u1")):
        Image.fromarray(photo).save(work / "photos" / f"{number}.png")
    Image.fromarray(np.tri(64, dtype="u1") * 255).save(work / "odd.png")
    shutil.copytree(ROOT / "tests" / "stored" / "backbone", work / "backbone")

    def run(home, text, status=0):
        words = text.split() if text.startswith("typica") else ["python", "-c", text]
        env = {"HOME": str(work), "PATH": f"{home / 'bin'}:{os.defpath}", "LANG": "C.UTF-8"}
        return call(*UNPRIVILEGED, *words, status=status, cwd=work, env=env)

    return run


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_needs_no_extra(source, wheel, install, use, tmp_path):
    home = install(wheel if source == "wheel" else f"git+{ROOT.as_uri()}")
    use(home, "typica learn good.csv -o pump.typica")
    said = use(home, "typica check pump.typica new.csv -o f.xlsx --report r.html")
    assert "20 of 20 rows flagged" in said and "pressure 9.4 is far above" in said
    assert list((tmp_path / "work" / ".cache").rglob("*.nbi")), "kernels are compiled only once"
    assert "P AH1 M P" in use(home, "typica pronounce pump")
    assert "malignant" in use(home, "typica demo")
    for extra, command in [
        *[(extra, USES[extra][0]) for extra in ("dask", "images", "vision")],
        ("games", USES["games"][1]),
        ("web", "typica review pump.typica new.csv"),
    ]:
        assert f"'.[{extra}]'" in use(home, command, status=2)


@pytest.mark.parametrize("extra", EXTRAS)
def test_an_extra_works_alone(extra, wheel, install, use):
    needs_torch = any(line.startswith("torch") for line in EXTRAS[extra])
    home = install(f"{wheel}[{extra}]", *TORCH * needs_torch)
    if extra in ("dask", "web"):
        use(home, "typica learn good.csv -o pump.typica")
    for text in USES[extra]:
        assert "Traceback" not in use(home, text)


def test_the_lowest_versions_pass_the_tests(wheel, install, tmp_path):
    lowest = [line.replace(">=", "==") for line in PROJECT["project"]["dependencies"]]
    home = install(f"{wheel}[{','.join(EXTRAS)}]", *lowest, "--group", "test")
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    said = call(
        home / "bin" / "pytest", "-q", "-n", "auto", "--tb=short", "tests", cwd=ROOT, env=env
    )
    assert " passed" in said
