from dataclasses import replace

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from typica import InputError
from typica.fusion import blend, compare_blend, metrics
from typica.fusion.blending import curvelets, transforms
from typica.fusion.blending.blend import METHODS
from typica.io.images import as_image, luminance, read_image, write_image

SPLITS = [transforms.laplacian, transforms.wavelet, transforms.rational, curvelets.curvelet]
SELECTIVE = ["laplacian", "wavelet", "curvelet", "rational", "frequency"]


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("shape", [(128, 128), (75, 190), (3, 5)])
def test_transforms_reconstruct_exactly(split, shape):
    picture = np.random.default_rng(0).random(shape, np.float32)
    bands, joined = split(picture)
    np.testing.assert_allclose(joined(bands), picture, atol=1e-5)


def test_curvelets_tell_directions_apart():
    rows, columns = np.indices((128, 128))
    strongest = set()
    for angle in np.radians([0, 22.5, 45, 67.5, 90, 135]):
        wave = np.cos(2.5 * (rows * np.sin(angle) + columns * np.cos(angle))).astype(np.float32)
        energies = [np.mean(abs(band) ** 2) for band in curvelets.curvelet(wave)[0]]
        assert max(energies) > 0.5 * sum(energies)
        strongest.add(np.argmax(energies))
    assert len(strongest) == 6


def test_the_rational_bank_shrinks_by_two_thirds():
    bands, _ = transforms.rational(np.zeros((81, 81), np.float32))
    assert [len(band) for band in bands[::3]] == [81, 54, 36, 24]


@pytest.mark.parametrize("method", METHODS)
def test_copies_of_a_picture_give_it_back(scene, method):
    picture = (scene((70, 90)) * 65535).astype(np.uint16)
    np.testing.assert_array_equal(blend([picture] * 3, method), picture)


@pytest.mark.parametrize("method", SELECTIVE)
def test_detail_comes_from_both_pictures_in_either_order(scene, method):
    sharp = scene((96, 128), bands=1)[..., 0]
    blurred, left = ndimage.gaussian_filter(sharp, 3), np.arange(128) < 64
    pair = [np.where(left, sharp, blurred), np.where(left, blurred, sharp)]
    fused = blend(pair, method)
    assert np.abs(fused - sharp).mean() < 0.4 * np.abs(blend(pair, "average") - sharp).mean()
    np.testing.assert_allclose(blend(pair[::-1], method), fused, atol=1e-5)


def test_pca_weighs_by_the_first_component():
    signal = np.random.default_rng(0).random((30, 30))
    np.testing.assert_allclose(blend([3 * signal, signal], "pca"), 2.5 * signal, atol=1e-5)


@pytest.mark.parametrize("method", SELECTIVE)
def test_pet_keeps_its_colour(scene, method):
    mr = scene((64, 64), bands=1)[..., 0]
    pet = np.full((64, 64, 3), 0.4)
    pet[20:40, 20:40] = [0.5, 0.35, 0.3]
    mr[0, :2] = 0, 1
    fused = blend([mr, pet], method)
    np.testing.assert_allclose(np.diff(fused), np.diff(pet), atol=1e-4)
    assert metrics.qabf(luminance(fused), mr) > 0.6


def test_registration_undoes_a_shift_between_modalities(typica_cli, scene):
    mr = np.pad(scene((100, 100), bands=1)[..., 0], 20) * 255
    ct = np.interp(mr, [0, 60, 110, 200], [0, 250, 80, 160])
    pictures = {"mr.png": mr, "ct.png": np.roll(ct, (6, -9), (0, 1))}
    for name, picture in pictures.items():
        write_image(as_image(picture.astype(np.uint8)), name)
    assert typica_cli("fuse", "blend", *pictures, "-o", "o.png", "--register")[0] == 0
    wanted = blend([mr, ct])
    assert np.abs(read_image("o.png").pixels - wanted).mean() < 1.5
    assert np.abs(blend(list(pictures)) - wanted).mean() > 10


def test_volumes_are_placed_by_their_headers_and_keep_the_first_one_s_units(typica_cli):
    shades = ndimage.gaussian_filter(np.random.default_rng(0).random((40, 36, 12)), 3)
    shades = (shades - shades.min()) / np.ptp(shades)
    ct, placed = (shades * 2000 - 1000).astype(np.int16), np.diag([1.0, 1, 3, 1])
    mirrored = placed @ [[-1, 0, 0, 39], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    nibabel.save(nibabel.Nifti1Image(ct, placed), "ct.nii")
    nibabel.save(nibabel.Nifti1Image(shades[::-1].astype(np.float32), mirrored), "mr.nii")
    assert (
        typica_cli("fuse", "blend", "ct.nii", "mr.nii", "-o", "o.nii.gz", "--report", "r.html")[0]
        == 0
    )
    fused = nibabel.load("o.nii.gz")
    assert fused.get_data_dtype() == np.int16
    np.testing.assert_array_equal(fused.affine, placed)
    assert np.abs(fused.get_fdata() - ct).mean() < 2
    coloured = blend([read_image("ct.nii"), replace(read_image("mr.nii"), modality="PT")])
    assert (coloured.dtype, coloured.shape) == (np.uint8, (40, 36, 12, 3))
    assert coloured[..., 0].mean() > coloured[..., 2].mean() + 50


def test_gaps_in_one_picture_show_the_other(scene):
    picture = scene((64, 64))
    holed = picture.copy()
    holed[10:30, 10:30] = np.nan
    np.testing.assert_allclose(blend([holed, picture]), picture, atol=1e-5)


def test_the_comparison_shows_each_source_alone(scene):
    scores = compare_blend([scene((64, 64), seed=seed) for seed in (0, 1)]).scores
    assert set(METHODS) < set(scores)
    assert scores["laplacian"]["Least kept"] > 2 * scores["first image alone"]["Least kept"]


@pytest.mark.parametrize(
    ("images", "method", "message"),
    [
        ([np.ones((9, 9)), np.ones((9, 8))], "average", "one size"),
        ([np.ones((9, 9)), np.ones((9, 9, 9))], "average", "all pictures or all volumes"),
        ([np.ones((9, 9))] * 2, "wavlet", "Did you mean 'wavelet'"),
        ([], "average", "no images"),
    ],
)
def test_bad_input_is_explained(images, method, message):
    with pytest.raises(InputError, match=message):
        blend(images, method)
