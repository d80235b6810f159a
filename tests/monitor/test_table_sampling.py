import numpy as np
import polars as pl

import typica


def test_a_streamed_table_keeps_rare_categories_gaps_and_true_ranges(tmp_path, monkeypatch):
    for name, value in (
        ("table._HEAD_CELLS", 10_000),
        ("table._HEAD_ROWS", 10),
        ("text.BLOCK_BYTES", 99_999),
    ):
        monkeypatch.setattr(f"typica.io.{name}", value)
    monkeypatch.setattr("typica.io.sampling._SAMPLE_ROWS", 2000)

    def rows(count, seed):
        rng = np.random.default_rng(seed)
        return pl.DataFrame(
            {
                "x": rng.normal(size=count),
                "n": np.arange(count),
                "kind": rng.choice(["a", "b"], count),
            }
        )

    good = rows(80_000, 0)
    good[[50_000, 70_000], "kind"], good[60_000, "x"] = "rare", None
    good.write_csv(tmp_path / "good.csv")
    monitor = typica.learn(tmp_path / "good.csv")
    (group,) = monitor.normal.groups
    assert (monitor.normal.good_count(), len(group.calibration)) == (80_000, 2000)
    assert (group.model.ranges.low[0], group.model.ranges.high[0]) == (
        good["x"].min(),
        good["x"].max(),
    )
    assert monitor.normal.schema.roles["n"] == "id"
    reasons = monitor.check({"x": [0, None, 0], "kind": ["rare", "a", "new"]}).table["reason"]
    assert ["never" in (reason or "") for reason in reasons] == [False, False, True]
    assert 0.004 < monitor.check(rows(20_000, 1)).table["flagged"].mean() < 0.018
