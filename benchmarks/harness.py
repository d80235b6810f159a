"""What benchmarks share: options, timing, whole-process measurement, peers' environments."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

TYPICA = [sys.executable, "-m", "typica"]

# A child's peak memory counts what it was forked from, so a bare interpreter starts it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def options(description, **extra):
    """Parse `--data`, and one option for each keyword with its value as the default."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of benchmark sets")
    for name, default in extra.items():
        how = {"action": "store_true"} if default is False else {"type": type(default)}
        parser.add_argument(f"--{name.replace('_', '-')}", default=default, **how)
    return parser.parse_args()


def timed(work, repeats=3):
    """Return the best wall time in seconds of calling `work`, and its last result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def whole_process(*command, env=None):
    """Return the wall time in seconds and the peak memory in MB of a command."""
    measure = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    done = subprocess.run(measure, env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, megabytes = map(float, done.stdout.split())
    return seconds, megabytes


def peer_python(name, *requirements):
    """Return the interpreter of a peer that cannot share our environment, installing it once."""
    home = Path(__file__).parent.parent / ".venv-peers" / name
    python, stamp = home / "bin" / "python", home / "installed"
    if not stamp.exists() or stamp.read_text() != " ".join(requirements):
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *requirements], check=True)
        stamp.write_text(" ".join(requirements))
    return python


def print_table(columns, rows):
    """Print a Markdown table, with floats to 4 digits."""
    for row in [columns, ["---"] * len(columns), *rows]:
        cells = [f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
