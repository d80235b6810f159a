"""Faults that must be found, and good rows that must be left alone."""

import numpy as np
import polars as pl
import pytest

import typica

SEEDS = pytest.mark.parametrize("seed", range(4))


def normal(seed, count, width):
    return np.random.default_rng(seed).normal(size=(count, width))


def reasons(good, new, **options):
    return typica.learn(good, **options).check(new).table["reason"].to_list()


def flagged_share(good, new, **options):
    return typica.learn(good, **options).check(new).table["flagged"].mean()


@SEEDS
@pytest.mark.parametrize("count", [20, 500])
def test_a_constant_column_changes(seed, count):
    good, new = normal(seed, count, 10), np.zeros((2, 10))
    good[:, 3], new[:, 3] = 5.0, [5.0, 5.001]
    assert reasons(good, new) == [None, "column 4 5.001 differs from the usual constant 5"]


@SEEDS
@pytest.mark.parametrize(("count", "width"), [(300, 40), (50, 500), (20, 6), (5, 3)])
def test_one_huge_value_is_found_and_named(seed, count, width):
    new = normal(seed + 10, width, width)
    np.fill_diagonal(new, 1e6)
    for column, reason in enumerate(reasons(normal(seed, count, width), new)):
        assert reason.startswith(f"column {column + 1} 1000000 is far above the usual")


@SEEDS
@pytest.mark.parametrize(("count", "size"), [(5, 200), (10, 60), (20, 30)])
def test_a_gross_fault_is_flagged_from_very_few_rows(seed, count, size):
    assert flagged_share(normal(seed, count, 5), size * np.eye(5)) == 1


@pytest.mark.parametrize("count", [5, 20])
def test_very_few_rows_still_hold_the_rate(count):
    assert (
        np.mean([flagged_share(normal(s, count, 4), normal(99, 300, 4)) for s in range(40)]) < 0.02
    )


@SEEDS
@pytest.mark.parametrize(("count", "width"), [(60, 10), (300, 40), (100, 200)])
def test_a_binary_column_holds_five(seed, count, width):
    good, new = normal(seed, count, width), normal(seed + 10, 20, width)
    good[:, 0], new[:, 0] = good[:, 0] > 0, 5
    assert all(r.startswith("column 1 5 is far above the usual 0 to 1") for r in reasons(good, new))


@SEEDS
@pytest.mark.parametrize("count", [20, 60])
def test_a_new_category_or_gap_is_flagged_from_few_rows(pumps, seed, count):
    good = pumps(count, seed).with_columns(site=pl.Series(["a", "b"] * (count // 2)))
    new = pl.concat([good.head(1).with_columns(change) for change in (
        pl.lit("Oslo").alias("site"),
        pl.lit(None, pl.String).alias("site"),
        pl.lit(None, pl.Float64).alias("flow"),
    )])  # fmt: skip
    assert reasons(good, new) == [
        "site 'Oslo' was never seen",
        "site is empty, which it never was",
        "flow is empty, which it never was",
    ]


@SEEDS
def test_new_values_and_gaps_are_no_fault_where_they_kept_appearing(pumps, seed):
    rng = np.random.default_rng(seed)
    table = pumps(900, seed).with_columns(
        customer=pl.Series([f"c{n}" for n in rng.zipf(1.3, 900)]),
        flow=pl.when(pl.Series(rng.random(900) > 0.1)).then("flow"),
    )
    good, new = table[:300], table[300:]
    monitor = typica.learn(good)
    unseen = new.filter(~pl.col("customer").is_in(good["customer"].to_list()))
    for rows in unseen, new.filter(pl.col("flow").is_null()):
        assert monitor.check(rows).table["flagged"].mean() < 0.15


@SEEDS
@pytest.mark.parametrize(("count", "width"), [(100, 2), (100, 10), (500, 40)])
def test_two_ordinary_values_break_their_relation(seed, count, width):
    good, new = normal(seed, count, width), np.zeros((1, width))
    good[:, 1] = good[:, 0] + 0.05 * good[:, 1]
    new[0, :2] = 1, -1
    (reason,) = reasons(good, new)
    first, other, expected = {
        "1": ("column 1 1", "column 2 -1", -1),
        "2": ("column 2 -1", "column 1 1", 1),
    }[reason[7]]
    assert reason.startswith(f"{first} does not go with {other}")
    assert float(reason.split("about ")[1].split(")")[0]) == pytest.approx(expected, abs=0.15)


def test_a_curved_relation_and_a_relation_between_categories():
    rng = np.random.default_rng(0)
    x, part = rng.uniform(-2, 2, 600), rng.integers(2, size=600)
    good = {"x": x, "y": x**2 + rng.normal(0, 0.05, 600)}
    assert "does not go with" in reasons(good, {"x": [0.0], "y": [3.0]})[0]
    good = {
        "part": np.array(["nut", "bolt"])[part],
        "tool": np.array(["spanner", "driver"])[part],
        "x": x,
    }
    assert reasons(good, {"part": ["nut"], "tool": ["driver"], "x": [0.0]})[0] in (
        "part 'nut' does not go with tool 'driver' (expected 'bolt')",
        "tool 'driver' does not go with part 'nut' (expected 'spanner')",
    )


def test_a_p_value_never_depends_on_the_other_rows(pumps):
    monitor, new = typica.learn(pumps(400)), pumps(1500, 1)
    bad = new[:1].with_columns(pressure=9.4)
    together = monitor.check(pl.concat([new, *[bad] * 1000])).table
    assert together["flagged"][1500:].all()
    for row in [*range(0, 1500, 100), 1500]:
        alone = monitor.check(bad if row == 1500 else new[row : row + 1]).table
        assert alone["p_value", "strangeness"].row(0) == together["p_value", "strangeness"].row(row)


def test_nan_infinity_and_a_row_of_nothing():
    new = np.array([[np.nan, 0], [np.inf, 0], [0, -np.inf], [np.nan, np.nan], [1e308, -1e308]])
    found = typica.learn(normal(0, 100, 2)).check(new).table
    assert found["strangeness"].is_finite().all()
    assert found["flagged"].all()
    assert found["reason"][:4].to_list() == [
        "column 1 is empty, which it never was",
        "column 1 is infinite",
        "column 2 is infinite",
        "the row has no values: every column is empty",
    ]


@pytest.mark.parametrize("count", [5, 200])
def test_all_good_rows_are_equal(count):
    found = reasons(np.tile([1.5, 7.0], (count, 1)), np.array([[1.5, 7], [1.5, 7.01]]))
    assert found == [None, "column 2 7.01 differs from the usual constant 7"]


@SEEDS
def test_most_good_rows_repeat(seed):
    idle = np.full((1, 4), 6.0)
    monitor = typica.learn(np.vstack([np.repeat(idle, 900, 0), normal(seed, 100, 4)]))
    assert monitor.check(np.vstack([idle, -3 * idle])).table["flagged"].to_list() == [False, True]
    assert monitor.check(normal(9, 1000, 4)).table["flagged"].mean() < 0.25  # A tenth of all rows.


@pytest.mark.parametrize("copies", [2, 10])
def test_copied_good_rows_do_not_vouch_for_each_other(copies):
    assert flagged_share(np.tile(normal(0, 400, 4), (copies, 1)), normal(1, 2000, 4)) < 0.025


def test_common_patterns_of_a_coarse_table_are_never_flagged():
    rows = np.random.default_rng(0).integers(2, size=(1100, 3))
    assert flagged_share(rows[:100], rows[100:], false_alarms=0.05) == 0


@pytest.mark.parametrize("change", [lambda x: x + 1e9, lambda x: x * [1e12, 1, 1e-9]])
def test_offsets_and_units_change_nothing(change):
    good, new = normal(0, 300, 3), 1.5 * normal(1, 300, 3)
    plain, moved = (typica.learn(f(good)).check(f(new)).table for f in (np.array, change))
    np.testing.assert_allclose(moved["strangeness"], plain["strangeness"], rtol=1e-3)


@SEEDS
@pytest.mark.parametrize("count", [30, 100, 2000])
def test_one_wild_good_value_is_listed_and_blinds_nothing(seed, count):
    good, new = normal(seed, count, 5), np.zeros((1, 5))
    good[7, 2], new[0, 2] = 1e6, 15
    monitor = typica.learn(good)
    assert monitor.check(new).table["reason"][0].startswith("column 3 15 is far above")
    assert monitor.normal.suspects[0][0] == "row 7"
    assert monitor.normal.good_count() == count
    assert typica.learn(good, drop_suspects=True).normal.groups[0].good.max() < 10


def mixed_rows(rng, count):
    return pl.DataFrame(
        {
            "size": rng.lognormal(0, 1.5, count),
            "hits": rng.poisson(0.5, count),
            "level": np.where(rng.random(count) < 0.05, np.nan, rng.normal(size=count)),
            "kind": [f"k{n}" for n in rng.geometric(0.4, count)],
            "maker": [f"m{n}" for n in rng.zipf(2, count)],
        }
    )


@pytest.mark.parametrize(("count", "least", "most"), [(100, 0.002, 0.018), (1000, 0.007, 0.013)])
def test_the_false_alarm_rate_holds_with_skew_gaps_and_rare_categories(count, least, most):
    rng = np.random.default_rng(0)
    rates = [flagged_share(mixed_rows(rng, count), mixed_rows(rng, 2000)) for _ in range(25)]
    assert least < np.mean(rates) < most
