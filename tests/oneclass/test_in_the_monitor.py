"""The detectors behind `--detector`, and drift in `check`."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.covariance import EllipticEnvelope

import typica
from typica.base.errors import InputError
from typica.oneclass import SVDD
from typica.oneclass.guarded.joints import DETECTORS


@pytest.mark.parametrize(
    "detector",
    [*(name for name in DETECTORS if name != "poisson"), SVDD(nu=0.2), "K-Means"],
    ids=str,
)
def test_every_detector_gets_calibration_reasons_and_the_model_file(detector, pumps, tmp_path):
    learned = typica.learn(pumps(1000), "table", 0.05, detector=detector)
    learned.save(tmp_path / "m")
    new = pumps(1500, seed=1)
    new[0, "temperature"], new[1, "flow"], new[1, "pressure"] = 95.0, 2300.0, 2.7
    found = typica.load(tmp_path / "m").check(new).table
    assert found.equals(learned.check(new).table)
    assert 0.02 < found["flagged"].mean() < 0.075
    assert found["reason"][0].startswith("temperature 95 is")
    assert all(word in found["reason"][1] for word in ("flow", "pressure", "does not go with"))


@pytest.mark.parametrize("detector", [name for name in DETECTORS if name != "poisson"])
def test_a_gross_fault_is_flagged_with_twenty_good_rows(detector):
    good = np.random.default_rng(0).normal(size=(20, 3))
    found = typica.learn(good, "table", detector=detector).check(np.array([[0, 0, 0], [0, 99, 0]]))
    assert found.table["flagged"].to_list() == [False, True]


def test_the_choice_matters_on_a_ring():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 300)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.05, (300, 2))
    flagged = [
        typica.learn(ring, "table", detector=detector).check(np.zeros((1, 2))).flagged_count
        for detector in ("knn", "gaussian")
    ]
    assert flagged == [1, 0]


def test_poisson_sees_the_counts_and_refuses_measurements(pumps):
    counts = np.random.default_rng(0).poisson([3, 50], (300, 2))
    monitor = typica.learn(counts, "table", detector="poisson")
    rates = monitor.normal.groups[0].model.joint.detector.rates_
    assert rates == pytest.approx(counts.mean(axis=0), rel=0.01)
    with pytest.raises(InputError, match="is for counts"):
        typica.learn(pumps(50), detector="poisson")


@pytest.mark.filterwarnings("ignore")
def test_another_librarys_estimator_works_but_cannot_be_saved(tmp_path):
    good = np.random.default_rng(0).normal(size=(8, 2))
    monitor = typica.learn(good, "table", detector=EllipticEnvelope(random_state=0))
    assert monitor.check(np.array([[0, 0], [99, 0]])).table["flagged"].to_list() == [False, True]
    with pytest.raises(TypeError, match="cannot hold a .*ForeignEstimator"):
        monitor.save(tmp_path / "m")


@pytest.mark.parametrize(
    ("name", "words"), [("svd", "Did you mean 'svdd'"), ("PUClassifier", "needs unlabelled rows")]
)
def test_a_wrong_name_gets_one_message(typica_cli, pumps, name, words):
    pumps(30).write_csv("good.csv")
    status, _, notes = typica_cli("learn", "good.csv", "-o", "m", "--detector", name)
    assert (status, words in notes) == (2, True)


@pytest.fixture(scope="module")
def monitor(pumps):
    return typica.learn(pumps(1500))


def warmed(rows, where, by):
    return rows.with_columns(pl.col("temperature") + pl.Series(by * where))


def test_odd_rows_and_sorting_are_no_change_in_the_process(monitor, pumps):
    new = pumps(1500, seed=1)
    odd = monitor.check(warmed(new, np.arange(1500) < 45, 40))
    assert odd.too_many
    for findings in odd, monitor.check(new.sort("pressure")):
        assert "No sign of a change" in str(findings)


def test_a_moved_process_is_named_with_its_onset(monitor, pumps):
    new = pumps(1500, seed=1)
    summary = str(monitor.check(warmed(new, np.arange(1500) >= 900, 5)))
    assert "has moved, in about the last 40% of the rows" in summary
    assert "the level of temperature" in summary


def test_a_changed_relation_shows_though_no_column_has_shifted(monitor, pumps):
    new = pumps(1500, seed=1).with_columns(pl.col("flow").shuffle(0))
    summary = str(monitor.check(new))
    assert "how flow and pressure go" in summary or "how pressure and flow go" in summary
    assert "shifted as a whole" not in summary


def test_the_default_check_does_not_import_scikit_learn(monitor, pumps, tmp_path):
    monitor.save(tmp_path / "m")
    pumps(100).write_csv(tmp_path / "new.csv")
    code = "import sys, typica; print(typica.load('m').check('new.csv'), 'sklearn' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert "No sign of a change" in done.stdout
    assert done.stdout.endswith("False\n")
