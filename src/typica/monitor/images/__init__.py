"""Images: each photo is an item, judged by its patches that least resemble any good patch."""

from typing import TYPE_CHECKING, Any

from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.io.images import is_photo
from typica.monitor.kind import Examples, Normal

if TYPE_CHECKING:
    from typica.monitor.findings import Findings


def claims(examples: Examples) -> str | None:
    photos = sum(map(is_photo, examples.files))
    # Every photo may have a note or a label file beside it.
    many = photos and (photos == len(examples.files) or 5 <= photos >= len(examples.files) / 3)
    return "" if many or examples.backbone or examples.align else None


def learn(examples: Examples) -> Normal:
    from typica.monitor.images.fitting import learn_images

    return learn_images(examples)


def heat_map(findings: "Findings", position: int) -> Any:
    """Return how unusual each pixel is in the photo at `position` of the findings table."""
    return _inspection(findings).heat(position)


def save_masks(findings: "Findings", folder: PathLike) -> None:
    """Write `NAME.mask.png` for each flagged photo: 255 where it is unusual, at its own size."""
    _inspection(findings).save_masks(findings.table["flagged"].to_list(), folder)


def _inspection(findings: "Findings") -> Any:
    if findings.normal.kind != "images":
        raise InputError("Masks and heat maps are for photos. Leave --masks out.")
    if not hasattr(findings.inspection, "heat"):
        raise InputError("A cluster keeps no heat maps. Check the flagged photos without one.")
    return findings.inspection
