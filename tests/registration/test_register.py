import itertools

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from typica import InputError
from typica.registration import find_linear_map, inputs, inverse_consistency_error, register

FLAT, SOLID = (128, 112), (44, 48, 40)


def about_centre(shape, degrees, shift, stretch=1.0):
    matrix, ndim = np.eye(len(shape) + 1), len(shape)
    axis = np.array([0, 0, 1] if ndim == 2 else [0.6, 0.0, 0.8])
    matrix[:-1, :-1] = Rotation.from_rotvec(degrees * axis, degrees=True).as_matrix()[:ndim, :ndim]
    matrix[0] *= stretch
    centre = (np.array(shape) - 1) / 2
    matrix[:-1, -1] = centre - matrix[:-1, :-1] @ centre + shift
    return matrix


def other_contrast(image):
    """A relation that is neither linear nor monotonic, as between CT and MR."""
    return np.interp(image, [0, 0.3, 0.55, 0.7, 1], [0, 1, 0.2, 0.5, 0.9])


def miss(result, truth, image):
    return np.linalg.norm(result.forward - truth, axis=-1)[image > 0.2].mean()


@pytest.mark.parametrize("shape", [FLAT, SOLID])
@pytest.mark.parametrize("metric", ["correlation", "difference", "information"])
@pytest.mark.parametrize(("stage", "stretch"), [("rigid", 1.0), ("affine", 1.1)])
def test_a_known_linear_map_is_found(phantom, shape, metric, stage, stretch):
    moving, truth = phantom(shape), about_centre(shape, 20, 2.3, stretch)
    fixed = ndimage.affine_transform(moving, truth)
    shown = other_contrast(fixed) if metric == "information" else fixed
    result = register(shown, moving, stages=stage, metric=metric)
    places = np.argwhere(fixed > 0.2)
    expected = places @ truth[:-1, :-1].T + truth[:-1, -1]
    assert np.linalg.norm(result.points_to_moving(places) - expected, axis=1).mean() < 0.2
    if stage == "rigid":
        turn = result.matrix[:-1, :-1]
        np.testing.assert_allclose(turn @ turn.T, np.eye(len(shape)), atol=1e-9)


@pytest.mark.parametrize("degrees", [50, 90, 180, -130])
def test_far_turns_are_found(phantom, degrees):
    moving, truth = phantom((128, 128), grain=4), about_centre((128, 128), degrees, 4)
    found = find_linear_map(ndimage.affine_transform(moving, truth), moving, "rigid")
    np.testing.assert_allclose(found, truth, atol=0.1)


def test_far_shifts_of_a_scene_with_no_outline_are_found():
    scene = ndimage.gaussian_filter(np.random.default_rng(0).random((300, 300)), 3)
    result = register(scene[:200, 30:250], scene[55:255, :200], stages="rigid")
    np.testing.assert_allclose(result.forward[100, 100], [-55, 30], atol=0.05)


@pytest.mark.parametrize("shape", [FLAT, SOLID])
@pytest.mark.parametrize("metric", ["correlation", "difference", "information"])
def test_a_known_deformation_is_found(phantom, smooth_field, pulled, shape, metric):
    moving, truth = phantom(shape), smooth_field(shape, min(shape) / 14)
    fixed = pulled(moving, truth, order=3)
    shown = other_contrast(fixed) if metric == "information" else fixed
    result = register(shown, moving, metric=metric)
    assert miss(result, truth, fixed) < 0.25 * np.linalg.norm(truth, axis=-1)[fixed > 0.2].mean()
    assert result.quality.folded == 0
    assert result.quality.round_trip.max < 0.15
    inner = fixed > 0.2
    np.testing.assert_allclose(
        result.warped[inner], pulled(moving, result.forward)[inner], atol=1e-4
    )


@pytest.mark.parametrize("shape", [FLAT, SOLID])
def test_swapping_the_images_swaps_the_maps(phantom, shape):
    one, other = phantom(shape, grain=4), phantom([side + 5 for side in shape], seed=1, grain=4)
    there, back = register(one, other), register(other, one)
    np.testing.assert_array_equal(there.forward, back.inverse)
    error = inverse_consistency_error(there.forward, back.forward, one > 0.1)
    assert error.mean < 0.06


@pytest.mark.parametrize("metric", ["correlation", "difference", "information"])
def test_the_method_is_symmetric_without_the_canonical_order(
    phantom, smooth_field, pulled, monkeypatch, metric
):
    monkeypatch.setattr(inputs, "fingerprint", lambda image: 0)
    one = phantom(FLAT)
    other = pulled(one, smooth_field(FLAT, 6) + 2)
    there, back = register(one, other, metric=metric), register(other, one, metric=metric)
    assert np.abs(there.forward - back.inverse)[one > 0.1].max() < 0.05


def test_an_image_and_itself_give_the_identity(phantom):
    assert np.abs(register(phantom(FLAT), phantom(FLAT)).forward).max() < 1e-3


@pytest.mark.parametrize("how", ["fixed_mask", "moving_mask", "nan"])
def test_what_is_masked_does_not_pull(phantom, how):
    clean = phantom(FLAT)
    spoiled, keep = clean.copy(), np.ones(FLAT, bool)
    spoiled[45:85, 35:75], keep[45:85, 35:75] = clean[49:89, 35:75], False
    pair = [spoiled, clean][:: -1 if how == "moving_mask" else 1]
    assert np.abs(register(*pair).forward[55:75, 45:65]).max() > 3
    if how == "nan":
        spoiled[~keep] = np.nan
    result = register(*pair, **({} if how == "nan" else {how: keep}))
    assert np.abs(result.forward[55:75, 45:65]).max() < 0.4


def test_uneven_voxels_and_different_grids(phantom):
    solid, truth = phantom((60, 60, 60), grain=3), about_centre((60, 60, 60), 12, 1.5)
    fixed, moving = ndimage.affine_transform(solid, truth)[::3], solid[:, :, ::2]
    result = register(fixed, moving, stages="rigid", spacing=(3, 1, 1), moving_spacing=(1, 1, 2))
    assert (result.forward.shape, result.inverse.shape) == ((20, 60, 60, 3), (60, 60, 30, 3))
    expected = np.diag([1, 1, 0.5, 1]) @ truth @ np.diag([3, 1, 1, 1])
    for point in itertools.product([6, 14], [20, 40], [20, 40], [1]):
        np.testing.assert_allclose(result.matrix @ point, expected @ point, atol=0.15)


def test_stiffness_smooths_the_map(phantom):
    pair = phantom(FLAT, grain=4), phantom(FLAT, seed=1, grain=4)
    spreads = [register(*pair, stiffness=s).quality.log_jacobian_sd for s in (0.25, 1, 4, 64)]
    assert spreads == sorted(spreads, reverse=True)
    assert spreads[-1] < spreads[0] / 4


def test_colour_points_and_labels_travel_together(phantom):
    moving = (phantom(FLAT)[..., None] * [255, 200, 90]).astype(np.uint8)
    result = register(np.roll(moving, (5, -3), (0, 1)), moving)
    assert (result.warped.dtype, result.warped.shape) == (np.uint8, moving.shape)
    labels = np.zeros(FLAT, np.int16)
    labels[60, 50] = 7
    assert result.warp(labels, labels=True)[65, 47] == 7
    assert result.warp_back(result.warp(labels, labels=True), labels=True)[60, 50] == 7
    points = [[60, 50], [-20, 50]]
    np.testing.assert_allclose(result.points_to_fixed(points), [[65, 47], [-15, 47]], atol=0.3)


def test_a_consistent_map_that_matches_nothing_is_called_out():
    one, other = np.random.default_rng(0).random((2, 96, 96))
    assert "match poorly" in repr(register(one, other))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"moving": np.ones(FLAT)}, "one flat value"),
        ({"moving": np.ones((9, 9, 9))}, "two pictures or two volumes"),
        ({"moving": np.eye(3)}, "too small"),
        ({"moving": np.ones(9)}, "not an image"),
        ({"fixed_mask": np.ones((5, 5))}, "on one grid"),
        ({"fixed_mask": np.zeros(FLAT)}, "all masked out"),
        ({"stages": "afine"}, "Did you mean 'affine'"),
        ({"metric": "mi"}, "no metric 'mi'"),
        ({"spacing": (1, 0)}, "2 positive numbers"),
        ({"stiffness": 0}, "out of range"),
    ],
)
def test_bad_input_is_explained(phantom, change, message):
    with pytest.raises(InputError, match=message):
        register(**{"fixed": phantom(FLAT), "moving": phantom(FLAT), **change})


def test_the_metric_follows_the_contrast(phantom):
    image = phantom(FLAT, grain=4)
    moved, light = np.roll(image, 4, axis=0), np.linspace(0.3, 1, FLAT[1])
    assert register(image, moved * light, stages="rigid").metric == "correlation"
    result = register(image, np.interp(moved, [0, 0.6, 1], [0.5, 0, 1]), stages="rigid")
    assert result.metric == "information"
    np.testing.assert_allclose(result.forward[64, 56], [4, 0], atol=0.1)


@pytest.mark.parametrize("shape", [(6, 90, 80), (20, 600), (16, 16)])
def test_slabs_strips_and_thumbnails(shape):
    scene = ndimage.gaussian_filter(
        np.random.default_rng(0).random((*shape[:-1], shape[-1] + 2)), 2
    )
    forward = register(scene[..., 2:], scene[..., :-2]).forward
    wanted = [0] * (len(shape) - 1) + [2]
    np.testing.assert_allclose(forward[tuple(side // 2 for side in shape)], wanted, atol=0.3)
