from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from typica import InputError
from typica.fusion import focus_series, focus_stack, focus_stack_file
from typica.io.images import as_image, read_image, write_image

SHAPE = (160, 200)
DEPTH = np.broadcast_to(np.arange(200) // 50, SHAPE)


@pytest.fixture(scope="module")
def sharp(scene):
    return scene(SHAPE) * 255


def series(sharp, drift=0.0):
    """Four photos, each in focus on one strip; the camera drifts and zooms between them."""
    blurs = np.array([ndimage.gaussian_filter(sharp, (s, s, 0)) for s in (0, 1.5, 2.5, 3.5)])
    photos = [blurs[abs(DEPTH - k), *np.indices(SHAPE)] for k in range(4)]
    return [
        ndimage.affine_transform(
            photo, [1 + 0.005 * k * drift] * 2 + [1], [k * drift, -k * drift, 0], mode="nearest"
        )
        for k, photo in enumerate(photos)
    ]


def error(fused, sharp):
    return np.abs(fused - sharp)[12:-12, 12:-12].mean()


def test_the_sharp_scene_and_its_depth_are_recovered(sharp):
    photos = series(sharp)
    fused, depth = focus_stack(photos, return_depth=True)
    assert error(fused, sharp) < 0.1 * min(error(photo, sharp) for photo in photos)
    assert (depth == DEPTH).mean() > 0.95


def test_photos_are_aligned_first(sharp):
    photos = series(sharp, drift=2)
    assert error(focus_stack(photos), sharp) < 0.2 * error(focus_stack(photos, align=False), sharp)


def test_photos_that_are_read_again_give_the_same_result(sharp, monkeypatch):
    photos = series(sharp, drift=1)
    kept = focus_stack(photos)
    monkeypatch.setattr(focus_series, "_KEPT_BYTES", photos[0].nbytes)
    np.testing.assert_array_equal(focus_stack(photos), kept)


@pytest.mark.parametrize("count", [1, 3])
def test_copies_of_a_photo_give_it_back(sharp, count):
    photo = sharp[..., 0].astype(np.uint8)
    np.testing.assert_array_equal(focus_stack([photo] * count), photo)


def test_a_folder_of_16_bit_photos(typica_cli, sharp, tmp_path):
    (tmp_path / "stack").mkdir()
    (tmp_path / "stack" / "notes.txt").write_text("f/2.8")
    for number, photo in zip([8, 9, 10, 11], series(sharp), strict=True):
        image = replace(as_image((photo * 256).astype(np.uint16)), format="TIFF")
        write_image(image, tmp_path / "stack" / f"IMG_{number}.TIF")
    status, out, _ = typica_cli(
        "fuse", "focus", "stack", "-o", "o.png", "--depth", "d.png", "--compare"
    )
    assert (status, "Q_AB/F" in out, "curvelet" in out) == (0, True, True)
    assert error(read_image("o.png").pixels / 256, sharp) < 0.5
    assert (read_image("d.png").pixels == DEPTH).mean() > 0.95
    status, _, notes = typica_cli("fuse", "focus", "stack", "-o", "o.jpg")
    assert (status, "cannot hold uint16" in notes) == (2, True)


def test_unlike_photos_are_named(sharp):
    with pytest.raises(InputError, match="photo 2: it is 100 x 200 x 3"):
        focus_stack([sharp, sharp[:100]])


def test_large_photos_with_odd_sides(scene):
    sharp = (scene((301, 403)) * 255).astype(np.uint8)
    blurred, near = ndimage.gaussian_filter(sharp, (2, 2, 0)), (np.arange(403) < 200)[:, None]
    photos = [np.where(near, sharp, blurred), np.roll(np.where(near, blurred, sharp), 5, axis=0)]
    assert error(focus_stack(photos), sharp.astype(float)) < 0.2 * error(
        photos[0], sharp.astype(float)
    )


def test_a_depth_map_that_cannot_be_written_is_refused_before_the_picture(sharp, tmp_path):
    photos = [replace(as_image(photo), format="GeoTIFF") for photo in series(sharp)]
    with pytest.raises(InputError, match="d.png: PNG cannot hold"):
        focus_stack_file(photos, tmp_path / "o.tif", depth=tmp_path / "d.png")
    assert list(tmp_path.iterdir()) == []
