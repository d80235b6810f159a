"""The one way to compile a loop, and the one way to run it on several cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from typica.base.progress import report_compiling

Result = TypeVar("Result")


class _Compiling(event.Listener):
    """Tells the user what the wait is for. Kernels that come from the cache raise no event."""

    depth = 0

    def on_start(self, _: Any) -> None:
        self.depth += 1
        report_compiling(True)

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        report_compiling(self.depth > 0)


event.register("numba:compile", _Compiling())


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile with Numba, cached on disk and free of the GIL. `options` go to `numba.njit`."""
    if function is None:
        return partial(kernel, **options)
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No writable cache folder: compile in each process instead.
        return numba.njit(**options)(function)


def thread_count(n_jobs: int | None = -1) -> int:
    """Resolve `n_jobs`; -1 means every core that `NUMBA_NUM_THREADS` and `OMP_NUM_THREADS` allow."""
    if n_jobs is None or n_jobs >= 0:
        return n_jobs or 1
    cores = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    if allowed.isdigit():
        cores = min(cores, int(allowed))
    return max(1, cores + 1 + n_jobs)


def in_threads(
    work: Callable[[slice], Result], size: int, n_jobs: int | None = -1, least: int = 512
) -> list[Result]:
    """Call `work` on consecutive slices of `range(size)`, each at least `least` long."""
    parts = max(1, min(thread_count(n_jobs), size // least))
    if parts == 1:
        return [work(slice(0, size))]
    edges = [size * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(parts) as pool:
        return list(pool.map(work, [slice(*pair) for pair in pairwise(edges)]))


def aligned(size: int, dtype: Any = np.float32) -> NDArray[Any]:
    """Return zeros that start on a cache line: a vector that straddles two costs two loads."""
    spare = np.zeros(size * np.dtype(dtype).itemsize + 64, np.uint8)
    start = -spare.__array_interface__["data"][0] % 64
    return spare[start : start + len(spare) - 64].view(dtype)
