import nibabel
import numpy as np
import pydicom
import pytest
import rasterio
import SimpleITK as sitk
from pydicom.uid import CTImageStorage, generate_uid
from scipy.spatial.transform import Rotation

from typica import InputError
from typica.io.images import read_image, write_image

TILT = Rotation.from_euler("xyz", [10, -20, 30], degrees=True).as_matrix()
VALUES = np.random.default_rng(0).integers(0, 3000, (5, 6, 7)).astype(np.uint16)


def write_series(folder, slices=range(5), description="head"):
    folder.mkdir(exist_ok=True)
    series = generate_uid()
    for index in slices:
        one = pydicom.Dataset()
        one.SOPClassUID, one.Modality = CTImageStorage, "CT"
        one.SeriesInstanceUID, one.SeriesDescription = series, description
        one.ImageOrientationPatient = [f"{x:.8f}" for x in TILT.T[:2].ravel()]
        one.ImagePositionPatient = [f"{x:.6f}" for x in [5, 6, 7] + 2.5 * index * TILT[:, 2]]
        one.PixelSpacing, one.RescaleSlope, one.RescaleIntercept = [0.5, 0.8], 1, -1024
        one.set_pixel_data(VALUES[index], "MONOCHROME2", 16)
        one.save_as(folder / f"{description}{index * 3 % 5}", enforce_file_format=True)


def assert_same_as_itk(image, itk):
    np.testing.assert_array_equal(image.pixels, sitk.GetArrayFromImage(itk).T)
    for index in [(0, 0, 0), (3, 1, 2), (1, 4, 4)]:
        expected = itk.TransformIndexToPhysicalPoint(index)
        np.testing.assert_allclose((image.affine @ [*index, 1])[:3], expected, atol=1e-3)


def test_a_series_and_its_nifti_copy_lie_where_itk_puts_them(tmp_path):
    write_series(tmp_path / "ct")
    (tmp_path / "ct" / "notes.txt").write_text("not a slice")
    image = read_image(tmp_path / "ct")
    assert (image.pixels.dtype, image.modality) == (np.int16, "CT")
    names = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path / "ct"))
    assert_same_as_itk(image, sitk.ReadImage(names))
    write_image(image, tmp_path / "ct.nii.gz")
    assert_same_as_itk(image, sitk.ReadImage(tmp_path / "ct.nii.gz"))
    assert_same_as_itk(read_image(tmp_path / "ct.nii.gz"), sitk.ReadImage(names))
    assert read_image(tmp_path / "ct" / "head0").shape == (7, 6)


def test_frames_of_one_file_form_a_volume(tmp_path):
    one, detector = pydicom.Dataset(), pydicom.Dataset()
    detector.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
    detector.ImagePositionPatient = [1, 2, 3]
    one.SOPClassUID = pydicom.uid.NuclearMedicineImageStorage
    one.DetectorInformationSequence = [detector]
    one.PixelSpacing, one.SpacingBetweenSlices = [2, 2], -4
    one.set_pixel_data(VALUES, "MONOCHROME2", 16)
    one.save_as(tmp_path / "spect.dcm", enforce_file_format=True)
    image = read_image(tmp_path / "spect.dcm")
    np.testing.assert_array_equal(image.pixels, VALUES[::-1].T)
    np.testing.assert_allclose(image.affine @ [0, 0, 4, 1], [1, 2, 3, 1])


def test_gaps_and_mixed_series_are_refused(tmp_path):
    write_series(tmp_path / "ct", [0, 1, 3, 4])
    with pytest.raises(InputError, match="2.5 to 5 mm apart"):
        read_image(tmp_path / "ct")
    write_series(tmp_path / "ct", description="scout")
    with pytest.raises(InputError, match="2 series: 'head' .4 files. and 'scout'"):
        read_image(tmp_path / "ct")


def test_scaled_nifti_keeps_its_stored_type(tmp_path):
    file = nibabel.Nifti1Image(VALUES[..., None] / 7, np.eye(4), dtype=np.int16)
    nibabel.save(file, tmp_path / "a.nii")
    write_image(read_image(tmp_path / "a.nii"), tmp_path / "b.nii")
    copy = nibabel.load(tmp_path / "b.nii")
    assert copy.get_data_dtype() == np.int16
    np.testing.assert_allclose(copy.get_fdata(), VALUES / 7, atol=0.02)


def test_time_series_and_cut_volumes_are_named(tmp_path):
    nibabel.save(nibabel.Nifti1Image(np.stack([VALUES] * 2, -1), np.eye(4)), tmp_path / "a.nii")
    with pytest.raises(InputError, match="series of volumes .5 x 6 x 7 x 2"):
        read_image(tmp_path / "a.nii")
    (tmp_path / "a.nii").write_bytes((tmp_path / "a.nii").read_bytes()[:500])
    with pytest.raises(InputError, match="a.nii: cannot be read as a NIfTI image"):
        read_image(tmp_path / "a.nii")


def test_geotiff_keeps_its_reference_and_nodata(tmp_path):
    transform = rasterio.Affine(2, 0, 500_000, 0, -3, 4_000_000)
    profile = {"crs": "EPSG:32633", "transform": transform, "nodata": 9999, "dtype": "uint16"}
    values = VALUES.copy()
    values[:, 0, 0] = 9999
    with rasterio.open(tmp_path / "a.tif", "w", width=7, height=6, count=5, **profile) as file:
        file.write(values)
        centre = file.xy(1, 2)
    image = read_image(tmp_path / "a.tif")
    np.testing.assert_allclose((image.affine @ [1, 2, 1])[:2], centre)
    assert image.valid().sum() == 41
    write_image(image, tmp_path / "b.tif")
    with rasterio.open(tmp_path / "b.tif") as copy:
        assert {key: copy.profile[key] for key in profile} == profile
        np.testing.assert_array_equal(copy.read(), values)
    with pytest.raises(InputError, match="reference system"):
        write_image(image, tmp_path / "b.png")
