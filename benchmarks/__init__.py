"""Benchmarks beside peers. Run them all with `python -m benchmarks --data FOLDER`."""

import os

# Set before any numeric library loads, so that both sides of every ratio get the same threads.
THREADS = os.environ.setdefault("BENCH_THREADS", "1")
for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "POLARS_MAX"):
    os.environ[f"{library}_THREADS"] = THREADS
