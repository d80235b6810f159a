import numpy as np
import polars as pl
import pytest
from scipy.stats import false_discovery_control

import typica


@pytest.fixture(scope="module")
def monitor(pumps):
    return typica.learn(pumps(1000))


def test_the_table_has_one_row_for_each_item(monitor, pumps):
    new = pumps(500, 1)
    table = monitor.check(new, 0.05).table
    assert table.columns == ["item", "file", "line", "flagged", "p_value", "strangeness", "reason"]
    assert table["item"].to_list() == new["serial"].to_list()
    assert table["flagged"].to_list() == (table["p_value"] <= 0.05).to_list()
    assert table["flagged"].to_list() == table["reason"].is_not_null().to_list()
    assert monitor.check(new[:0]).table.shape == (0, 7)


def test_false_discoveries_follow_benjamini_and_hochberg(monitor, pumps):
    new = pl.concat([pumps(2000, 1), pumps(60, 2).with_columns(pl.col("flow") + 300)])
    table = monitor.check(new, false_discoveries=0.1).table
    np.testing.assert_array_equal(
        table["flagged"], false_discovery_control(table["p_value"]) <= 0.1
    )
    assert table["flagged"][2000:].all()
    assert table["reason"].is_not_null().equals(table["flagged"])


def test_a_batch_is_alarming_only_beyond_chance(monitor, pumps):
    good = pumps(3000, 1)
    assert not monitor.check(good).alarming
    one_gross = monitor.check(pl.concat([good, good[:1].with_columns(pressure=99.0)]))
    assert (one_gross.alarming, one_gross.too_many) == (True, False)
    shifted = monitor.check(good.with_columns(pl.col("temperature") + 7))
    assert shifted.too_many
    assert shifted.drivers[0][0] == "temperature"
    listed = str(shifted).split("shifted as a whole")[1]
    assert ("temperature" in listed, "pressure" in listed) == (True, False)


def test_chunks_and_the_spool_change_nothing(monitor, pumps, tmp_path, monkeypatch):
    pumps(3000, 1).write_csv(tmp_path / "new.csv")
    whole = monitor.check(tmp_path / "new.csv", with_columns=True)
    monkeypatch.setattr("typica.io.text.BLOCK_BYTES", 9000)
    monkeypatch.setattr("typica.monitor.spool._MOST_BYTES", 20_000)
    pieces = monitor.check(tmp_path / "new.csv", with_columns=True)
    assert len(list(pieces.parts())) > 10
    pieces.save(tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(whole.table)
    assert pieces.strangest["item"].equals(whole.strangest["item"])


def test_outputs_never_replace_what_was_read(pumps, tmp_path):
    good, new, model = tmp_path / "good.csv", tmp_path / "new.csv", tmp_path / "m"
    pumps(50).write_csv(good)
    pumps(5, 1).write_csv(new)
    monitor = typica.learn(good)
    monitor.save(model)
    findings = monitor.check(new)
    for write, path in (
        (monitor.save, good),
        (findings.save, new),
        (findings.save, good),
        (findings.report, model),
    ):
        with pytest.raises(typica.InputError, match="also an input"):
            write(path)


def test_a_flat_array_is_one_row_unless_the_model_has_one_column():
    good = np.random.default_rng(0).normal(size=(200, 3))
    assert typica.learn(good).check(np.array([0, 99, 0])).table["flagged"].to_list() == [True]
    assert len(typica.learn(good[:, 0], "table").check(np.array([0, 99, 0]))) == 3
