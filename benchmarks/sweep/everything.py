"""Time every command and public name at two sizes, beside its peer, and from an empty cache."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import options, peer_python, print_table
from benchmarks.sweep._case import load_all

ROOT = Path(__file__).parents[2]
COLUMNS = [
    *("What", "1x is", "First, s", "1x, s", "10x, s", "Growth", "MB, 1x / 10x"),
    *("Peer", "Times as fast, 1x / 10x", "Quality, ours / peer's"),
]


def measure(key, side, python, cold):
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"PYTHONPATH": str(ROOT)}
        if cold:
            hub = env.get("HF_HOME", Path.home() / ".cache" / "huggingface")  # No new download.
            caches = {"NUMBA_CACHE_DIR": f"{folder}/kernels", "XDG_CACHE_HOME": f"{folder}/cache"}
            env |= caches | {"HF_HOME": str(hub)}
        command = [python, "-m", "benchmarks.sweep._measure", key, side, folder]
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        if (done := subprocess.run(command, env=env, **streams)).returncode:
            raise RuntimeError(f"{key}, {side}:\n{done.stderr[-3000:]}")
        return json.loads(Path(folder, "figures.json").read_text())


def short(number):
    """Two digits, without an exponent."""
    return f"{float(f'{number:.2g}'):,f}".rstrip("0").rstrip(".")


def row(key, case, cold):
    ours, peer = measure(key, "ours", sys.executable, cold), {}
    if case.peer:
        python = peer_python(*case.peer_environment) if case.peer_environment else sys.executable
        peer = measure(key, "peer", python, cold=False)
    small, large = ours["1"], ours["10"]
    shared = [scale for scale in ("1", "10") if scale in peer]
    ratios = [short(peer[scale]["seconds"] / ours[scale]["seconds"]) for scale in shared]
    scale = (shared or ["10"])[-1]
    scores = [f"{side[scale]['quality']:.3g}" for side in (ours, peer) if side and case.quality]
    names = ", ".join(dict.fromkeys(f"`{name.rpartition('.')[2]}`" for name in case.names))
    return [
        f"{names} {case.doing}".strip(),
        case.size,
        *map(short, (ours["first"], small["seconds"], large["seconds"])),
        short(large["seconds"] / small["seconds"]),
        f"{small['megabytes']:,.0f} / {large['megabytes']:,.0f}",
        case.peer or "",
        " / ".join(ratios),
        f"{case.quality} {' / '.join(scores)}" if scores else "",
    ]


if __name__ == "__main__":
    arguments = options(__doc__, cases="", warm=False)
    groups, failures = {}, []
    for key, case in load_all().items():
        if key.startswith(tuple(arguments.cases.split(","))):
            start = time.perf_counter()
            try:
                line = row(key, case, cold=not arguments.warm)
            except RuntimeError as error:
                failures.append(str(error))
                continue
            groups.setdefault(key.partition(".")[0], []).append(line)
            print(f"{key}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    for group, rows in groups.items():
        print(f"### {group}\n")
        print_table(COLUMNS, rows)
    sys.exit("\n".join(failures) or 0)
