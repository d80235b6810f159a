import numpy as np
import polars as pl
import pytest

import typica
from typica.io import text

RESULTS = ["flagged", "p_value", "reason", "incident"]


def results(monitor, new, **options):
    return monitor.check(new, **options).table.select(RESULTS)


def test_ordinary_tables_are_left_alone(pumps, plant):
    table, dated = pumps(400), plant(400).select("time")
    for good in (
        table,
        table.sort("serviced"),
        table.sort("pressure").drop("serial"),
        table.sort("pressure").drop("serial", "site", "sealed"),
        table.select("pressure", "flow", "temperature").hstack(dated),
        plant(400).drop("time").to_numpy(),
    ):
        assert typica.learn(good).kind == "table"


def test_order_of_rows_does_not_matter(learned, faulty, plant):
    monitor, expected = learned[0], results(learned[0], faulty)
    count = len(faulty)
    moved = np.r_[0:500, 900:count, 500:900]
    for order in np.random.default_rng(0).permutation(count), np.arange(count)[::-1].copy(), moved:
        assert results(monitor, faulty[order]).equals(expected[order])
    shuffled = typica.learn(plant(10_200)[:7200].sample(fraction=1, shuffle=True, seed=0))
    assert results(shuffled, faulty).equals(expected)


@pytest.mark.parametrize(
    "spell",
    [
        pl.col("time").dt.to_string("%d.%m.%Y %H:%M"),
        pl.col("time").dt.to_string("%Y-%m-%dT%H:%M:%SZ"),
        pl.col("time").dt.to_string("%b %d, %Y %I:%M %p"),
        pl.col("time").dt.epoch("s"),
    ],
)
def test_spelling_of_times_does_not_matter(learned, faulty, spell, tmp_path):
    faulty.with_columns(spell).write_csv(tmp_path / "new.csv", separator=";", decimal_comma=True)
    assert results(learned[0], tmp_path / "new.csv").equals(results(learned[0], faulty))


def test_chunks_and_files_continue_each_other(learned, faulty, tmp_path, monkeypatch):
    faulty[:850].write_csv(tmp_path / "1.csv")
    faulty[850:].write_csv(tmp_path / "2.csv")
    monkeypatch.setattr(text, "BLOCK_BYTES", 20_000)
    findings = learned[0].check(tmp_path, with_columns=True)
    assert findings.table.select(RESULTS).equals(results(learned[0], faulty))
    assert findings.incidents["rows"].equals(learned[0].check(faulty).incidents["rows"])
    assert findings.table["heat"].cast(pl.Float64).equals(faulty["heat"])


def test_gaps_uneven_steps_and_repeats_are_no_alarm(learned):
    monitor, new = learned
    rng = np.random.default_rng(0)
    kept = (rng.random(len(new)) < 0.7) & (np.arange(len(new)) // 400 != 2)
    rough = new.filter(kept)
    rough = rough[np.sort(np.r_[0 : len(rough), rng.integers(len(rough), size=50)])]
    assert results(monitor, rough)["flagged"].mean() <= 0.01


@pytest.mark.parametrize("layout", [None, "%Y-%m-%dT%H:%M:%S%:z", "%Y-%m-%d %H:%M:%S"])
@pytest.mark.parametrize("start", ["2024-03-20", "2024-10-16"])
def test_a_clock_change_is_no_alarm(plant, start, layout):
    local = pl.col("time").dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin")
    rows = plant(4000, start=start, minutes=5).with_columns(local)
    hour = pl.col("time").dt.hour() + pl.col("time").dt.minute() / 60
    shift_work = 50 * (hour * np.pi / 12).sin() + pl.col("hum") * 10
    rows = rows.select("time", "pressure", power=shift_work)
    rows = rows.with_columns(pl.col("time").dt.to_string(layout)) if layout else rows
    findings = typica.learn(rows[:2500]).check(rows[2500:])
    assert findings.flagged_count <= 5 and "out of time order" not in repr(findings)


def test_several_runs_that_each_start_at_zero(plant, tmp_path):
    def run(seed):
        return plant(600, seed).select("pressure", "flow", "hum").with_row_index("time")

    for seed in range(4):
        run(seed).write_csv(tmp_path / f"{seed}.csv")
    monitor, joined = typica.learn(tmp_path), typica.learn(pl.concat(map(run, range(4))))
    new = run(9).with_columns(hum=pl.col("hum") + 0.4 * (pl.col("time") >= 500))
    flagged = results(monitor, new)["flagged"]
    assert flagged[:500].mean() <= 0.01 and flagged[500:].mean() > 0.9
    assert results(joined, new).equals(results(monitor, new))


def test_a_pandas_index_of_times(learned, faulty, plant):
    pandas = pytest.importorskip("pandas")

    def indexed(rows):
        columns = {name: rows[name].to_numpy() for name in rows.columns[1:]}
        return pandas.DataFrame(columns, index=rows["time"].to_numpy())

    monitor = typica.learn(indexed(plant(10_200)[:7200]))
    assert results(monitor, indexed(faulty)).equals(results(learned[0], faulty))


def test_an_array_without_times():
    values = np.random.default_rng(0).normal(size=(1500, 2))
    values[1300:, 1] += 3
    findings = typica.learn(values[:1000], "series").check(values[1000:])
    assert findings.incidents["channels"][-1].to_list() == ["column 2"]
    assert 300 <= findings.incidents["start"][-1] < 310


def test_a_normal_for_each_machine(plant):
    big = plant(3000, 1).with_columns(hum=pl.col("hum") + 1, machine=pl.lit("big"))
    rows = pl.concat([plant(3000).with_columns(machine=pl.lit("small")), big])
    rows = rows.sort("time", maintain_order=True).drop("heat")
    monitor, new = typica.learn(rows[:4000], by="machine"), rows[4000:]
    assert monitor.kind == "series" and monitor.check(new).flagged_count <= 20
    odd = new.with_columns(hum=pl.col("hum").clip(upper_bound=3.4))
    odd[0, "machine"] = "other"
    findings = monitor.check(odd)
    assert findings.table["reason"][0] == "machine 'other' was never seen, so it has no normal"
    assert findings.incidents.sort("rows")["group"][-1] == "big"
    stream = monitor.stream()
    pushed = pl.DataFrame([stream.push(row)[0] for row in odd.to_dicts()], infer_schema_length=None)
    assert pushed.select(*RESULTS, "group").equals(findings.table.select(*RESULTS, "group"))


def test_a_new_state_and_a_bad_cell_are_flagged(plant):
    rows = plant(1000).drop("heat").with_columns(mode=pl.lit("auto"))
    new = rows[900:].with_columns(pl.col("hum", "time").cast(pl.String))
    new[3, "mode"], new[30, "hum"], new[60, "time"] = "manual", "ERR", "soon"
    reasons = typica.learn(rows[:900]).check(new).table["reason"]
    assert reasons[3] == "mode 'manual' was never seen in the good rows"
    assert (reasons[30], reasons[60]) == ("hum 'ERR' is not a number", "time 'soon' is not a time")


def test_false_discoveries_flag_fewer(learned, faulty):
    strict = learned[0].check(faulty, false_discoveries=0.001)
    assert strict.table["incident"].is_not_null().equals(strict.table["flagged"])
    assert 0 < strict.incidents["rows"].sum() == strict.flagged_count


def test_refusals_name_the_cure(plant, learned):
    with pytest.raises(typica.InputError, match="needs at least 30"):
        typica.learn(plant(20), "series")
    with pytest.raises(typica.InputError, match="holds no times"):
        typica.learn(plant(99).with_columns(site=pl.lit("a")), "series", time="site")
    with pytest.raises(typica.InputError, match="needs the column 'time'"):
        learned[0].check(plant(50).drop("time"))


@pytest.mark.parametrize("count", [0, 1, 3000])
def test_reports_and_the_model_file(learned, faulty, tmp_path, count):
    learned[0].save(tmp_path / "m.typica")
    monitor = typica.load(tmp_path / "m.typica")
    findings = monitor.check(faulty[:count])
    assert findings.table.equals(learned[0].check(faulty[:count]).table)
    findings.report(tmp_path / "f.html")
    findings.save_incidents(tmp_path / "i.csv")
    assert pl.read_csv(tmp_path / "i.csv").height == findings.incidents.height
    if count > 1:
        assert findings.inspection.details(findings.strangest.row(0, named=True))[0].svg
        page = (tmp_path / "f.html").read_text()
        assert "flow has been stuck" in page or "does not go with" in page
        assert page.count("<svg") > 3 and "usual for a single row" in monitor._repr_html_()
