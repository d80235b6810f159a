import numpy as np
import pytest
from scipy import linalg, ndimage

from typica import InputError
from typica.registration import (
    inverse_consistency_error,
    inverse_consistency_penalty,
    jacobian_determinant,
    make_consistent,
    warp,
)
from typica.registration.fields import linear_field
from typica.registration.sampling import exponential, sample
from typica.registration.smoothing import smooth

SHAPES = [(18, 26), (10, 12, 14)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("halved", [False, True])
def test_sampling_matches_scipy(shape, halved):
    rng, ndim = np.random.default_rng(0), len(shape)
    source = rng.random((2, *[side + 3 for side in shape]))
    matrix = np.eye(ndim + 1)
    matrix[:-1] += rng.normal(0, 0.2, (ndim, ndim + 1))
    field = rng.normal(0, 2, (ndim, *[side // (1 + halved) for side in shape])).astype(np.float32)
    full = [ndimage.zoom(c, 1 + halved, order=1, mode="nearest", grid_mode=True) for c in field]
    places = np.tensordot(
        matrix[:-1], [*(np.indices(shape) + 2 * np.array(full)), np.ones(shape)], 1
    )
    expected = [ndimage.map_coordinates(c, places, order=1, mode="nearest") for c in source]
    np.testing.assert_allclose(sample(source, shape, matrix, field, 2), expected, atol=2e-5)


@pytest.mark.parametrize("shape", [(5, 150), (70, 3, 9)])
def test_smoothing_matches_scipy(shape):
    image = np.random.default_rng(0).random(shape, np.float32)
    expected = ndimage.gaussian_filter(image, 2.0, truncate=3)
    np.testing.assert_allclose(smooth(image[None], 2.0)[0], expected, atol=1e-6)


def test_the_flow_of_a_linear_velocity_is_the_matrix_exponential():
    generator = np.array([[0.05, -0.3, 5.0], [0.3, -0.1, -4.0], [0, 0, 0]])
    flow = exponential(linear_field(np.eye(3) + generator, (40, 40)), 1.0)
    expected = linear_field(linalg.expm(generator), (40, 40))
    np.testing.assert_allclose(flow[:, 10:30, 10:30], expected[:, 10:30, 10:30], atol=0.01)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_jacobian_of_a_linear_map_is_its_determinant(shape):
    matrix = np.eye(len(shape) + 1)
    matrix[:-1] = np.random.default_rng(0).normal(size=matrix[:-1].shape)
    found = jacobian_determinant(np.moveaxis(linear_field(matrix, shape), 0, -1))
    np.testing.assert_allclose(found, np.linalg.det(matrix), atol=1e-4)


def test_labels_stay_whole_and_exact(smooth_field, pulled):
    labels = np.random.default_rng(0).integers(3, size=(20, 20)) + 2**40
    field = smooth_field((20, 20), 3)
    expected = pulled(labels - 2**40, field, order=0) + 2**40
    np.testing.assert_array_equal(
        warp(labels, field, labels=True)[4:-4, 4:-4], expected[4:-4, 4:-4]
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_the_error_matches_a_naive_twin(shape, smooth_field, pulled):
    forward, inverse = smooth_field(shape, 2), smooth_field([n + 2 for n in shape], 2, seed=2)
    mask = np.zeros(shape, bool)
    mask[(slice(3, -3),) * len(shape)] = True
    back = np.stack([pulled(c, forward) for c in np.moveaxis(inverse, -1, 0)], -1)
    spacing = np.arange(1, len(shape) + 1)
    expected = np.where(mask, np.linalg.norm((forward + back) * spacing, axis=-1), np.nan)
    error = inverse_consistency_error(forward, inverse, mask, spacing=spacing)
    np.testing.assert_allclose(error.map, expected, atol=1e-5)
    assert (error.mean, error.max) == pytest.approx(
        (np.nanmean(expected), np.nanmax(expected)), 1e-4
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_the_penalty_s_gradients_match_finite_differences(shape, smooth_field):
    fields = [smooth_field(shape, 1.5, seed) for seed in (1, 2)]
    _, *gradients = inverse_consistency_penalty(*fields)
    for side in (0, 1):
        nudge = np.zeros_like(fields[side])
        inner = (slice(3, -3),) * len(shape)
        nudge[inner] = 2e-3 * np.sign(gradients[side][inner])
        up, down = (
            inverse_consistency_penalty(
                *[f + sign * nudge * (k == side) for k, f in enumerate(fields)]
            )
            for sign in (1, -1)
        )
        assert (up[0] - down[0]) / 2 == pytest.approx((gradients[side] * nudge).sum(), rel=0.01)


def test_consistency_rounds_remove_the_error_of_a_negated_field(smooth_field):
    field, inner = smooth_field((64, 64), 4), np.pad(np.ones((44, 44)), 10)
    assert inverse_consistency_error(field, -field, inner).max > 0.4
    assert inverse_consistency_error(*make_consistent(field, -field), inner).max < 0.02


@pytest.mark.parametrize(
    ("inverse", "message"),
    [
        (np.zeros((2, 8, 8)), "not a displacement field"),
        (np.zeros((8, 8, 8, 3)), "2-D and the inverse is 3-D"),
        (np.full((8, 8, 2), np.nan), "NaN"),
    ],
)
def test_bad_fields_are_refused(inverse, message):
    with pytest.raises(InputError, match=message):
        inverse_consistency_error(np.zeros((8, 8, 2)), inverse)


@pytest.mark.parametrize("shape", [(2, 2), (300, 250), (40, 50, 45)])
def test_the_jacobian_has_no_seams_between_its_slabs(shape):
    field = np.random.default_rng(0).normal(0, 0.3, (*shape, len(shape)))
    slopes = np.stack(np.gradient(field, axis=range(len(shape))), -1) + np.eye(len(shape))
    np.testing.assert_allclose(jacobian_determinant(field), np.linalg.det(slopes), atol=1e-5)
