import re
import subprocess
import sys

import polars as pl
import pytest

import typica
from typica.monitor.table import grouping

TITLE = "Groups of findings"


def spoiled(table, rows, **cells):
    chosen = pl.int_range(pl.len()).is_in(list(rows))
    return table.with_columns(
        pl.when(chosen).then(value).otherwise(name).alias(name) for name, value in cells.items()
    )


def groups(findings):
    sections = findings.page(pictures=False).sections
    return [
        block.text for section in sections if section.title == TITLE for block in section.blocks
    ]


@pytest.fixture(scope="module")
def monitor(pumps):
    return typica.learn(pumps(1500))


@pytest.fixture(scope="module")
def hot(pumps):
    return spoiled(
        pumps(3000, 1), range(200), site=pl.lit("Köln"), temperature=pl.col("temperature") + 30
    )


def test_a_group_is_told_with_its_true_count(monitor, hot, tmp_path):
    findings = monitor.check(hot)
    (line,) = groups(findings)
    count, total, bound = re.match(
        r"(\d+) of (\d+) findings: temperature > (\S+) and site = Köln", line
    ).groups()
    flagged = hot.filter(findings.table["flagged"])
    assert int(total) == len(flagged)
    assert (
        int(count) == len(flagged.filter(pl.col("temperature") > float(bound), site="Köln")) >= 198
    )
    findings.report(tmp_path / "r.html")
    assert line in repr(findings) and line.replace(">", "&gt;") in (tmp_path / "r.html").read_text()
    assert "temperature >" in groups(monitor.check(hot, false_discoveries=0.05))[0]


def test_each_fault_gets_its_own_group(monitor, hot):
    table = spoiled(hot, range(500, 620), site=pl.lit("Bonn"))
    lines = groups(monitor.check(spoiled(table, range(900, 960), flow=None)))
    assert len(lines) == 3 and "temperature >" in lines[0]
    assert re.match(r"120 of \d+ findings: site = Bonn ", lines[1])
    assert re.match(r"60 of \d+ findings: flow is empty ", lines[2])


@pytest.mark.parametrize(("count", "rate"), [(300, 0.1), (5000, 0.01), (40_000, 0.05)])
def test_chance_findings_get_no_story(monitor, pumps, count, rate):
    for seed in range(1, 4):
        findings = monitor.check(pumps(count, seed), rate)
        assert findings.flagged_count > 10 and not groups(findings)


def test_chance_findings_beside_a_real_group_get_no_story(monitor, pumps):
    table = spoiled(pumps(30_000, 2), range(900), temperature=pl.col("temperature") + 30)
    findings = monitor.check(table, 0.05)
    assert findings.flagged_count > 1800
    assert len(groups(findings)) == 1 and "temperature >" in groups(findings)[0]


def test_a_batch_that_is_wholly_flagged_is_set_against_the_good_rows(monitor, pumps):
    (line,) = groups(monitor.check(pumps(100, 3).with_columns(pl.col("temperature") - 40)))
    assert line.startswith("100 of 100 findings: temperature <= 50 ")


def test_the_by_column_can_describe_a_group(pumps, hot):
    (line,) = groups(typica.learn(pumps(1500), by="site").check(hot))
    assert "site = Köln" in line and "temperature >" in line


def test_many_files_keep_a_bounded_sample_and_say_about(monitor, hot, tmp_path, monkeypatch):
    monkeypatch.setattr(grouping, "_SAMPLE_ROWS", 400)
    for part in range(6):
        hot.write_parquet(tmp_path / f"{part}.parquet")
    findings = monitor.check(tmp_path)
    assert len(findings.inspection.grouping.odd.rows) == 400
    count = re.match(r"About ([\d,]+) of", groups(findings)[0])[1]
    assert int(count.replace(",", "")) == pytest.approx(1200, rel=0.15)


def test_text_in_a_number_column_is_not_called_empty(monitor, pumps):
    table = spoiled(pumps(1000, 4).cast({"flow": pl.String}), range(80), flow=pl.lit("broken"))
    assert not groups(monitor.check(table))


def test_groups_need_neither_scikit_learn_nor_a_compiled_search(monitor, hot, tmp_path):
    monitor.save(tmp_path / "m.typica")
    hot.write_csv(tmp_path / "hot.csv")
    script = (
        "import sys, typica; findings = typica.load('m.typica').check('hot.csv');"
        "assert 'typica.rules.groups' not in sys.modules; print(findings);"
        "assert not {'sklearn', 'typica.rules.binning'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and TITLE in done.stdout, done.stderr
