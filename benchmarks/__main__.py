"""Run every benchmark, or those whose names start as given, each in its own process."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help="such as 'monitor' or 'monitor.tables'")
parser.add_argument("--data", required=True)
arguments = parser.parse_args()

failed = []
for path in sorted(Path(__file__).parent.glob("*/[!_]*.py")):
    name = f"{path.parent.name}.{path.stem}"
    if not arguments.names or name.startswith(tuple(arguments.names)):
        print(f"\n# {name}", flush=True)
        start = time.perf_counter()
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", "--data", arguments.data]):
            failed.append(name)
        print(f"{name} took {time.perf_counter() - start:.0f} s", flush=True)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
