from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image as Pillow
from PIL import ImageCms, ImageOps

from typica import InputError
from typica.io.images import as_image, read_image, read_photo, write_image


def noise(shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.JPG", "a.png", "a.tif"])
def test_photos_are_upright(tmp_path, name, orientation):
    exif = Pillow.Exif()
    exif[274] = orientation
    Pillow.fromarray(noise((12, 20, 3))).save(tmp_path / name, exif=exif)
    expected = ImageOps.exif_transpose(Pillow.open(tmp_path / name))
    pixels = read_photo(tmp_path / name).pixels
    assert pixels.shape == ((20, 12, 3) if orientation > 4 else (12, 20, 3))
    np.testing.assert_array_equal(pixels, expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("ending", [".png", ".tif"])
def test_depth_and_alpha_agree_with_opencv_both_ways(tmp_path, ending, channels, dtype):
    pixels = noise((9, 14, channels), dtype).squeeze()
    if channels == 4:
        pixels[..., 3] = np.where(pixels[..., 3] % 2, np.iinfo(dtype).max, 0)
        pixels[pixels[..., 3] == 0] = 0
    cv2.imwrite(tmp_path / f"a{ending}", pixels)
    photo = read_image(tmp_path / f"a{ending}")
    assert photo.pixels.dtype == dtype
    np.testing.assert_array_equal(photo.pixels, pixels if channels == 1 else pixels[..., 2::-1])
    assert (photo.alpha is not None) == (channels == 4)
    write_image(photo, tmp_path / f"b{ending}")
    np.testing.assert_array_equal(cv2.imread(tmp_path / f"b{ending}", -1), pixels)


@pytest.mark.parametrize(("mode", "name"), [("P", "a.png"), ("CMYK", "a.jpg"), ("LA", "a.png")])
def test_other_modes_give_the_same_colours(tmp_path, mode, name):
    Pillow.new("RGB", (8, 6), (102, 102, 102)).convert(mode).save(tmp_path / name)
    np.testing.assert_allclose(
        read_photo(tmp_path / name).rgb(), np.full((6, 8, 3), 0.4), atol=0.01
    )


def test_transparent_pixels_show_the_background_and_are_not_valid(tmp_path):
    Pillow.new("RGBA", (4, 4), (255, 0, 0, 0)).save(tmp_path / "a.png")
    photo = read_photo(tmp_path / "a.png")
    assert (photo.rgb(0.5) == 0.5).all()
    assert not photo.valid().any()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_the_colour_profile_is_kept(tmp_path, name, dtype):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    write_image(replace(as_image(noise((8, 8, 3), dtype)), colour_profile=profile), tmp_path / name)
    assert read_photo(tmp_path / name).colour_profile == profile


@pytest.mark.parametrize("share", [0, 0.01, 0.5])
@pytest.mark.parametrize(
    ("name", "dtype"),
    [("a.jpg", np.uint8), ("a.png", np.uint8), ("a.png", np.uint16), ("a.tif", np.uint16)],
)
def test_a_cut_file_is_named(tmp_path, name, dtype, share):
    path = tmp_path / name
    write_image(as_image(noise((64, 64, 3), dtype)), path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    for read in (read_photo, read_image):
        with pytest.raises(InputError, match=name):
            read(path)


def test_grey_pages_are_a_volume(tmp_path):
    volume = noise((6, 7, 8), np.uint16)
    write_image(as_image(volume), tmp_path / "a.tif")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").pixels, volume)
    np.testing.assert_array_equal(read_photo(tmp_path / "a.tif").pixels, volume[0])


def test_nothing_is_lost_on_writing(tmp_path):
    image = as_image(noise((8, 8), np.uint16))
    with pytest.raises(InputError, match="JPEG cannot hold uint16 values. End the name in .png"):
        write_image(image, tmp_path / "a.jpg")
    write_image(image, tmp_path / "a.png")
    with pytest.raises(InputError, match="also an input"):
        write_image(read_image(tmp_path / "a.png"), tmp_path / "a.png")
