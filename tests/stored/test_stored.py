"""Files as released must open in every later release, and give the same results."""

import json
import re
import runpy
import shutil
import zipfile
from pathlib import Path

import pytest

import typica
from typica.monitor.learning import KINDS
from typica.storage.classes import stored_names
from typica.storage.records import Records

HERE = Path(__file__).parent
results = runpy.run_path(str(HERE / "cases.py"))["results"]
methods = runpy.run_path(str(HERE / "methods.py"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_released_model_gives_its_results(kind):
    found, expected = results(kind), json.loads((HERE / f"{kind}.json").read_text())
    assert found["strangeness"] == pytest.approx(expected["strangeness"], rel=2e-3, abs=1e-3)
    assert found["p_value"] == pytest.approx(expected["p_value"], abs=0.03)


@pytest.mark.parametrize("name", methods["CASES"])
def test_a_released_method_gives_its_results(name):
    expected = json.loads((HERE / "methods" / "results.json").read_text())[name]
    if not isinstance(expected, str):
        # Curves are judged in float32, where another BLAS moves a score by most of a percent.
        expected = pytest.approx(expected, rel=3e-2 if "curves" in name else 2e-3, abs=1e-3)
    assert methods["results"](name) == expected


def test_every_class_that_can_be_stored_is_in_a_released_file():
    indexes = (zipfile.Path(path, "model.json").read_text() for path in HERE.rglob("*.typica"))
    pinned = {name for index in indexes for name in re.findall(r'"class": "([^"]+)"', index)}
    assert set(stored_names()) - pinned <= {"modes.Curves"}  # No model holds one.


def test_released_verdicts_still_teach_a_model(tmp_path):
    path = shutil.copy(HERE / "table.verdicts", tmp_path)
    with Records(path, "review", create=False) as records:
        assert [record.body["choice"] for record in records.read()] == ["fault"]
    refined = typica.load(HERE / "table.typica").refine(path)
    assert refined.check({"x": [9.0], "y": [0.0], "site": ["b"]}).table["flagged"][0]


def test_a_released_trial_keeps_its_games(tmp_path):
    path = shutil.copy(HERE / "imitation.trial", tmp_path)
    with typica.trials.ImitationGame("eliza", path, beat=0) as trial:
        assert trial.view("judge 1")["right"] == [True]
