import os
import sys
from unittest.mock import Mock

import nibabel
import numpy as np
import polars as pl
import pytest
import rasterio
import SimpleITK as sitk
from PIL import Image as Pillow
from scipy.spatial.transform import Rotation

from typica import InputError
from typica.registration import load_field, register


def as_itk_warps(fixed, moving, field, interpolator=sitk.sitkLinear):
    transform = sitk.DisplacementFieldTransform(sitk.ReadImage(field, sitk.sitkVectorFloat64))
    fixed, moving = sitk.ReadImage(fixed), sitk.ReadImage(moving)
    warped = sitk.Resample(moving, fixed, transform, interpolator, 0, sitk.sitkFloat32)
    return sitk.GetArrayFromImage(warped), transform


def pixels(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


@pytest.fixture
def scans(tmp_path, phantom, smooth_field, pulled):
    """Two scans of one body: one tilted, the other with thick slices and mirrored axes."""
    body = phantom((40, 44, 48), grain=3)
    placed = np.diag([2.0, 2, 2, 1])
    placed[:3] = Rotation.from_euler("xz", [8, -12], degrees=True).as_matrix() @ placed[:3]
    bent = pulled(body, smooth_field(body.shape, 2)) * 1000
    nibabel.save(nibabel.Nifti1Image(bent.astype(np.int16), placed), tmp_path / "fixed.nii.gz")
    moving = (body[::-1, :, ::2].transpose(1, 2, 0) * 1000).astype(np.uint16)
    placed = np.array([[0, 0, -2, 300], [2, 0, 0, -40], [0, 4, 0, 9], [0, 0, 0, 1.0]])
    nibabel.save(nibabel.Nifti1Image(moving, placed), tmp_path / "moving.nii")
    nibabel.save(nibabel.Nifti1Image(moving // 200, placed), tmp_path / "labels.nii")


def test_simpleitk_applies_the_saved_maps_to_volumes_alike(typica_cli, tmp_path, scans):
    (tmp_path / "marks.csv").write_text("Name;X;Y;Z\n007;-260,5;-3;55\n008;-255;2;60\n")
    status, out, _ = typica_cli(
        *["register", "fixed.nii.gz", "moving.nii", "-o", "out"],
        *["--labels", "labels.nii", "--points", "marks.csv"],
    )
    assert status == 0
    assert all(words in out for words in ["no folds", "correlation", "round-trip error"])
    warped, _ = as_itk_warps("fixed.nii.gz", "moving.nii", "out/forward.nii")
    np.testing.assert_allclose(pixels("out/warped.nii.gz"), warped, atol=0.6)
    assert np.corrcoef(warped.ravel(), pixels("fixed.nii.gz").ravel())[0, 1] > 0.99
    back, inverse = as_itk_warps("moving.nii", "fixed.nii.gz", "out/inverse.nii")
    np.testing.assert_allclose(pixels("out/warped_back.nii.gz"), back, atol=0.6)
    labels, _ = as_itk_warps(
        "fixed.nii.gz", "labels.nii", "out/forward.nii", sitk.sitkNearestNeighbor
    )
    assert (pixels("out/labels.nii.gz") == labels).mean() > 0.9995
    marks = pl.read_csv("out/points.csv", schema_overrides={"Name": pl.String})
    assert marks["Name"].to_list() == ["007", "008"]
    np.testing.assert_allclose(
        marks.row(0)[1:], inverse.TransformPoint((-260.5, -3, 55)), atol=1e-2
    )
    saved = nibabel.load("out/warped.nii.gz")
    assert saved.get_data_dtype() == np.uint16
    np.testing.assert_allclose(saved.affine, nibabel.load("fixed.nii.gz").affine, atol=1e-5)


def test_the_linear_map_and_the_fields_load_again(tmp_path, scans):
    names = tmp_path / "fixed.nii.gz", tmp_path / "moving.nii"
    result = register(*names, stages="affine")
    result.save(tmp_path / "out")
    loaded = load_field(tmp_path / "out/forward.nii", *names)
    np.testing.assert_allclose(loaded, result.forward, atol=1e-3)
    moved = sitk.ReadTransform(tmp_path / "out/linear.tfm").TransformPoint((-30, -40, 50))
    np.testing.assert_allclose(
        result.points_to_moving([-30, -40, 50], world=True), moved, atol=1e-3
    )


@pytest.mark.parametrize(
    ("ending", "dtype", "options"),
    [
        (".png", np.uint16, {}),
        (".tif", np.uint8, {"dpi": (300, 300)}),
        (".jpg", np.uint8, {"dpi": (72, 72)}),
    ],
)
def test_simpleitk_applies_the_saved_maps_to_photos_alike(
    typica_cli, phantom, smooth_field, pulled, ending, dtype, options
):
    body = phantom((90, 120)) * 250
    Pillow.fromarray(body.astype(dtype)).save(f"m{ending}", **options)
    Pillow.fromarray(pulled(body, smooth_field((84, 110), 4) + 3).astype(dtype)).save("f.png")
    assert typica_cli("register", "f.png", f"m{ending}", "-o", "out")[0] == 0
    warped, _ = as_itk_warps("f.png", f"m{ending}", "out/forward.nii")
    assert pixels("out/warped.png").dtype == dtype
    np.testing.assert_allclose(pixels("out/warped.png"), warped, atol=0.6)
    expected = register("f.png", f"m{ending}").forward
    np.testing.assert_allclose(
        load_field("out/forward.nii", "f.png", f"m{ending}"), expected, atol=1e-3
    )


def test_maps_keep_their_reference_and_no_data(typica_cli, phantom):
    scene = (phantom((100, 100)) * 2000 + 100).astype(np.uint16)
    holed = scene.copy()
    holed[40:50, 40:50] = 9999
    for name, values, east in [("f.tif", scene, 700_000), ("m.tif", holed, 700_040)]:
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, east, 0, -10, 5e6)}
        layout = {"width": 100, "height": 100, "count": 1, "dtype": "uint16", "nodata": 9999}
        with rasterio.open(name, "w", **place, **layout) as file:
            file.write(values, 1)
    assert typica_cli("register", "f.tif", "m.tif", "-o", "out", "--stages", "rigid")[0] == 0
    with rasterio.open("out/warped.tif") as file:
        assert (file.crs, file.transform.c, file.nodata) == ("EPSG:32633", 700_000, 9999)
        warped = file.read(1, masked=True)
    assert warped.mask[40:50, 40:50].all()
    assert np.abs(warped.astype(float) - scene).max() < 60


def test_inputs_are_never_replaced(typica_cli, phantom, tmp_path):
    for name in ("f.png", "warped.png"):
        Pillow.fromarray((phantom((40, 40)) * 255).astype(np.uint8)).save(name)
    status, _, notes = typica_cli("register", "f.png", "warped.png", "-o", ".")
    assert (status, "also an input" in notes) == (2, True)
    status, _, notes = typica_cli("register", "f.png", "gone.png", "-o", "out")
    assert (status, "gone.png: there is no such file" in notes) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["f.png", "warped.png"]


def test_the_report_shows_match_folding_and_consistency(phantom, tmp_path):
    register(phantom((24, 30, 36)), phantom((24, 30, 36), seed=1)).report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert page.count("data:image/jpeg") == 18
    assert all(
        words in page for words in ["Checkerboard after", "grid, warped", "Round-trip error"]
    )


@pytest.mark.parametrize(
    ("table", "status", "words"),
    [
        ("Punkt,x,y\nKöln,10,12\nMünchen,20,21\n", 0, "Saved"),
        ("name,x,y\na,10,12\nb,left,21\n", 2, "'x' has no number in data row 2"),
        ("name,row,column\na,10,12\n", 2, "Name x and y"),
    ],
)
def test_tables_of_points(typica_cli, phantom, tmp_path, table, status, words):
    Pillow.fromarray((phantom((40, 40)) * 255).astype(np.uint8)).save("f.png")
    (tmp_path / "p.csv").write_text(table, encoding="cp1252")
    done, _, notes = typica_cli("register", "f.png", "f.png", "-o", "out", "--points", "p.csv")
    assert (done, words in notes) == (status, True)


def test_a_missing_extra_is_named_before_the_work(typica_cli, phantom, tmp_path, monkeypatch):
    Pillow.fromarray((phantom((40, 40)) * 255).astype(np.uint8)).save("f.png")
    monkeypatch.setitem(sys.modules, "nibabel", None)
    monkeypatch.setattr("typica.registration.register", None)
    status, _, notes = typica_cli("register", "f.png", "f.png", "-o", "out")
    assert (status, "[images]" in notes, os.listdir()) == (2, True, ["f.png"])


def test_a_save_that_fails_leaves_nothing_new(phantom, tmp_path, full_disk, monkeypatch):
    result = register(phantom((40, 40)), phantom((40, 40), seed=1))
    result.save(tmp_path / "old")
    (tmp_path / "old" / "forward.nii").write_text("from an earlier run")
    with full_disk(20_000), pytest.raises(InputError, match="new/report.html: cannot be written"):
        result.save(tmp_path / "brand" / "new")
    monkeypatch.setattr(type(result), "report", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        result.save(tmp_path / "old")
    assert (os.listdir(tmp_path), len(os.listdir(tmp_path / "old"))) == (["old"], 6)
    assert (tmp_path / "old" / "forward.nii").read_text() == "from an earlier run"
