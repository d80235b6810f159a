import numpy as np
import pytest
import rasterio
from PIL import Image as Pillow
from scipy import ndimage

from typica import InputError
from typica.fusion import compare_pansharpen, metrics, pansharpen, pansharpen_file
from typica.fusion.pan.methods import METHODS
from typica.fusion.pan.scenes import opened_pair
from typica.fusion.pan.survey import Survey


def degraded(bands, gain=0.3):
    blurred = ndimage.gaussian_filter(bands, 4 / np.pi * np.sqrt(-2 * np.log(gain)), axes=(0, 1))
    return sum(blurred[row::4, column::4] for row in (1, 2) for column in (1, 2)) / 4


def enlarged(ms, shape):
    """Pillow's bicubic filter is the same cubic convolution."""
    bands = np.moveaxis(ms.astype(np.float32), -1, 0)
    return np.dstack([Pillow.fromarray(band).resize(shape[::-1], Pillow.BICUBIC) for band in bands])


def write(path, bands, pixel, west=0, north=0, **profile):
    bands = np.moveaxis(np.atleast_3d(bands), -1, 0)
    transform = rasterio.Affine(pixel, 0, 500_000 + west, 0, -pixel, 4_000_000 + north)
    layout = dict(zip(["count", "height", "width"], bands.shape, strict=True), dtype="uint16")
    with rasterio.open(
        path, "w", transform=transform, **{"crs": "EPSG:32633", **layout, **profile}
    ) as file:
        file.write(bands.round().astype(np.uint16))
        file.set_band_description(1, "blue")


@pytest.fixture(scope="module")
def truth(scene):
    return 2000 * scene((200, 240), bands=5)


@pytest.mark.parametrize("method", ["sensor", "brovey", "ihs", "pca", "hpf", "wavelet"])
def test_methods_beat_plain_enlargement(truth, method):
    ms = degraded(truth)
    plain = metrics.ergas(enlarged(ms, (200, 240)), truth)
    assert metrics.ergas(pansharpen(truth.mean(axis=2), ms, method), truth) < 0.7 * plain


@pytest.mark.parametrize("shape", [(200, 240), (125, 150)])
def test_brovey_and_average_match_their_formulas_at_any_ratio(truth, shape):
    ms, weights = degraded(truth), np.array([1, 2, 3, 4, 0])
    pan, big = np.random.default_rng(0).uniform(500, 900, shape), enlarged(ms, shape)
    brovey = big * (pan / (big @ weights / 10))[..., None]
    inner = np.s_[8:-8, 8:-8]
    found = pansharpen(pan, ms, "brovey", weights=weights)
    np.testing.assert_allclose(found[inner], brovey[inner], rtol=1e-4)
    mean = (big + pan[..., None]) / 2
    np.testing.assert_allclose(pansharpen(pan, ms, "average")[inner], mean[inner], rtol=1e-4)


def test_ihs_is_blind_to_the_pan_s_gain_and_offset(truth):
    pan, ms = truth.mean(axis=2), degraded(truth)
    np.testing.assert_allclose(
        pansharpen(3 * pan + 70, ms, "ihs"), pansharpen(pan, ms, "ihs"), atol=0.1
    )


@pytest.mark.parametrize("gain", [0.15, 0.3, 0.6])
def test_the_default_finds_the_blur_and_keeps_the_recorded_bands(truth, gain):
    pan, ms = truth.mean(axis=2), degraded(truth, gain)
    with opened_pair(pan, ms) as pair:
        assert Survey(pair, None, None, True).mtf == pytest.approx(gain, abs=0.051)
    fused = pansharpen(pan, ms, deblur=False)
    assert metrics.ergas(degraded(fused, gain), ms) < 0.2
    assert metrics.ergas(fused, truth) < metrics.ergas(pansharpen(pan, ms, "brovey"), truth)


def test_a_soft_pan_is_deblurred_and_a_crisp_one_is_not(truth):
    soft, ms = ndimage.gaussian_filter(truth.mean(axis=2), 0.62), degraded(truth)
    with_it, without = (metrics.ergas(pansharpen(soft, ms, deblur=d), truth) for d in (True, False))
    assert with_it < 0.95 * without
    crisp = truth.mean(axis=2) + np.random.default_rng(0).normal(0, 100, soft.shape)
    np.testing.assert_array_equal(pansharpen(crisp, ms), pansharpen(crisp, ms, deblur=False))


@pytest.mark.parametrize("method", METHODS)
def test_tiles_leave_no_seams(scene, method):
    truth = 2000 * scene((300, 260), bands=2)
    pan, ms = truth.mean(axis=2), degraded(truth)
    np.testing.assert_allclose(
        pansharpen(pan, ms, method, tile=70), pansharpen(pan, ms, method), atol=0.05
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("level", [0, 7])
def test_flat_scenes_stay_flat(method, level):
    fused = pansharpen(np.full((16, 16), level, np.uint8), np.full((4, 4), level, np.uint8), method)
    assert (fused.dtype, fused.shape) == (np.uint8, (16, 16, 1))
    assert (fused == level).all()


def test_files_are_placed_by_their_references_and_keep_no_data(typica_cli, truth):
    ms = degraded(truth)
    ms[10:14, 20:24] = 65535
    write("pan.tif", truth.mean(axis=2)[6:, 9:], 1, west=9, north=-6)
    write("ms.tif", ms[:, :50], 4, nodata=65535)
    assert (
        typica_cli("fuse", "pansharpen", "pan.tif", "ms.tif", "-o", "out.tif", "--tile", 64)[0] == 0
    )
    with rasterio.open("out.tif") as file, rasterio.open("pan.tif") as pan:
        assert (file.crs, file.transform, file.shape) == (pan.crs, pan.transform, pan.shape)
        assert (file.dtypes[0], file.nodata, file.descriptions[0]) == ("uint16", 65535, "blue")
        fused = np.moveaxis(file.read(), 0, -1)
    gaps = np.zeros((200, 240), bool)
    gaps[40:56, 80:96] = gaps[:, 200:] = True
    gaps = gaps[6:, 9:]
    np.testing.assert_array_equal((fused == 65535).any(axis=2), gaps)
    assert np.abs(fused - truth[6:, 9:])[~gaps].mean() < 25
    assert np.abs(fused - truth[6:, 9:])[~gaps].max() < 500
    np.testing.assert_allclose(pansharpen("pan.tif", "ms.tif"), fused, atol=1)


@pytest.mark.parametrize(
    ("ms", "arguments", "message"),
    [
        ({"west": 9000}, ["pan.tif", "ms.tif", "-o", "o.tif"], "do not overlap"),
        ({"crs": "EPSG:32634"}, ["pan.tif", "ms.tif", "-o", "o.tif"], "Reproject"),
        ({}, ["ms.tif", "pan.tif", "-o", "o.tif"], "panchromatic image first"),
        ({}, ["pan.tif", "ms.tif", "-o", "ms.tif"], "also an input"),
        ({}, ["pan.tif", "ms.tif", "-o", "o.png"], "reference system"),
        ({}, ["pan.tif", "gone.tif", "-o", "o.tif"], "no such file"),
        ({}, ["pan.tif", "ms.tif"], "--compare"),
        ({}, ["pan.tif", "ms.tif", "-o", "o.tif", "--weights", "1", "2"], "5 bands"),
    ],
)
def test_bad_input_is_explained(typica_cli, truth, tmp_path, ms, arguments, message):
    write("pan.tif", truth.mean(axis=2), 1)
    write("ms.tif", degraded(truth), 4, **ms)
    status, _, notes = typica_cli("fuse", "pansharpen", *arguments)
    assert (status, message in notes) == (2, True)
    assert len(list(tmp_path.iterdir())) == 2


def test_bands_first_are_refused(truth):
    with pytest.raises(InputError, match="last axis"):
        pansharpen(truth[..., 0], np.moveaxis(degraded(truth), -1, 0))


def test_the_comparison_ranks_the_methods(truth, tmp_path):
    compared = compare_pansharpen(truth.mean(axis=2), degraded(truth))
    assert list(compared.scores) == list(METHODS)
    assert compared.scores["sensor"]["ERGAS"] < compared.scores["average"]["ERGAS"]
    compared.report(tmp_path / "r.html")
    assert "QNR" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("room", [0.001, 0.5, 0.999])
def test_a_full_disk_leaves_no_scene(tmp_path, full_disk, room):
    rng, path = np.random.default_rng(0), tmp_path / "out.tif"
    pan, ms = rng.random((300, 300)), rng.random((100, 100, 3))
    pansharpen_file(pan, ms, path)
    size = path.stat().st_size
    path.unlink()
    with full_disk(int(room * size)), pytest.raises(InputError, match="out.tif: cannot be written"):
        pansharpen_file(pan, ms, path)
    assert list(tmp_path.iterdir()) == []
