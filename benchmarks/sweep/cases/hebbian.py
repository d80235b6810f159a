import numpy as np

from benchmarks.sweep._case import Work, case


@case(
    "hebbian.Oja",
    size="20,000 rows by 50, 5 components",
    peer="scikit-learn IncrementalPCA",
    quality="variance kept",
)
def oja(scale):
    rng = np.random.default_rng(scale)
    rows = rng.normal(size=(20_000 * scale, 50)) * 0.8 ** np.arange(50)

    def ours():
        from typica.hebbian import Oja

        return Oja(5).fit(rows).weights_

    def peer():
        from sklearn.decomposition import IncrementalPCA

        return IncrementalPCA(5).fit(rows).components_

    return Work(ours, peer, lambda axes: (rows @ axes.T).var(0).sum() / rows.var(0).sum())
