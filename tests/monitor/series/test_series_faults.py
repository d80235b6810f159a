import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import typica
from typica.monitor.series import layout as at
from typica.monitor.series.tracking import trace


def flags(monitor, new):
    return monitor.check(new).table["flagged"].to_numpy()


def changed(new, name, change, start=1000, end=1300):
    values = new[name].to_numpy().copy()
    values[start:end] = change(values[start:end])
    return new.with_columns(pl.Series(name, values, nan_to_null=True))


def one_channel(values):
    time = np.datetime64("2024-01-01", "us") + np.arange(len(values)) * np.timedelta64(1, "s")
    return pl.DataFrame({"time": time, "value": values})


def test_a_healthy_plant_is_quiet(learned):
    monitor, new = learned
    findings = monitor.check(new)
    assert monitor.kind == "series" and "Read as a series" in repr(monitor)
    assert "daily cycle" in repr(monitor) and "follows flow" in repr(monitor)
    assert "false incidents a day" in repr(findings)
    assert findings.flagged_count <= 0.01 * len(new) and not findings.alarming


@pytest.mark.parametrize(
    ("name", "change", "words", "share"),
    [
        ("hum", lambda v: v + 0.2, "hum has averaged", 0.9),
        ("heat", lambda v: v - 4, "at this time of day", 0.95),
        ("hum", lambda v: 3 + 3 * (v - 3), "hum has varied", 0.85),
        ("hum", lambda v: v[0], "hum has been stuck", 0.95),
        ("hum", lambda v: np.nan, "hum has been empty", 0.95),
        ("flow", lambda v: v[::-1], "does not go with", 0.9),
    ],
    ids=["shift", "against the cycle", "variance", "stuck", "silent", "relation"],
)
def test_a_fault_is_one_incident_that_ends_with_it(learned, name, change, words, share):
    monitor, new = learned
    findings = monitor.check(changed(new, name, change))
    flagged = findings.table["flagged"].to_numpy()
    assert flagged[1000:1300].mean() >= share and flagged[1340:].mean() <= 0.01
    assert findings.table["reason"][1000:1300].str.contains(words).sum() > 30
    largest = findings.incidents.sort("rows").row(-1, named=True)
    assert name in largest["channels"] and largest["rows"] > 200
    assert new["time"][995] <= largest["start"] < largest["end"] <= new["time"][1340]


@pytest.mark.parametrize("size", [1, 1e6, np.inf])
def test_a_spike_flags_its_own_row_only(learned, size):
    monitor, new = learned
    flagged = flags(monitor, changed(new, "hum", lambda v: v + size, 1000, 1001))
    assert np.flatnonzero(flagged & ~flags(monitor, new)).tolist() == [1000]


def processes(name, count, rng):
    noise, steps = rng.normal(size=count), np.arange(count)
    return {
        "noise": noise,
        "slow": lfilter([1], [1, -0.98], noise),
        "walk": noise.cumsum(),
        "trend": noise + steps / 200,
        "faint trend": noise + steps / 2500,
        "heavy tails": rng.standard_t(3, count),
        "counts": rng.poisson(0.3, count).astype(float),
        "beat": np.sin(steps / 7) + 0.02 * noise,
        "constant": np.full(count, 7.0),
    }[name]


@pytest.mark.parametrize(
    "name",
    ["noise", "slow", "walk", "trend", "faint trend", "heavy tails", "counts", "beat", "constant"],
)
def test_the_rate_holds(name):
    rates = []
    for seed in range(6):
        rows = one_channel(processes(name, 9000, np.random.default_rng(seed)))
        rates.append(flags(typica.learn(rows[:3000], "series"), rows[3000:]).mean())
    assert np.mean(rates) <= 0.01


@pytest.mark.parametrize(
    ("name", "slope"), [("noise", 1 / 800), ("trend", 3 / 200), ("slow", 1 / 40), ("walk", 0.7)]
)
def test_wear_beyond_the_good_drift_is_found(name, slope):
    for seed in range(3):
        values = processes(name, 6000, np.random.default_rng(seed))
        rows = one_channel(values + slope * np.maximum(np.arange(6000) - 3000, 0))
        assert flags(typica.learn(rows[:3000], "series"), rows[3000:])[-500:].mean() > 0.8


def test_a_fault_within_the_range_of_a_beat_is_found():
    values = processes("beat", 4000, np.random.default_rng(0))
    values[3520] -= 0.4 * np.sign(values[3520])
    rows = one_channel(values)
    assert flags(typica.learn(rows[:3000]), rows[3000:])[520]


def test_a_weekly_cycle_knows_a_sunday_from_a_monday():
    hours = np.arange(24 * 7 * 8)
    busy = (hours // 24 % 7 < 5) * np.sin(np.pi * (hours % 24) / 24) ** 2
    values = 10 + 50 * busy + np.random.default_rng(0).normal(size=len(hours))
    values[-24:] = values[-168:-144]
    time = np.datetime64("2024-01-01", "us") + hours * np.timedelta64(1, "h")
    rows = pl.DataFrame({"time": time, "calls": values})
    flagged = flags(typica.learn(rows[:840]), rows[840:])
    assert flagged[-18:-6].all() and flagged[:-24].mean() <= 0.01


def test_no_result_depends_on_a_later_row(learned, faulty):
    whole = learned[0].check(faulty).table
    for end in (1, 301, 850):
        assert learned[0].check(faulty[:end]).table.equals(whole[:end])


def test_what_continues_the_good_rows_needs_no_warm_up():
    values = processes("walk", 3100, np.random.default_rng(1))
    values[3000:] -= 15 * np.sign(values[2999] - values[:3000].mean())
    rows = one_channel(values)
    monitor = typica.learn(rows[:3000])
    assert flags(monitor, rows[3000:])[0]
    assert not flags(monitor, rows[3000:].with_columns(pl.col("time").dt.offset_by("1d")))[0]


def test_adapting_follows_drift_but_not_a_fault():
    rng = np.random.default_rng(0)
    values = rng.normal(size=14_000) + np.maximum(np.arange(14_000) - 2000, 0) / 1500
    values[10_000:] += 5
    rows = one_channel(values)
    monitor = typica.learn(rows[:2000], "series")
    flagged = np.array([f["flagged"] for f in monitor.stream(adapt=True).push(rows[2000:])])
    assert flags(monitor, rows[2000:10_000]).mean() > 0.5
    assert flagged[:8000].mean() <= 0.01 and flagged[8000:].mean() > 0.99


def test_features_match_a_naive_twin():
    values = np.random.default_rng(0).normal(size=600)
    traits = np.zeros((1, at.TRAITS))
    traits[0, at.ABOVE : at.CHANNELS] = 1e200
    traits[0, [at.DEPTH, at.MEAN_STEP, at.MEAN_SURPRISE]] = 5, 1, 1
    features = trace(values, values, np.append(np.inf, np.ones(599)), traits, 1)

    def mean(of, window):
        start = window // 2 or 1
        later = pl.Series([of[:start].mean(), *of[start:]]).ewm_mean(span=window, adjust=False)
        return np.append(np.cumsum(of[: start - 1]) / np.arange(1, start), later)

    for k, window in enumerate(at.WINDOWS):
        np.testing.assert_allclose(features[k, window:], mean(values, window)[window:], atol=1e-12)
    change = mean(values, 4)[1:] - mean(mean(values, 4), 64)[:-1]
    np.testing.assert_allclose(features[at.CHANGE + 1, 9:], change[8:], atol=1e-12)
    steps = np.abs(np.diff(values))
    np.testing.assert_allclose(features[at.UNREST, 17:], mean(steps, 16)[16:])


def test_a_glitch_in_the_good_rows_blinds_nothing(plant):
    rows = plant(4000)
    monitor = typica.learn(changed(rows[:2000], "hum", lambda v: -9999, 1500, 1502))
    assert "Left out 2 values far from all others" in repr(monitor)
    assert flags(monitor, changed(rows[2000:], "hum", lambda v: v + 0.3))[1000:1300].mean() > 0.9


def test_suspect_stretches_can_be_dropped(plant):
    rows = plant(4000).select("time", "hum")
    good = changed(rows[:2000], "hum", lambda v: v + 0.8, 1800, 1900)
    new = changed(rows[2000:], "hum", lambda v: v + 0.3)
    assert flags(typica.learn(good, "series"), new)[1000:1300].mean() < 0.5
    assert flags(typica.learn(good, "series", drop_suspects=True), new)[1000:1300].mean() > 0.9
