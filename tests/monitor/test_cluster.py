"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import dask.dataframe as dd
import distributed
import numpy as np
import polars as pl
import pytest
from fsspec.implementations.local import LocalFileSystem
from PIL import Image
from polars.testing import assert_frame_equal

import typica
from typica import InputError
from typica.base.progress import listening


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture(scope="module")
def job(pumps, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for part in range(10):
        rows = pumps(400, part + 1)
        rows[part, "pressure"] = 9.4
        rows.write_parquet(folder / f"{part}.parquet")
    return typica.learn(pumps(300)), folder


def test_files_urls_and_frames_equal_one_process(client, job, tmp_path, typica_cli):
    monitor, folder = job
    expected = monitor.check(folder).table
    monitor.save("m")
    address = client.scheduler.address
    status, out, _ = typica_cli(
        "check", "m", f"{folder}/*.parquet", "--scheduler", address, "-o", "out/"
    )
    assert (status, "of 4,000 rows flagged" in out) == (0, True)
    assert pl.read_parquet("out").equals(expected)
    by_url = monitor.check(folder.as_uri(), scheduler=client, output=(tmp_path / "url").as_uri())
    assert by_url.table.drop("file").equals(expected.drop("file"))
    frame = dd.from_pandas(
        pl.read_parquet(expected["file"].unique(maintain_order=True).to_list()).to_pandas(), 7
    )
    with client.as_current():
        found = monitor.check(frame)
    assert found.table.drop("file", "line").equals(expected.drop("file", "line"))


def test_the_command_starts_a_local_cluster(job, tmp_path):
    monitor, folder = job
    monitor.save(tmp_path / "m")
    command = [
        sys.executable,
        "-m",
        "typica",
        "check",
        "m",
        folder,
        "--scheduler",
        "local",
        "-o",
        "out",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False)
    assert pl.read_parquet(tmp_path / "out").height == 4000


def test_false_discoveries_see_the_whole_batch(client, job, tmp_path):
    monitor, folder = job
    monitor.check(folder, false_discoveries=0.1, scheduler=client, output=tmp_path)
    assert pl.read_parquet(tmp_path).equals(monitor.check(folder, false_discoveries=0.1).table)


def test_an_interrupted_run_resumes_and_a_killed_worker_loses_nothing(client, job, tmp_path):
    monitor, folder = job
    totals = []

    def interrupt(task, done, total):
        if done == 3:
            raise KeyboardInterrupt

    def kill(task, done, total):
        totals.append(total)
        if len(totals) == 1:
            os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)

    with pytest.raises(KeyboardInterrupt), listening(interrupt):
        monitor.check(folder, scheduler=client, output=tmp_path)
    assert not list(tmp_path.glob("*.parquet"))
    with listening(kill):
        monitor.check(folder, scheduler=client, output=tmp_path)
    assert len(totals) <= 7 + 10  # Parts left to check, then all ten to write.
    assert pl.read_parquet(tmp_path).equals(monitor.check(folder).table)
    client.wait_for_workers(2)


def test_series_and_logs_equal_one_process(client, tmp_path):
    rng = np.random.default_rng(0)
    for name in "good", "a", "b":
        level = np.sin(np.arange(1500) / 20) + rng.normal(0, 0.05, 1500)
        level[700:720] += 9 * (name != "good")
        pl.DataFrame({"time": np.arange(1500), "level": level}).write_csv(tmp_path / f"{name}.csv")
        lines = [f"INFO job {n} {rng.choice(['started', 'finished'])}" for n in range(400)]
        lines += ["ERROR disk on fire"] * (name != "good")
        (tmp_path / f"{name}.log").write_text("\n".join(lines))
    for kind, end in ("series", "csv"), ("logs", "log"):
        monitor, new = typica.learn(tmp_path / f"good.{end}", kind), f"{tmp_path}/?.{end}"
        monitor.check(new, scheduler=client, output=tmp_path / kind)
        assert pl.read_parquet(tmp_path / kind).equals(monitor.check(new).table)


def test_bad_input_and_output_are_named(client, job, tmp_path):
    monitor, folder = job
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="bad.csv: the model needs"):
        monitor.check(tmp_path, scheduler=client)
    with pytest.raises(InputError, match="holds other files"):
        monitor.check(folder, scheduler=client, output=folder)


def test_photos_equal_one_process(client, tmp_path):
    stored = Path(__file__).parent.parent / "stored"
    monitor = typica.load(stored / "images.typica")
    monitor.normal.backbone.name = str(stored / "backbone")
    for number in range(34):
        (folder := tmp_path / "photos" / f"line {number // 32}").mkdir(parents=True, exist_ok=True)
        pixels = np.random.default_rng(number).integers(100, 140 + number, (32, 32), np.uint8)
        Image.fromarray(pixels).save(folder / f"{number}.png")
    found = monitor.check(tmp_path / "photos", scheduler=client, output=tmp_path / "out").table
    assert_frame_equal(found, monitor.check(tmp_path / "photos").table, rel_tol=0.01, abs_tol=1e-3)


def test_ctrl_c_while_parts_are_published_keeps_the_earlier_ones(
    client, job, tmp_path, monkeypatch
):
    monitor, folder = job
    earlier = monitor.check(folder / "0.parquet", scheduler=client, output=tmp_path).table
    move = LocalFileSystem.mv

    def interrupted(system, start, end):
        if end.endswith("000004.parquet"):
            raise KeyboardInterrupt
        move(system, start, end)

    monkeypatch.setattr(LocalFileSystem, "mv", interrupted)
    with pytest.raises(KeyboardInterrupt):
        monitor.check(folder, scheduler=client, output=tmp_path)
    assert pl.read_parquet(tmp_path / "*.parquet").equals(earlier)


@pytest.mark.parametrize(
    ("starts", "parts"),
    [((1500, 2000, 2500), 1), ((1600, 1600, 1700), 1), ((0, 0, 0), 3), ((0, 500, 0), 2)],
)
def test_files_of_a_series_keep_their_history(starts, parts, client, tmp_path):
    rng = np.random.default_rng(0)

    def run(start, count):
        time = start + np.arange(count)
        return pl.DataFrame({"time": time, "level": rng.normal(np.sin(time / 20), 0.05)})

    monitor = typica.learn(run(0, 1500), "series")
    for number, start in enumerate(starts):
        rows = run(start, 500)
        rows[[0, 1, 498, 499], "level"] = 9.0
        rows.write_csv(tmp_path / f"{number}.csv")
    monitor.check(tmp_path / "?.csv", scheduler=client, output=tmp_path / "out")
    assert pl.read_parquet(tmp_path / "out").equals(monitor.check(tmp_path / "?.csv").table)
    assert len(list((tmp_path / "out").iterdir())) == parts


@pytest.mark.parametrize("session", [None, r"request=(\d+)"])
@pytest.mark.parametrize("timed", [False, True])
def test_a_log_cut_within_a_session_and_a_burst_equals_one_process(
    session, timed, client, tmp_path
):
    def lines(words):
        stamps = (f"2025-03-01 10:{i // 60:02}:{i % 60:02} " * timed for i in range(len(words)))
        return [f"{s}INFO request={i // 3} {words[i]}\n" for i, s in enumerate(stamps)]

    usual = ["opened", "read", "closed"] * 300
    (tmp_path / "good.log").write_text("".join(lines(usual)))
    new = lines(usual[:300] + ["read"] * 90 + usual[:300])
    for name, part in ("a", new[:151]), ("b", new[151:340]), ("c", new[340:]):
        (tmp_path / f"{name}.log").write_text("".join(part))
    monitor, files = typica.learn(tmp_path / "good.log", session=session), tmp_path / "?.log"
    assert monitor.check(files, scheduler=client).table.equals(monitor.check(files).table)
