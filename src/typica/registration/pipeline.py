"""Run the stages, and turn what they find into a map in each direction."""

from collections.abc import Sequence

import numpy as np

from typica.base.errors import InputError, one_of
from typica.base.progress import report_progress
from typica.io.images import Image, ImageLike, as_image
from typica.registration import inputs, linear, starts
from typica.registration.consistency import make_consistent
from typica.registration.deformable import find_velocity
from typica.registration.fields import linear_field
from typica.registration.halfway import Halfway
from typica.registration.result import Registration
from typica.registration.sampling import Floats, Matrix, exponential, sample
from typica.registration.similarity import MEASURES, Measure, contrast_agreement

STAGES = (*linear.MODELS, "deformable")

Spacing = Sequence[float] | float | None

_COARSEST = {2: 800, 3: 4000}  # Voxels on the grid that the work starts on, at least.
_FINEST_BEFORE_DEFORMING = 200_000
_FINEST_LINEAR = 4_000_000
_FINEST_DEFORMABLE = 20_000_000
_CONTRAST_VOXELS = 20_000
_SAME_CONTRAST, _OTHER_CONTRAST = 0.95, 0.7


def register(
    fixed: ImageLike,
    moving: ImageLike,
    *,
    stages: str | Sequence[str] = ("affine", "deformable"),
    metric: str = "auto",
    fixed_mask: ImageLike | None = None,
    moving_mask: ImageLike | None = None,
    spacing: Spacing = None,
    moving_spacing: Spacing = None,
    stiffness: float = 1.0,
    consistency_rounds: int = 3,
) -> Registration:
    """Find the map between two pictures or two volumes, in both directions.

    Parameters
    ----------
    fixed, moving
        Arrays or files. Their grids may differ; colour is matched by its brightness.
    stages
        Any of 'rigid', 'similarity', 'affine' and 'deformable'. They run in that order.
    metric
        'correlation' (local), 'difference' (squared) or 'information' (mutual, for CT to MR).
        'auto' is correlation, unless the headers or the contrast show two modalities.
    fixed_mask, moving_mask
        Only places that are not zero in either mask drive the match.
    spacing, moving_spacing
        Voxel sizes in array axis order, in place of the files' own. `spacing` serves both
        images unless `moving_spacing` is given.
    stiffness
        From 0.25 to 64; higher gives a smoother deformation.
    consistency_rounds
        Steps down the symmetric round-trip penalty, taken on the finished maps.

    Examples
    --------
    >>> rows, columns = np.indices((48, 48))
    >>> spot = np.exp(-((rows - 22) ** 2 + (columns - 24) ** 2 / 2) / 30)
    >>> result = register(spot, np.roll(spot, 3, axis=0), stages="rigid")
    >>> result.forward.shape, round(float(result.forward[22, 24, 0]), 1)
    ((48, 48, 2), 3.0)
    """
    stages = _checked_stages(stages)
    if not 0.25 <= stiffness <= 64:
        raise InputError(f"A stiffness of {stiffness} is out of range. Choose from 0.25 to 64.")
    images = (
        as_image(fixed, "the fixed image", spacing),
        as_image(moving, "the moving image", spacing if moving_spacing is None else moving_spacing),
    )
    masks = (
        inputs.region(images[0], fixed_mask, "the fixed mask"),
        inputs.region(images[1], moving_mask, "the moving mask"),
    )
    metric = _checked_metric(metric, *images)
    space, first = _halfway(images, masks, metric)
    deforms = "deformable" in stages
    models = [stage for stage in stages if stage in linear.MODELS]
    finest = _FINEST_BEFORE_DEFORMING if deforms else _FINEST_LINEAR
    space, metric = _aligned(space, metric, models, finest)
    if not space.regridded(space.voxel).weights().any():
        raise InputError(
            f"{images[0].name} and {images[1].name} do not overlap where they have data. "
            "Check the masks, and include a rigid or affine stage."
        )
    velocity = None
    if deforms:
        voxels = space.levels(_FINEST_DEFORMABLE, _COARSEST[images[0].ndim])
        space, velocity = find_velocity(space, voxels, MEASURES[metric], stiffness)
    forward, inverse = (np.moveaxis(_field(space, velocity, k), 0, -1) for k in (first, 1 - first))
    if deforms:
        forward, inverse = make_consistent(forward, inverse, consistency_rounds)
    matrix = _between_indices(space, first)
    return Registration(*images, forward, inverse, matrix, stages, metric, masks[0])


def find_linear_map(
    fixed: ImageLike,
    moving: ImageLike,
    model: str = "affine",
    *,
    metric: str = "auto",
    search: bool = True,
    most_voxels: int = _FINEST_LINEAR,
) -> Matrix:
    """Return only the homogeneous matrix from an index of `fixed` to one of `moving`.

    Without `search`, the images are taken to be roughly aligned already. The work stops at the
    finest grid that has at most `most_voxels`.
    """
    model = one_of(model, linear.MODELS, "linear model")
    images = as_image(fixed, "the fixed image"), as_image(moving, "the moving image")
    masks = inputs.region(images[0], None, ""), inputs.region(images[1], None, "")
    metric = _checked_metric(metric, *images)
    space, first = _halfway(images, masks, metric)
    space, _ = _aligned(space, metric, [model], most_voxels, search)
    return _between_indices(space, first)


def _checked_stages(stages: str | Sequence[str]) -> tuple[str, ...]:
    words = (stages if isinstance(stages, str) else ",".join(stages)).split(",")
    chosen = {one_of(word, STAGES, "stage") for word in words}
    return tuple(stage for stage in STAGES if stage in chosen)


def _checked_metric(metric: str, fixed: Image, moving: Image) -> str:
    if (metric := one_of(metric, ["auto", *MEASURES], "metric")) != "auto":
        return metric
    differ = fixed.modality and moving.modality and fixed.modality != moving.modality
    return "information" if differ else "auto"


def _halfway(
    images: tuple[Image, Image], masks: tuple[inputs.Mask, inputs.Mask], metric: str
) -> tuple[Halfway, int]:
    """Order the images by content, so that rounding too is the same when they are swapped.

    Also return the place of the fixed image in that order.
    """
    pair = inputs.pyramids(images, masks, same_units=metric == "difference")
    first = int(inputs.fingerprint(pair[0]) > inputs.fingerprint(pair[1]))
    return Halfway.between(pair[first], pair[1 - first]), first


def _aligned(
    space: Halfway, metric: str, models: list[str], most_voxels: int, search: bool = True
) -> tuple[Halfway, str]:
    """Run the linear stages. An open metric is settled by how the contrasts agree once aligned."""

    def by(name: str) -> Halfway:
        return (
            _linear_stages(space, MEASURES[name], models, most_voxels, search) if models else space
        )

    def agreement(found: Halfway) -> float:
        grid = found.regridded(found.levels(_CONTRAST_VOXELS, _CONTRAST_VOXELS)[0])
        first, second = grid.pictures()
        return contrast_agreement(first, second, grid.weights())

    if metric != "auto":
        return by(metric), metric
    usual = by("correlation")
    if (
        agreement(usual) < _SAME_CONTRAST
        and agreement(other := by("information")) < _OTHER_CONTRAST
    ):
        return other, "information"
    return usual, "correlation"


def _linear_stages(
    space: Halfway, measure: Measure, models: list[str], most_voxels: int, search: bool = True
) -> Halfway:
    native = space.voxel
    voxels = starts.centred(space).levels(most_voxels, _COARSEST[len(space.images[0].shape)])
    if search:
        space = starts.best_start(space, measure, voxels[0])
    for done, voxel in enumerate(voxels):
        report_progress("Aligning", done, len(voxels))
        for model in models if done == 0 else models[-1:]:
            tolerance = 0.005 if voxel == native else 0.02
            space = linear.refine(space.regridded(voxel), measure, model, tolerance=tolerance)[0]
    report_progress("Aligning", len(voxels), len(voxels))
    return space.regridded(native)


def _between_indices(space: Halfway, side: int) -> Matrix:
    start, end = (
        np.linalg.solve(space.images[i].affine, space.to_world[i]) for i in (side, 1 - side)
    )
    return end @ np.linalg.inv(start)


def _field(space: Halfway, velocity: Floats | None, side: int) -> Floats:
    """Return the whole displacement from the voxels of one image to those of the other."""
    shape = space.images[side].values.shape
    field = linear_field(_between_indices(space, side), shape)
    if velocity is not None:
        start, end = (
            np.linalg.solve(space.images[i].affine, space.to_world[i]) @ space.cell_to_voxel
            for i in (side, 1 - side)
        )
        flow = exponential(velocity, 1 - 2 * side)
        moves = np.tensordot(end[:-1, :-1].astype(np.float32), flow, 1)
        field += sample(moves, shape, np.linalg.inv(start))
    return field
