import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import parametrize_with_checks

from typica import InputError, storage
from typica.modes import FunctionalModes, Modes


def curves(count, times, seed=0, noise=0.0, sizes=(3, 2, 1)):
    rng = np.random.default_rng(seed)
    unit = (times - times[0]) / np.ptp(times)
    shapes = np.sqrt(2) * np.sin(np.pi * np.outer(np.arange(1, len(sizes) + 1), unit))
    clean = 5 * unit + (rng.normal(size=(count, len(sizes))) * sizes) @ shapes
    return clean + noise * rng.normal(size=clean.shape)


def naive_modes(values, weights, count):
    _, sizes, shapes = np.linalg.svd((values - values.mean(axis=0)) * np.sqrt(weights), False)
    return sizes[:count] ** 2 / (len(values) - 1), shapes[:count] / np.sqrt(weights)


def trapezoid(times):
    return np.trapezoid(np.eye(len(times)), times)


def assert_same_up_to_sign(found, expected, atol=1e-7):
    found = found.reshape(len(found), -1)
    flips = np.sign((found * expected).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(found * flips, expected, atol=atol)


@parametrize_with_checks([Modes(), FunctionalModes()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(40, 7), (300, 120), (90, 400), (400, 350), (350, 400)])
@pytest.mark.parametrize("noise", [0.05, 30])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_uneven_grid_matches_weighted_svd(shape, noise, offset):
    times = np.linspace(1, 4, shape[1]) ** 2
    values = curves(shape[0], times, noise=noise) + offset
    modes = FunctionalModes(4, grid=times).fit(values)
    eigenvalues, functions = naive_modes(values, trapezoid(times), 4)
    np.testing.assert_allclose(modes.eigenvalues_, eigenvalues, rtol=1e-7)
    assert_same_up_to_sign(modes.eigenfunctions_, functions, 1e-6)
    products = (values - values.mean(axis=0))[:, None] * modes.eigenfunctions_
    np.testing.assert_allclose(modes.scores_, np.trapezoid(products, times), atol=1e-6)
    np.testing.assert_allclose(modes.transform(values), modes.scores_, atol=1e-7)


def test_modes_match_scikit_learn():
    values = np.random.default_rng(0).normal(size=(50, 6)) * [9, 5, 3, 2, 1, 0.5]
    modes, peer = Modes(3).fit(values), PCA(3).fit(values)
    np.testing.assert_allclose(modes.explained_variance_ratio_, peer.explained_variance_ratio_)
    assert_same_up_to_sign(modes.components_, peer.components_)
    np.testing.assert_allclose(
        modes.reconstruct(values), peer.inverse_transform(peer.transform(values))
    )
    reach = np.sqrt(modes.eigenvalues_[1]) * modes.eigenfunctions_[1]
    np.testing.assert_allclose(
        modes.mode(1, [-2, 3]), values.mean(axis=0) + np.outer([-2, 3], reach)
    )
    scaled = Modes(6, scale=True).fit(values)
    np.testing.assert_allclose(scaled.eigenvalues_, np.linalg.eigvalsh(np.corrcoef(values.T))[::-1])
    np.testing.assert_allclose(scaled.reconstruct(values), values, atol=1e-10)


@pytest.mark.parametrize("noise", [0, 0.3, 2])
@pytest.mark.parametrize("shape", [(200, 50), (40, 300)])
def test_the_number_of_modes_stops_at_the_noise(shape, noise):
    values = curves(shape[0], np.arange(shape[1]), noise=noise)
    assert FunctionalModes().fit(values).n_components_ == 3


def test_a_repeated_eigenvalue_is_found_twice():
    waves = np.sin(2 * np.pi * (np.arange(300) / 300 + np.arange(400)[:, None] / 400))
    np.testing.assert_allclose(Modes(3).fit(waves).eigenvalues_ * 399 / 400, [75, 75, 0], atol=1e-9)


def test_a_share_of_variance_takes_the_fewest_modes_that_reach_it():
    values = np.random.default_rng(0).normal(size=(200, 60))
    assert Modes(0.8).fit(values).n_components_ == PCA(0.8).fit(values).n_components_


def test_signs_do_not_depend_on_order_sample_or_solver():
    times = np.linspace(0, 1, 80)
    found = [
        FunctionalModes(3).fit(curves(n, times, seed=n)).eigenfunctions_ for n in (70, 300, 900)
    ]
    for functions in found:
        assert (functions[:, 8] > 0).all()


def test_surfaces_and_channels():
    rng = np.random.default_rng(0)
    rows, columns = np.linspace(0, 1, 9) ** 2, np.linspace(0, 3, 12)
    values = rng.normal(size=(30, 9, 12))
    surface = FunctionalModes(2, grid=(rows, columns)).fit(values)
    weights = np.outer(trapezoid(rows), trapezoid(columns)).ravel()
    assert_same_up_to_sign(
        surface.eigenfunctions_, naive_modes(values.reshape(30, -1), weights, 2)[1]
    )
    assert surface.mode(0, 1).shape == (9, 12)

    last = FunctionalModes(2, grid=rows).fit(values)
    first = FunctionalModes(2, grid=rows).fit(values.transpose(0, 2, 1))
    expected = naive_modes(values.reshape(30, -1), trapezoid(rows).repeat(12), 2)[1]
    assert_same_up_to_sign(last.eigenfunctions_, expected)
    np.testing.assert_allclose(first.eigenfunctions_, last.eigenfunctions_.transpose(0, 2, 1))
    np.testing.assert_allclose(first.transform(values.transpose(0, 2, 1)), last.scores_)


def test_scaled_channels_do_not_depend_on_units():
    values = np.stack([curves(40, np.arange(20), seed) for seed in (0, 1)], axis=2)
    plain, other = (FunctionalModes(3, scale=True).fit(values * [1, unit]) for unit in (1, 1000))
    np.testing.assert_allclose(np.abs(plain.scores_), np.abs(other.scores_), atol=1e-8)


def test_constant_items_have_no_variance():
    modes = FunctionalModes().fit(np.full((7, 9), 0.1))
    assert modes.eigenvalues_.tolist() == [0]
    np.testing.assert_array_equal(modes.mode(0, 3), 0.1)


def test_a_frame_gives_its_grid_and_ids_and_survives_the_model_file(tmp_path):
    times = np.array([1, 1.5, 2, 4, 8, 9])
    values = curves(12, times)
    frame = pd.DataFrame(values, index=list("abcdefghijkl"), columns=times)
    storage.save(FunctionalModes(2).fit(frame), tmp_path / "modes.typica")
    modes = storage.load(tmp_path / "modes.typica")
    assert modes.grid_.tolist() == times.tolist() and modes.ids_[2] == "c"
    np.testing.assert_allclose(
        modes.transform(frame), FunctionalModes(2, grid=times).fit_transform(values)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 9}, "at most 6 modes"),
        ({"n_components": 1.5}, "whole number"),
        ({"grid": [0, 1, 2]}, "one position for each value"),
        ({"grid": [0, 1, 2, 2, 3, 4]}, "that rise"),
        ({"smoothing": "lots"}, "factor above 0"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(InputError, match=message):
        FunctionalModes(**options).fit(curves(10, np.arange(6)))


def test_plot_draws_each_alpha_in_its_own_dashes():
    modes = FunctionalModes(2).fit(curves(30, np.arange(20)))
    second = modes.plot().axes[1]
    assert f"{modes.explained_variance_ratio_[1]:.0%} of the variance" in second.get_title("left")
    dashes = ["-", "--", "--", "-.", "-.", ":", ":"]
    for line, alpha, style in zip(second.lines, [0, 1, -1, 2, -2, 3, -3], dashes, strict=True):
        assert line.get_linestyle() == style
        np.testing.assert_allclose(line.get_ydata(), modes.mode(1, alpha))
    surface = FunctionalModes(1).fit(np.random.default_rng(0).normal(size=(9, 8, 10)))
    drawn = surface.plot().axes[6].collections[0].get_array()
    np.testing.assert_allclose(drawn, surface.mode(0, 3))
