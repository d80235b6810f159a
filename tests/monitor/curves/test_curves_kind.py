import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import typica
from typica.monitor.curves import judges

TIMES = np.arange(100.0)


def strokes(count, seed=0, points=100):
    rng, unit = np.random.default_rng(seed), np.linspace(0, 1, points)
    peak = rng.normal(10, 0.4, (count, 1)) * np.exp(-(((unit - 0.6) / 0.15) ** 2))
    return peak + rng.normal(2, 0.2, (count, 1)) * unit + rng.normal(0, 0.05, (count, points))


def wide(values):
    return pl.DataFrame(values, [str(i) for i in range(values.shape[1])], orient="row")


def long(curves, time=lambda curve, points: np.arange(points)):
    frames = [
        {"stroke": f"s{i}", "time": time(i, len(c)), "force": c} for i, c in enumerate(curves)
    ]
    return pl.concat(map(pl.DataFrame, frames))


def uneven(count, seed):
    lengths = np.random.default_rng(seed).integers(80, 120, count)
    return [strokes(1, [seed, i], points)[0] for i, points in enumerate(lengths)]


def sparse(count, seed):
    rng = np.random.default_rng(seed)
    ids = np.repeat(np.arange(count), rng.integers(3, 9, count))
    times, (level, slope) = rng.random(len(ids)) * 10, rng.normal(size=(2, count))
    values = 50 + 3 * level[ids] + (2 + 0.3 * slope[ids]) * times + rng.normal(0, 0.5, len(ids))
    return pl.DataFrame({"id": ids, "t": times, "value": values})


def reasons(monitor, new):
    return monitor.check(new).table["reason"].to_list()


@pytest.fixture(scope="module")
def monitor():
    return typica.learn(wide(strokes(200)))


@pytest.mark.parametrize(("size", "how"), [(1.5, "too high"), (-1.5, "too low")])
def test_the_reason_says_where_and_how(monitor, size, how):
    new = strokes(1, 1)
    new[0, 31:45] += size
    assert monitor.kind == "curves"
    assert reasons(monitor, wide(new))[0].startswith(f"{how} between 31 and 44: ")


def test_each_sort_of_fault_has_its_own_words(monitor):
    new = strokes(8, 2)
    new[0, 20] += 1
    new[1, 5:35] += np.random.default_rng(0).normal(0, 0.6, 30)
    new[2, 40:70] = 3.25
    new[3] = np.concatenate([new[3, :8], new[3, :-8]])
    new[4, 30:70] = np.nan
    new[5] *= 0.1
    new[6] = np.nan
    new[7, 50] = 1e300
    expected = [
        "too high at 20: ",
        r"too noisy between \d and 3\d$",
        "stuck at 3.25 between 40 and 69$",
        "late by about [78]$",
        "no values between 30 and 69$",
        "too flat: ",
        "the curve has no values$",
        "too high at 50: ",
    ]
    for pattern, reason in zip(expected, reasons(monitor, new), strict=True):
        assert re.match(pattern, reason or ""), reason


def test_a_dent_inside_the_band_is_found_and_a_lone_gap_is_not_a_fault(monitor):
    new = np.tile(strokes(200).mean(axis=0), (2, 1)) + np.random.default_rng(1).normal(0, 0.04, 100)
    new[0, 58:62] -= 0.55
    new[1, [10, 60]] = np.nan
    assert reasons(monitor, new) == ["too low between 58 and 61, given the rest of the curve", None]


@pytest.mark.parametrize("good_count", [20, 100])
def test_false_alarms_hold_over_many_fits(good_count):
    new = strokes(300, 99, 30)
    fits = [typica.learn(strokes(good_count, seed, 30), "curves") for seed in range(25)]
    p_values = np.concatenate([fit.check(new, 1e-6).table["p_value"] for fit in fits])
    assert 0.03 < (p_values <= 0.1).mean() < 0.125
    assert (p_values <= 0.01).mean() < 0.016


def test_false_alarms_hold_where_only_some_good_curves_are_kept(monkeypatch):
    monkeypatch.setattr(judges, "_MOST_KEPT", 200)
    fit = typica.learn(strokes(1500, 0, 30), "curves", 0.05)
    assert 0.035 < fit.check(strokes(2000, 1, 30)).table["flagged"].mean() < 0.065


def test_long_wide_array_and_saved_model_agree(monitor, tmp_path):
    new = strokes(6, 3)
    expected = monitor.check(wide(new)).table["strangeness"]
    monitor.save(tmp_path / "press.typica")
    from_long = typica.learn(long(strokes(200)))
    for model in typica.load(tmp_path / "press.typica"), from_long:
        for source in new, long(new), wide(new):
            np.testing.assert_allclose(
                model.check(source).table["strangeness"], expected, rtol=1e-3
            )
    assert from_long.check(long(new)).table["item"].to_list() == [f"s{i}" for i in range(6)]


def test_curves_of_unequal_length_are_stretched_and_their_length_is_judged():
    fit = typica.learn(uneven(150, 0))
    assert "stretched to one length" in repr(fit)
    assert fit.check(uneven(300, 1), 0.05).table["flagged"].mean() < 0.09
    bumped = strokes(1, 5, 110)[0]
    bumped[20:30] += 2
    slow, high = reasons(fit, [strokes(1, 5, 300)[0], bumped])
    assert slow.startswith("too long: it spans 299")
    assert re.match(r"too high between (19|20)\.?\d* and 29", high)


def test_cut_off_curves_keep_their_times_and_short_rows_are_read(tmp_path):
    ends = np.random.default_rng(0).integers(70, 101, 60)
    rows = [TIMES, *(values[:end] for values, end in zip(strokes(60), ends, strict=True))]
    (tmp_path / "good.csv").write_text("\n".join(",".join(f"{v:g}" for v in row) for row in rows))
    fit = typica.learn(tmp_path / "good.csv", "curves")
    assert "60 good curves" in repr(fit) and "stretched" not in repr(fit)
    assert fit.check(tmp_path / "good.csv").table["line"].to_list() == list(range(2, 62))


def test_time_stamps_count_from_each_curve_s_start():
    def clock(curve, points):
        return [datetime(2024, 1, 1) + timedelta(hours=curve, seconds=s) for s in range(points)]

    new = strokes(2, 4)
    new[1, 31:45] += 2
    fit = typica.learn(long(strokes(60), clock))
    assert reasons(fit, long(new, clock))[1].startswith("too high between 31 and 44")


def test_a_day_of_load_is_explained_in_clock_times(tmp_path):
    header = [f"{i // 4:02}:{i % 4 * 15:02}" for i in range(96)]
    values = strokes(61, 0, 96)
    values[60, 8:13] += 2
    days = pl.DataFrame(values, header).insert_column(
        0, pl.Series("day", [f"d{i}" for i in range(61)])
    )
    days[:60].write_csv(tmp_path / "good.csv")
    found = typica.learn(tmp_path / "good.csv").check(days[60]).table
    assert found["item"][0] == "d60" and found["reason"][0].startswith(
        "too high between 02:00 and 03:00"
    )


def test_the_channel_at_fault_is_named():
    def two(count, seed):
        return long(strokes(count, seed)).with_columns(heat=1000 * strokes(count, seed + 1).ravel())

    fit, spoilt = typica.learn(two(60, 0)), pl.col("time").is_between(10, 20)
    new = two(1, 7).with_columns(pl.col("heat") - 2000 * spoilt)
    assert reasons(fit, new)[0].startswith("heat too low between 10 and 20")
    with pytest.raises(typica.InputError, match="had 'heat'"):
        fit.check(new.drop("heat"))


def test_sparse_curves_are_judged_by_their_modes(tmp_path):
    typica.learn(sparse(300, 0)).save(tmp_path / "visits.typica")
    fit = typica.load(tmp_path / "visits.typica")
    assert 0.02 < fit.check(sparse(1000, 1), 0.05).table["flagged"].mean() < 0.08
    times = np.array([1.0, 3, 5, 7, 9])
    dip, late = (
        (times, 50 + 2 * times - 6 * (times == 5)),
        (times * 3, np.full(5, 70) - 10 * (times < 2)),
    )
    found = reasons(fit, [dip, (times, 80 + 2 * times), late])
    assert found[0] == "too low at 5, given the rest of the curve"
    assert found[1].startswith("too high between 1 and 9") and "a value at 27" in found[2]
    fit.check([dip]).report(tmp_path / "visits.html")


def test_each_group_has_its_own_normal():
    good = wide(np.vstack([strokes(40), 2 * strokes(40, 1)])).with_columns(
        die=np.repeat(["A", "B"], 40)
    )
    new = wide(strokes(3, 2)).with_columns(die=pl.Series(["a", "B", "C"]))
    found = reasons(typica.learn(good, by="die"), new)
    assert found[0] is None and found[1].endswith("(for die 'B')") and "never seen" in found[2]


def test_suspects_and_copies_among_the_good_curves():
    good = strokes(80)
    good[7, 31:45] += 4
    fit = typica.learn(np.vstack([good, good[10:50]]), "curves", drop_suspects=True)
    assert [place for place, _ in fit.normal.suspects] == ["curve 7"]
    assert "too high between 31 and 44" in repr(fit) and "40 exact copies" in repr(fit)
    assert fit.check(strokes(300, 1), 0.05).table["flagged"].mean() < 0.12


def test_identical_good_curves_flag_only_another_one():
    same = np.tile(np.sin(TIMES / 9), (30, 1))
    assert typica.learn(same, "curves").check(same[:2] + np.array([[0], [0.5]])).table[
        "flagged"
    ].to_list() == [False, True]


def test_other_tables_are_left_alone(pumps):
    rng = np.random.default_rng(0)
    machines = long(strokes(12)).rename({"stroke": "machine"})
    repeated = pl.DataFrame(
        {"id": np.arange(300) // 5, "age": rng.random(300), "x": rng.random(300)}
    )
    for table in pumps(50), wide(rng.normal(size=(50, 20))), strokes(20), machines, repeated:
        assert typica.monitor.curves.claims(typica.monitor.kind.Examples(table)) is None


def test_the_commands_from_files_to_reports(typica_cli, tmp_path):
    wide(strokes(60)).write_csv("good.csv")
    new = strokes(3, 1)
    new[1, 31:45] += 2
    spoilt = pl.Series("5", ["0.1", "0.1", "ERR"])
    wide(new).with_columns(spoilt).write_csv("new.csv")
    assert "60 good curves (kind: curves)" in typica_cli("learn", "good.csv", "-o", "m.typica")[1]
    status, output, _ = typica_cli("check", "m.typica", "new.csv", "--report", "new.html", "--fail")
    assert (
        status == 1 and "too high between 31 and 44" in output and "'ERR' in column '5'" in output
    )
    assert "This curve (red) over" in (tmp_path / "new.html").read_text()
    typica_cli("show", "m.typica", "--report", "normal.html")
    assert "Mode 1: " in (tmp_path / "normal.html").read_text()
    wide(new[:0]).write_csv("none.csv")
    assert typica_cli("check", "m.typica", "none.csv")[0] == 0
    wide(new).write_csv("few.csv")
    assert "at least 5 curves" in typica_cli("learn", "few.csv", "-o", "x.typica")[2]


def test_one_new_curve_under_an_uneven_header(tmp_path):
    ages = np.array([1, 1.5, 2, 3, 4, 6, 8, 8.5, 9, 10])
    heights = 70 + np.random.default_rng(0).normal(20, 1, (31, 1)) * np.sqrt(ages)
    children = pl.DataFrame(heights, [f"{age:g}" for age in ages], orient="row")
    children[30].write_csv(tmp_path / "new.csv")
    found = typica.learn(children[:30]).check(tmp_path / "new.csv").table
    assert found["line"].to_list() == [2] and not found["flagged"][0]
