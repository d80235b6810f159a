import numpy as np
import polars as pl
import pytest

from typica import InputError
from typica.modes import FunctionalModes

GRID = np.linspace(0, 1, 51)
VARIANCES = np.array([4.0, 1.5, 0.6])


def shapes(times):
    return np.sqrt(2) * np.array(
        [np.sin(2 * np.pi * times), np.cos(2 * np.pi * times), np.sin(4 * np.pi * times)]
    )


def subjects(count, seed):
    """Return a long table of 3 to 8 noisy points each, and the true curves on the grid."""
    rng = np.random.default_rng(seed)
    ids = np.repeat(np.arange(count), rng.integers(3, 9, count))
    times, scores = rng.random(len(ids)), rng.normal(size=(count, 3)) * np.sqrt(VARIANCES)
    values = 3 * times + (scores[ids] * shapes(times).T).sum(axis=1) + rng.normal(0, 0.5, len(ids))
    return pl.DataFrame({"id": ids, "t": times, "value": values}), 3 * GRID + scores @ shapes(GRID)


@pytest.fixture(scope="module")
def fitted():
    return FunctionalModes(grid=GRID).fit(subjects(1000, 0)[0])


def test_the_simulated_truth_is_recovered(fitted):
    assert fitted.n_components_ == 3
    np.testing.assert_allclose(fitted.eigenvalues_, VARIANCES, rtol=0.15)
    assert fitted.noise_variance_ == pytest.approx(0.25, rel=0.12)
    assert np.abs(fitted.mean_ - 3 * GRID).max() < 0.3
    assert (np.trapezoid((fitted.eigenfunctions_ - shapes(GRID)) ** 2, GRID) < 0.02).all()
    products = np.trapezoid(fitted.eigenfunctions_[:, None] * fitted.eigenfunctions_, GRID)
    np.testing.assert_allclose(products, np.eye(3), atol=1e-9)


def test_scores_are_the_conditional_expectation(fitted):
    places, values = [3, 17, 18, 40], np.array([1.0, 2.5, 2.0, -1.0])
    covariance = fitted.covariance()[np.ix_(places, places)] + fitted.noise_variance_ * np.eye(4)
    across = fitted.eigenvalues_[:, None] * fitted.eigenfunctions_[:, places]
    expected = across @ np.linalg.solve(covariance, values - fitted.mean_[places])
    np.testing.assert_allclose(fitted.transform([(GRID[places], values)])[0], expected)
    row = np.full((1, len(GRID)), np.nan)
    assert not fitted.transform(row).any()
    row[0, places] = values
    np.testing.assert_allclose(fitted.transform(row)[0], expected)


def test_bands_cover_new_subjects_at_new_times(fitted):
    new, truth = subjects(400, 1)
    low, high = fitted.bands(new, level=0.9)
    assert 0.87 < ((low < truth) & (truth < high)).mean() < 0.95
    low, high = fitted.bands(new, level=0.9, simultaneous=True)
    assert 0.84 < ((low < truth) & (truth < high)).all(axis=1).mean() < 0.97
    measured = truth[:, 5::10] + np.random.default_rng(2).normal(0, 0.5, (400, 5))
    low, high = fitted.bands(new, at=GRID[5::10], level=0.9, noise=True)
    assert 0.87 < ((low < measured) & (measured < high)).mean() < 0.93
    np.testing.assert_allclose((low + high) / 2, fitted.reconstruct(new)[:, 5::10], atol=1e-9)
    with pytest.raises(InputError, match="far outside the fitted range"):
        fitted.reconstruct(new, at=[2.0])


def test_every_form_of_input_gives_the_same_fit(tmp_path):
    table = subjects(60, 3)[0]
    expected = FunctionalModes().fit(table)
    table.rename({"id": "Patient", "t": "Age (y)"}).write_csv(tmp_path / "long.csv", separator=";")
    pairs = [(part["t"], part["value"]) for part in table.partition_by("id")]
    for source in tmp_path / "long.csv", tuple(table), pairs, table.to_dict(as_series=False):
        np.testing.assert_allclose(
            FunctionalModes().fit(source).scores_, expected.scores_, atol=1e-6
        )
    shuffled = FunctionalModes().fit(table.sample(fraction=1, shuffle=True, seed=0))
    np.testing.assert_allclose(shuffled.scores_, expected.scores_[shuffled.ids_], atol=1e-6)


def test_units_of_time_and_value_only_rescale_the_result():
    table = subjects(80, 4)[0]
    plain = FunctionalModes(2).fit(table)
    other = FunctionalModes(2).fit(
        (table["id"], 1e4 * table["t"] + 2000, 1e-6 * table["value"] + 1)
    )
    np.testing.assert_allclose(other.eigenvalues_, plain.eigenvalues_ * 1e-8, rtol=1e-4)
    np.testing.assert_allclose(other.eigenfunctions_ * 100, plain.eigenfunctions_, atol=1e-3)


def test_gaps_are_filled_in_curves_channels_and_surfaces():
    rng = np.random.default_rng(5)
    truth = subjects(80, 5)[1]
    channels = np.stack([truth, 100 * truth[:, ::-1]], axis=2)
    surface = truth[:, ::3, None] * np.linspace(1, 2, 10)
    for clean, noise in (truth, 0.2), (channels, np.array([0.2, 50])), (surface, 0.2):
        noisy = clean + noise * rng.normal(size=clean.shape)
        noisy[rng.random(clean.shape) < 0.4] = np.nan
        modes = FunctionalModes().fit(noisy)
        assert modes.n_components_ == 3
        np.testing.assert_allclose(modes.noise_variance_, noise**2, rtol=0.2)
        assert np.std((modes.reconstruct(noisy) - clean) / noise) < 0.5


def test_modes_of_complete_curves_score_a_few_points():
    truth = subjects(100, 6)[1]
    modes = FunctionalModes(grid=GRID).fit(
        truth + np.random.default_rng(0).normal(0, 0.01, truth.shape)
    )
    times = np.array([0.113, 0.35, 0.52, 0.777, 0.9])
    found = modes.reconstruct([(times, np.interp(times, GRID, truth[0]))])
    np.testing.assert_allclose(found[0], truth[0], atol=0.05)


def test_more_smoothing_is_smoother_and_unsupported_modes_are_empty():
    table = subjects(100, 7)[0]
    bends = [
        np.sum(np.diff(FunctionalModes(1, smoothing=s).fit(table).mean_, 2) ** 2)
        for s in (0.01, 100)
    ]
    assert bends[1] < bends[0] / 2
    modes = FunctionalModes(8, grid=GRID).fit(table)
    assert modes.eigenvalues_[-1] < 1e-3
    products = np.trapezoid(modes.eigenfunctions_[:, None] * modes.eigenfunctions_, GRID)
    np.testing.assert_allclose(products, np.eye(8), atol=1e-6)


@pytest.mark.parametrize("seed", range(24))
def test_awkward_samples_give_finite_modes(seed):
    rng = np.random.default_rng(seed)
    ids = np.repeat(np.arange(count := rng.integers(3, 30)), rng.integers(2, 6, count))
    times = [rng.random(len(ids)), rng.integers(3, size=len(ids)), rng.lognormal(0, 3, len(ids))][
        seed % 3
    ]
    values = [np.full(len(ids), 7.0), ids * 1.0, rng.standard_cauchy(len(ids)), 2.0 * times][
        seed % 4
    ]
    modes = FunctionalModes().fit((ids, times, values))
    low, high = modes.bands((ids, times, values))
    assert np.isfinite(modes.scores_).all() and np.isfinite(low).all() and (low <= high).all()
    if seed % 4 == 1:
        np.testing.assert_allclose(
            modes.reconstruct((ids, times, values))[:, 0], range(count), atol=0.1
        )
