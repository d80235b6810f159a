import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score

import typica


def batch(count, faults, seed):
    """Faults are shifted a little in 4 of 12 columns."""
    rng = np.random.default_rng(seed)
    rows, labels = rng.normal(size=(count, 12)), np.arange(count) < faults
    rows[labels, :4] += 1.7
    return rows, labels


@pytest.fixture(scope="module")
def taught():
    monitor, (new, labels) = typica.learn(batch(1500, 0, 0)[0]), batch(1000, 100, 1)
    top = np.argsort(-monitor.check(new).table["strangeness"].to_numpy())[:30]
    return monitor, monitor.refine({row: labels[row] for row in top}, new), labels[top]


def test_verdicts_help_on_unseen_rows_and_the_rate_holds(taught):
    monitor, refined, _ = taught
    unseen, labels = batch(10_300, 300, 2)
    before, after = (model.check(unseen).table for model in (monitor, refined))
    misses = [
        1 - average_precision_score(labels, found["strangeness"]) for found in (before, after)
    ]
    assert misses[1] < 0.67 * misses[0]
    assert 0.003 < after["flagged"].to_numpy()[~labels].mean() < 0.017
    assert after["reason"][:300].str.contains("resembles the confirmed fault").mean() > 0.5


def test_reviewed_rows_fit_but_never_calibrate(taught):
    monitor, refined, verdicts = taught
    assert len(refined.normal.calibrations()[0]) == 1500
    assert refined.normal.good_count() == 1500 + (~verdicts).sum() > 1500
    assert monitor.normal.good_count() == 1500 and monitor.normal.groups[0].lessons is None


def test_a_fault_of_a_new_sort_is_still_flagged(taught):
    rows = np.zeros((2, 12))
    rows[0, :4], rows[1, 9] = -6, 9
    found = taught[1].check(rows).table
    assert found["flagged"].all() and not found["reason"].str.contains("resembles").any()


def test_a_refined_model_is_saved_streamed_and_refined_again(taught, tmp_path):
    refined, (rows, _) = taught[1], batch(40, 20, 3)
    refined.save(tmp_path / "model")
    loaded, found = typica.load(tmp_path / "model"), refined.check(rows).table
    assert loaded.check(rows).table.equals(found)
    assert loaded.check(rows[:1]).table["p_value"][0] == pytest.approx(found["p_value"][0])
    streamed = [finding["p_value"] for finding in loaded.stream().push(rows)]
    assert streamed == pytest.approx(found["p_value"].to_list())
    assert "confirmed fault" in repr(loaded)
    worst = found["strangeness"].arg_max()
    again = loaded.refine({worst: "fine"}, rows)
    assert not again.check(rows).table["flagged"][worst]
    assert len(again.normal.calibrations()[0]) == 1500
    assert again.refine({worst: "fault"}, rows).check(rows).table["flagged"][worst]


def test_a_chosen_detector_is_kept(tmp_path):
    typica.learn(batch(100, 0, 0)[0], detector="gaussian").save(tmp_path / "model")
    monitor, new = typica.load(tmp_path / "model"), np.full((2, 12), [[5], [-5]])
    refined = monitor.refine([True, False], new)
    assert refined.check(new).table["flagged"].to_list() == [True, False]
    assert type(refined.normal.groups[0].model.joint) is type(monitor.normal.groups[0].model.joint)


def odd(pumps, **cells):
    return pumps(len(next(iter(cells.values()))), seed=5).with_columns(pl.DataFrame(cells))


@pytest.mark.parametrize("by", [None, "sealed"])
def test_a_dismissed_category_is_learned_and_other_new_ones_are_not(pumps, by):
    monitor = typica.learn(pumps(300), by=by)
    new = odd(pumps, site=["Ulm", " ulm", "Bonn", "Köln"], sealed=[True] * 4)
    refined = monitor.refine({"P5-0000": " Fine", "P5-0003": "unsure"}, new)
    assert refined.check(new).table["flagged"].to_list() == [False, False, True, False]
    assert monitor.check(new).table["flagged"].to_list() == [True, True, True, False]


def test_verdicts_written_into_the_findings_file(pumps, typica_cli, tmp_path):
    pumps(300).write_csv(tmp_path / "good.csv")
    odd(pumps, temperature=["95", "20", "hot", "60"]).write_csv(tmp_path / "new.csv")
    typica_cli("learn", "good.csv", "-o", "pump")
    typica_cli("check", "pump", "new.csv", "-o", "found.csv")
    said = pl.read_csv("found.csv").with_columns(
        Verdict=pl.Series(["FINE", "fault", "fault", None])
    )
    said.write_csv("said.csv", separator=";")
    status, output, _ = typica_cli("refine", "pump", "said.csv", "new.csv", "-o", "better")
    assert status == 0 and "1 confirmed fault and 1 dismissed row" in " ".join(output.split())
    assert "could not be used" in " ".join(output.split())
    assert typica.load("better").check("new.csv").table["flagged"].to_list() == [
        False,
        True,
        True,
        False,
    ]
    for arguments, cause in (
        (["said.csv", "new.csv", "-o", "pump"], "also an input"),
        (["said.csv", "-o", "other"], "Also give the data"),
        (["missing", "-o", "other"], "no such file"),
        (["good.csv", "new.csv", "-o", "other"], "no column 'item'"),
    ):
        status, _, notes = typica_cli("refine", "pump", *arguments)
        assert status == 2 and cause in notes


@pytest.mark.parametrize(
    ("verdicts", "cause"),
    [
        ({0: "broken"}, "Unknown verdict"),
        ({77: "fine"}, "which the new data lacks"),
        ({0: "unsure"}, "nothing to learn"),
        (["fine"], "1 verdict for 3 items"),
    ],
)
def test_bad_verdicts_name_their_cause(taught, verdicts, cause):
    with pytest.raises(typica.InputError, match=cause):
        taught[0].refine(verdicts, np.zeros((3, 12)))


def test_wide_tables_gaps_and_infinities():
    rng = np.random.default_rng(0)
    good, new = rng.normal(size=(30, 150)), rng.normal(size=(4, 150)) + 3
    good[::4, 0], new[0, 1], new[1, 2] = np.nan, np.inf, np.nan
    found = typica.learn(good).refine([True, False, True, None], new).check(new).table
    assert found["flagged"].to_list()[:3] == [True, False, True]
