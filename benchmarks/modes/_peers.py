"""Run in a peer's own environment: `_peers.py JOB INPUT.npz OUTPUT.npz`."""

import sys
import time
import warnings

import numpy as np


def best_of(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def dense(cases):
    from skfda import FDataGrid
    from skfda.preprocessing.dim_reduction import FPCA

    for values, grid in cases:
        data = FDataGrid(values, grid)
        seconds, fit = best_of(lambda data=data: FPCA(n_components=3).fit(data), 5)
        yield seconds, fit.components_.data_matrix[..., 0]


def sparse(cases):
    from FDApy import IrregularFunctionalData
    from FDApy.preprocessing import UFPCA
    from FDApy.representation import DenseArgvals, IrregularArgvals, IrregularValues

    for ids, times, values, grid in cases:
        rows = [np.flatnonzero(ids == i) for i in range(ids.max() + 1)]
        at = IrregularArgvals(
            {i: DenseArgvals({"input_dim_0": times[r]}) for i, r in enumerate(rows)}
        )
        data = IrregularFunctionalData(
            at, IrregularValues(dict(enumerate(values[r] for r in rows)))
        )

        def fit(data=data, grid=grid):
            model = UFPCA(n_components=3, method="covariance")
            model.fit(data, points=DenseArgvals({"input_dim_0": grid}), method_smoothing="PS")
            return model

        seconds, model = best_of(fit, 1)
        yield seconds, np.asarray(model.eigenfunctions.values)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    job, source, target = sys.argv[1:]
    arrays = list(np.load(source).values())
    width = {"dense": 2, "sparse": 4}[job]
    cases = [arrays[i : i + width] for i in range(0, len(arrays), width)]
    np.savez(target, *(part for result in globals()[job](cases) for part in result))
