import numpy as np

from benchmarks.sweep._case import Work, case, script, typica
from benchmarks.sweep._pictures import as_bytes, bending, grown, marble

VOLUME, VOLUME_SIZE = (36, 50, 58), "36 x 50 x 58 voxels"
FIELD, FIELD_SIZE = (60, 66, 70), "60 x 66 x 70 voxels"
PICTURE, PICTURE_SIZE = (270, 350), "270 x 350"

# Fast symmetric demons on three levels, with the inverse that a user then needs.
DEMONS = """
import SimpleITK as sitk

def demons(fixed, moving):
    field = None
    for factor, steps in [(4, 50), (2, 40), (1, 15)]:
        pair = [sitk.BinShrink(one, [factor] * one.GetDimension()) for one in (fixed, moving)]
        solver = sitk.FastSymmetricForcesDemonsRegistrationFilter()
        solver.SetNumberOfIterations(steps)
        solver.SetStandardDeviations(1.1)
        if field is not None:
            pair.append(sitk.Resample(field, pair[0], useNearestNeighborExtrapolator=True))
        field = solver.Execute(*pair)
    return field, sitk.InvertDisplacementField(field)
"""
DEMONS_ON_FILES = """
fixed, moving = (sitk.ReadImage(name, sitk.sitkFloat32) for name in ("fixed.png", "moving.png"))
maps = zip(demons(fixed, moving), ("forward", "inverse"), (moving, fixed), strict=True)
for field, name, image in maps:
    sitk.WriteImage(field, f"out/{name}.nii")
    warped = sitk.Resample(image, sitk.DisplacementFieldTransform(field))
    sitk.WriteImage(sitk.Cast(warped, sitk.sitkUInt8), f"out/{name}.png")
"""


def pulled(image, field):
    from scipy.ndimage import map_coordinates

    places = np.indices(image.shape, np.float32) + np.moveaxis(field, -1, 0)
    return map_coordinates(image, places, order=1, mode="nearest")


def miss(found, field):
    return np.linalg.norm(found - field, axis=-1).mean()


def itk_field(field):
    import SimpleITK as sitk

    return sitk.GetImageFromArray(field[..., ::-1].astype(float), isVector=True)


@case(
    *("registration.register", "registration.Registration"),
    size=VOLUME_SIZE,
    peer="SimpleITK demons",
    quality="error, voxels",
)
def register(scale):
    moving = marble(grown(VOLUME, scale))
    fixed = pulled(moving, field := bending(moving.shape))

    def ours():
        from typica.registration import register

        return register(fixed, moving).forward

    def peer():
        exec(DEMONS, names := {})
        sitk = names["sitk"]
        found, _ = names["demons"](*map(sitk.GetImageFromArray, (fixed, moving)))
        return sitk.GetArrayFromImage(found)[..., ::-1]

    return Work(ours, peer, lambda found: miss(found, field))


@case(
    *("typica register", "registration.Quality"),
    size=PICTURE_SIZE,
    peer="SimpleITK demons, no report",
    quality="error, pixels",
)
def command(scale):
    from pathlib import Path

    from PIL import Image

    moving = marble(grown(PICTURE, scale))
    Image.fromarray(as_bytes(moving)).save("moving.png")
    Image.fromarray(as_bytes(pulled(moving, field := bending(moving.shape)))).save("fixed.png")
    Path("out").mkdir()

    def score(_):
        from typica.registration import load_field

        return miss(load_field("out/forward.nii", "fixed.png", "moving.png"), field)

    ours = typica("register fixed.png moving.png -o out")
    return Work(ours, script(DEMONS + DEMONS_ON_FILES), score)


@case(
    "registration.find_linear_map",
    size=PICTURE_SIZE,
    peer="OpenCV ECC, 4 levels",
    quality="error, pixels",
)
def linear_map(scale):
    from scipy.ndimage import affine_transform

    moving = marble(grown(PICTURE, scale))
    matrix = np.array([[1.02, 0.05, -6], [-0.04, 0.97, 9], [0, 0, 1]])
    fixed = affine_transform(moving, matrix, order=1, mode="reflect")
    corners = np.array([[0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1]]) * np.c_[[*fixed.shape, 1]]

    def ours():
        from typica.registration import find_linear_map

        return find_linear_map(fixed, moving)[:2]

    def peer():
        import cv2

        levels, found = [(fixed, moving)], np.eye(2, 3, dtype=np.float32)
        for _ in range(3):
            levels.append([cv2.pyrDown(one) for one in levels[-1]])
        for pair in levels[::-1]:
            found[:, 2] *= 2
            found = cv2.findTransformECC(*pair, found)[1]
        return found[np.ix_([1, 0], [1, 0, 2])]

    return Work(ours, peer, lambda found: np.abs((found - matrix[:2]) @ corners).max())


@case("registration.warp", size=FIELD_SIZE, peer="SimpleITK Warp")
def warp(scale):
    image = marble(grown(FIELD, scale))
    field = bending(image.shape)
    vectors = itk_field(field)

    def ours():
        from typica.registration import warp

        return warp(image, field)

    def peer():
        import SimpleITK as sitk

        return sitk.Warp(sitk.GetImageFromArray(image), vectors, outputSize=vectors.GetSize())

    return Work(ours, peer)


@case("registration.jacobian_determinant", size=FIELD_SIZE, peer="SimpleITK")
def jacobian(scale):
    field = bending(grown(FIELD, scale))
    vectors = itk_field(field)

    def ours():
        from typica.registration import jacobian_determinant

        return jacobian_determinant(field)

    def peer():
        import SimpleITK as sitk

        return sitk.DisplacementFieldJacobianDeterminant(vectors)

    return Work(ours, peer)


@case(
    *("registration.inverse_consistency_error", "registration.ConsistencyError"),
    *("registration.make_consistent", "registration.inverse_consistency_penalty"),
    size=VOLUME_SIZE,
    peer="PyTorch grid_sample",
    quality="error left, voxels",
)
def consistency(scale):
    forward = bending(shape := grown(VOLUME, scale))

    def ours():
        from typica import registration

        fields = registration.make_consistent(forward, -forward)
        registration.inverse_consistency_penalty(*fields)
        return registration.inverse_consistency_error(*fields).mean

    def peer():
        import torch

        places = torch.tensor(np.moveaxis(np.indices(shape, np.float32), 0, -1))
        steps = 2 / (torch.tensor(shape) - 1)

        def composed(first, then):
            grid = ((places + first) * steps - 1).flip(-1)[None]
            how = {"padding_mode": "border", "align_corners": True}
            moves = torch.nn.functional.grid_sample(then.movedim(-1, 0)[None], grid, **how)
            return first + moves[0].movedim(0, -1)

        there, back = torch.tensor(forward), torch.tensor(-forward)
        for _ in range(2):
            pairs = (there, back), (back, there)
            there, back = (composed(-composed(one, other) / 2, one) for one, other in pairs)
        pair = there.requires_grad_(), back.requires_grad_()
        sum(composed(*two).square().sum(-1).mean() for two in (pair, pair[::-1])).backward()
        with torch.no_grad():
            return composed(there, back).norm(dim=-1).mean()

    return Work(ours, peer, float)


@case("registration.load_field", size=FIELD_SIZE, peer="SimpleITK ReadImage")
def load_field(scale):
    import SimpleITK as sitk

    field = bending(grown(FIELD, scale))
    sitk.WriteImage(itk_field(field), "field.nii")
    grid = np.zeros(field.shape[:-1], np.uint8)

    def ours():
        from typica.registration import load_field

        return load_field("field.nii", grid, grid)

    return Work(ours, lambda: sitk.GetArrayFromImage(sitk.ReadImage("field.nii")))
