import numpy as np

from benchmarks.sweep._case import Work, case, script, typica

PCA = """
import pandas as pd
from sklearn.decomposition import PCA
pd.DataFrame(PCA(4).fit_transform(pd.read_csv("spectra.csv"))).to_csv("peer.csv")
"""


def spectra(count, points, seed):
    """Return peaks that vary in height and place, with noise, and their wavelengths."""
    rng, grid = np.random.default_rng(seed), np.linspace(400, 700, points)
    peaks = [
        rng.lognormal(0, 0.3, (count, 1))
        * np.exp(-(((grid - rng.normal(place, 4, (count, 1))) / 25) ** 2))
        for place in (460, 550, 620)
    ]
    return sum(peaks) + rng.normal(0, 0.02, (count, points)), grid


def write_wide(path, values, grid):
    np.savetxt(path, values, "%.4f", ",", header=",".join(f"{at:g}" for at in grid), comments="")


def kept_by(rows):
    def share(axes):
        return (rows @ np.linalg.qr(axes.T)[0]).var(0).sum() / rows.var(0).sum()

    return share


@case(
    "modes.Modes",
    size="5,000 rows by 120, 4 modes",
    peer="scikit-learn PCA",
    quality="variance kept",
)
def vectors(scale):
    rows, _ = spectra(5000 * scale, 120, scale)

    def ours():
        from typica.modes import Modes

        return Modes(4).fit(rows).components_  # It holds the scores too.

    def peer():
        from sklearn.decomposition import PCA

        (model := PCA(4)).fit_transform(rows)
        return model.components_

    return Work(ours, peer, kept_by(rows))


@case(
    "modes.FunctionalModes",
    doing="on complete curves",
    size="1,000 curves by 301, 4 modes",
    peer="scikit-fda",
    peer_environment=("scikit-fda", "scikit-fda", "multimethod==1.10"),
    quality="variance kept",
)
def complete(scale):
    rows, grid = spectra(1000 * scale, 301, scale)

    def ours():
        from typica.modes import FunctionalModes

        return FunctionalModes(4, grid=grid).fit(rows).components_

    def peer():
        from skfda import FDataGrid
        from skfda.preprocessing.dim_reduction import FPCA

        return FPCA(4).fit(FDataGrid(rows, grid)).components_.data_matrix[..., 0]

    return Work(ours, peer, kept_by(rows))


@case(
    "modes.FunctionalModes",
    doing="on sparse curves",
    size="300 curves, 9 of 41 points",
    peer="FDApy",
    peer_environment=("fdapy", "FDApy", "numpy==1.26.4"),
    quality="variance kept",
)
def sparse(scale):
    (rows, grid), rng = spectra(300 * scale, 41, scale), np.random.default_rng(0)
    seen = [np.sort(rng.choice(len(grid), 9, replace=False)) for _ in rows]
    curves = [(grid[places], row[places]) for row, places in zip(rows, seen, strict=True)]

    def ours():
        from typica.modes import FunctionalModes

        return FunctionalModes(3, grid=grid).fit(curves).components_

    def peer():
        from FDApy import IrregularFunctionalData
        from FDApy.preprocessing import UFPCA
        from FDApy.representation import DenseArgvals, IrregularArgvals, IrregularValues

        times = {i: DenseArgvals({"input_dim_0": at}) for i, (at, _) in enumerate(curves)}
        values = IrregularValues({i: cells for i, (_, cells) in enumerate(curves)})
        model = UFPCA(n_components=3, method="covariance")
        model.fit(
            IrregularFunctionalData(IrregularArgvals(times), values),
            points=DenseArgvals({"input_dim_0": grid}),
            method_smoothing="PS",
        )
        return np.asarray(model.eigenfunctions.values)

    return Work(ours, peer if scale == 1 else None, kept_by(rows))


@case("typica modes", size="1,000 curves by 301", peer="pandas and scikit-learn PCA")
def command(scale):
    write_wide("spectra.csv", *spectra(1000 * scale, 301, scale))
    return Work(typica("modes spectra.csv --n-components 4 -o ours.csv"), script(PCA))
