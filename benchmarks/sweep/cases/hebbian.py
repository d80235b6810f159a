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


@case("hebbian.Hebb", size="20,000 rows by 50", quality="cosine to the first axis")
def hebb(scale):
    rows = np.random.default_rng(0).normal(size=(20_000 * scale, 50)) * 0.8 ** np.arange(50)

    def ours():
        from typica.hebbian import Hebb

        return Hebb(decay=1).fit(rows).weights_[0]

    return Work(ours, score=lambda weights: abs(weights[0]) / np.linalg.norm(weights))


@case("hebbian.BCM", size="100,000 rows by 20, 4 neurons", quality="selectivity")
def bcm(scale):
    rng = np.random.default_rng(0)
    patterns = np.eye(5, 20) + rng.uniform(0, 0.1, (5, 20))
    rows = patterns[rng.integers(5, size=100_000 * scale)]

    def ours():
        from typica.hebbian import BCM

        return np.abs(BCM(4).fit(rows).transform(patterns))

    return Work(ours, score=lambda answers: np.mean(answers.max(axis=0) / answers.sum(axis=0)))


@case("hebbian.SpikeTiming", size="10,000 steps of 100 inputs", quality="gain of the causes")
def spikes(scale):
    inputs = np.random.default_rng(0).random((10_000 * scale, 100)) < 0.02
    neuron = np.roll(inputs[:, :5].any(axis=1), 2)

    def ours():
        from typica.hebbian import SpikeTiming

        return SpikeTiming().fit(inputs, neuron).weights_[0]

    return Work(ours, score=lambda weights: weights[:5].mean() - weights[5:].mean())


def surface(count):
    """Return rows and targets to learn, new rows, and the share of their variance explained."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(count + 1000, 5))
    targets = np.sin(rows[:, 0]) * rows[:, 1] + np.tanh(rows[:, 2:].sum(axis=1))
    targets += rng.normal(0, 0.1, len(rows))

    def explained(found):
        return 1 - np.mean((found - targets[count:]) ** 2) / targets[count:].var()

    return rows[:count], targets[:count], rows[count:], explained


@case(
    "hebbian.RBFNetwork",
    size="4,000 rows by 5, 100 centres",
    peer="scikit-learn Nystroem with Ridge",
    quality="R²",
)
def rbf(scale):
    rows, targets, new, explained = surface(4000 * scale)

    def ours():
        from typica.hebbian import RBFNetwork

        return RBFNetwork().fit(rows, targets).predict(new)

    def peer():
        from sklearn.kernel_approximation import Nystroem
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline

        return make_pipeline(Nystroem(random_state=0), Ridge(1e-4)).fit(rows, targets).predict(new)

    return Work(ours, peer, explained)


@case(
    "hebbian.Backprop",
    size="2,000 rows by 5, 30 passes",
    peer="scikit-learn MLPRegressor",
    quality="R²",
)
def backprop(scale):
    rows, targets, new, explained = surface(2000 * scale)

    def ours():
        from typica.hebbian import Backprop

        return Backprop(epochs=30).fit(rows, targets).predict(new)

    def peer():
        from sklearn.neural_network import MLPRegressor

        network = MLPRegressor(
            hidden_layer_sizes=64, learning_rate_init=0.01, max_iter=30, random_state=0
        )
        return network.fit(rows, targets).predict(new)

    return Work(ours, peer, explained)
