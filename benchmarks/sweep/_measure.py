"""Measure one side of one case in this process, and write the figures as JSON. Needs Linux."""

import ctypes
import gc
import json
import os
import re
import sys
import time
from pathlib import Path

from benchmarks.harness import whole_process
from benchmarks.sweep._case import load

REPEAT_SECONDS, MOST_REPEATS = 1.0, 5


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def once(job, env):
    """Return the seconds, the megabytes and the result of one run."""
    if not callable(job):
        return *whole_process(*job, env=env), None
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Or what an earlier call freed would hide this one's need.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = megabytes("VmRSS"), time.perf_counter()
    result = job()
    return time.perf_counter() - start, megabytes("VmHWM") - before, result


def measure(case, side, folder):
    figures = {}
    # A command gets a cache of its own, which those that made its inputs have not warmed.
    env = os.environ.copy()
    for name in {"NUMBA_CACHE_DIR", "XDG_CACHE_HOME"} & env.keys():
        env[name] += "-command"
    for scale in 1, 10:
        (folder / str(scale)).mkdir()
        os.chdir(folder / str(scale))
        work = case.prepare(scale)
        if (job := getattr(work, side)) is None:
            continue
        if scale == 1:
            figures["first"] = once(job, env)[0]
        cached = len(list(folder.rglob("*.nbc")))
        seconds, memory, result = once(job, env)
        if len(list(folder.rglob("*.nbc"))) > cached:  # Only the large input reaches some kernels.
            seconds, memory, result = once(job, env)
        for _ in range(min(MOST_REPEATS - 1, int(REPEAT_SECONDS / seconds))):
            seconds = min(seconds, once(job, env)[0])
        score = work.score and float(work.score(result))
        figures[scale] = {"seconds": seconds, "megabytes": memory, "quality": score}
    return figures


if __name__ == "__main__":
    key, side, folder = sys.argv[1:]
    figures = measure(load(key), side, Path(folder))
    Path(folder, "figures.json").write_text(json.dumps(figures))
