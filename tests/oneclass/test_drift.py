import numpy as np
import pandas as pd
import pytest

from typica import storage
from typica.oneclass import DriftDetector


def awkward(rng, count):
    """Heavy tails, ties, a rare event, a constant, gaps and a category."""
    tail = rng.standard_cauchy(count)
    gappy = np.where(rng.random(count) < 0.2, np.nan, tail + rng.normal(size=count))
    rest = (
        rng.poisson(1, count),
        rng.random(count) < 0.01,
        np.ones(count),
        rng.integers(4, size=count),
    )
    return np.column_stack([tail, gappy, *rest])


def tied(rng, count, correlation=0.8):
    return rng.multivariate_normal(
        [0, 0, 0], [[1, correlation, 0], [correlation, 1, 0], [0, 0, 1]], count
    )


@pytest.mark.parametrize(("good", "horizon"), [(12, None), (300, None), (300, 1500)])
def test_the_false_alarm_rate_holds_over_whole_runs(good, horizon):
    rng = np.random.default_rng(0)
    detector = DriftDetector(false_alarms=0.2, horizon=horizon, categorical_features=[5])
    alarms = [detector.fit(awkward(rng, good)).detect(awkward(rng, 1500)) for _ in range(150)]
    assert 0 < np.mean([alarm is not None for alarm in alarms]) <= 0.2


@pytest.mark.parametrize(
    ("move", "change", "columns"),
    [
        (lambda rng: tied(rng, 500) + np.array([0, 0, 1]), "level", {2}),
        (lambda rng: tied(rng, 500) * [1, 1, 2], "spread", {2}),
        (lambda rng: tied(rng, 500) * [1, 1, 0], "spread", {2}),
        (lambda rng: tied(rng, 500, 0), "relation", {0, 1}),
    ],
)
def test_finds_and_names_each_kind_of_change(move, change, columns):
    rng = np.random.default_rng(1)
    drift = DriftDetector().fit(tied(rng, 2000)).detect(np.vstack([tied(rng, 1000), move(rng)]))
    assert 1000 <= drift.row < 1100
    assert 850 < drift.start < 1030
    assert (drift.change, set(drift.columns)) == (change, columns)


def test_a_stream_gives_the_same_alarm_however_it_is_cut_up_or_stored(tmp_path):
    rng = np.random.default_rng(0)
    good, stream = (pd.DataFrame(tied(rng, n), columns=list("abc")) for n in (500, 400))
    stream.loc[200:, "c"] += 1.5
    detector = DriftDetector().fit(good)
    whole = detector.detect(stream)
    assert whole.columns == ("c",)
    assert detector.update(stream[:150]) is None
    storage.save(detector, tmp_path / "m")
    detector = storage.load(tmp_path / "m")
    alarms = [detector.update(row) for row in stream[150:].to_dict("records")]
    assert alarms.index(whole) == whole.row - 150
    assert detector.drift_ == alarms[-1] == whole
    assert detector.reset().update(stream[:150]) is None
    assert detector.score(stream) < -20 < -3 < detector.score(stream[:200])
