"""Dense FPCA against scikit-fda, sparse FPCA against FDApy, and hidden points of the CD4 counts."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import options, peer_python, print_table, timed
from typica.modes import FunctionalModes

GRID = np.linspace(0, 1, 51)
SPREADS = np.sqrt([4, 2, 1])
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def shapes(times):
    angles = 2 * np.pi * times
    return np.sqrt(2) * np.array([np.sin(angles), np.cos(angles), np.sin(2 * angles)])


def peer(python, job, cases):
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(source, *(array for case in cases for array in case))
        script = Path(__file__).with_name("_peers.py")
        subprocess.run([python, script, job, source, target], check=True, env=ONE_THREAD)
        results = list(np.load(target).values())
    return list(zip(map(float, results[::2]), results[1::2], strict=True))


def error(found, expected, grid):
    """The integrated squared difference of unit-length functions, up to sign; the mean over them."""
    found, expected = (f / np.sqrt(np.trapezoid(f**2, grid))[:, None] for f in (found, expected))
    return float(np.mean(2 - 2 * np.abs(np.trapezoid(found * expected, grid))))


def dense():
    rng, cases, rows = np.random.default_rng(0), [], []
    for count, points in (2000, 365), (500, 2000):
        grid = np.linspace(0, 1, points)
        # Brownian paths, whose eigenvalues fall slowly, so that an iteration has work to do.
        cases.append((rng.normal(size=(count, points)).cumsum(axis=1), grid))
    python = peer_python("scikit-fda", "scikit-fda", "multimethod==1.10")
    for (values, grid), (theirs, functions) in zip(
        cases, peer(python, "dense", cases), strict=True
    ):
        ours, fit = timed(lambda v=values, g=grid: FunctionalModes(3, grid=g).fit(v), 15)
        apart = error(fit.eigenfunctions_, functions, grid)
        rows.append(["{:,} by {:,}".format(*values.shape), ours, theirs, theirs / ours, apart])
    print_table(["dense", "typica, s", "scikit-fda, s", "ratio", "difference of modes"], rows)


def simulated(count, seed):
    rng = np.random.default_rng(seed)
    # Times on a lattice: FDApy's cost grows with the square of the number of distinct times.
    picks = [np.sort(rng.choice(GRID, rng.integers(3, 9), replace=False)) for _ in range(count)]
    ids, times = np.repeat(np.arange(count), list(map(len, picks))), np.concatenate(picks)
    scores = rng.normal(size=(count, 3)) * SPREADS
    values = times + np.sin(3 * times) + (scores[ids] * shapes(times).T).sum(axis=1)
    return ids, times, values + rng.normal(0, 0.5, len(ids)), GRID


def sparse(seeds):
    python, rows = peer_python("fdapy", "FDApy", "numpy==1.26.4"), []
    for count, repeats in (200, seeds), (2000, max(seeds // 3, 1)):
        cases, results = [simulated(count, seed) for seed in range(repeats)], []
        for case, (theirs, functions) in zip(cases, peer(python, "sparse", cases), strict=True):
            ours, fit = timed(lambda case=case: FunctionalModes(3, grid=GRID).fit(case[:3]))
            errors = [error(f, shapes(GRID), GRID) for f in (fit.eigenfunctions_, functions)]
            results.append([ours, theirs, *errors])
        ours, theirs, *errors = np.mean(results, axis=0).tolist()
        rows.append([f"{count:,} curves", ours, theirs, theirs / ours, *errors])
    print_table(["sparse", "typica, s", "FDApy, s", "ratio", "error", "FDApy's error"], rows)


def cd4(path, splits=30):
    ids, times, values = np.loadtxt(path, delimiter=",", skiprows=1).T
    ids, results = np.unique(ids, return_inverse=True)[1], []
    visits = [own for i in range(ids.max() + 1) if len(own := np.flatnonzero(ids == i)) >= 3]
    for seed in range(splits):
        rng = np.random.default_rng(seed)
        hidden = np.array([rng.choice(own) for own in visits])
        seen = tuple(np.delete(column, hidden) for column in (ids, times, values))
        fit, own = FunctionalModes().fit(seen), (ids[hidden], np.arange(len(hidden)))
        found = fit.reconstruct(seen, times[hidden])[own]
        low, high = (edge[own] for edge in fit.bands(seen, times[hidden], noise=True))
        covered = np.mean((low < values[hidden]) & (values[hidden] < high))
        results.append([np.sqrt(np.mean((found - values[hidden]) ** 2)), covered])
    errors, covered = np.transpose(results)
    print_table(
        ["cd4, splits", "RMSE", "sd over splits", "first split", "95% bands cover"],
        [[splits, errors.mean(), errors.std(ddof=1), errors[0], covered.mean()]],
    )


if __name__ == "__main__":
    arguments = options(__doc__, seeds=6)
    with threadpool_limits(1):
        dense()
        sparse(arguments.seeds)
        cd4(arguments.data / "curves" / "cd4.csv")
