"""What was learned from good photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.base.neighbors import Floats32
from typica.base.wording import counted, shortened
from typica.calibration import Calibration
from typica.io.images import Image
from typica.monitor.images.backbone import Backbone
from typica.monitor.images.bank import PatchBank, flattened
from typica.monitor.images.camera import Camera, View
from typica.monitor.kind import Inspection, Normal, Request
from typica.report.blocks import Gallery, Listing, Picture, Section, Text


class Look(NamedTuple):
    view: View
    distances: Floats32
    """For each patch of the grid, to its nearest good patch."""
    nearest: int
    """The good photo that holds most of those patches."""


@dataclass
class ImageNormal(Normal):
    kind = "images"
    noun = "photo"

    backbone: Backbone
    camera: Camera
    bank: PatchBank
    calibration: Calibration
    usual: float
    """The distance of an ordinary good patch."""
    groups: int
    names: list[str]
    thumbnails: NDArray[np.uint8]
    """JPEG files end to end, cut at `thumbnail_starts`."""
    thumbnail_starts: NDArray[np.intp]
    notes: list[str]

    def look(self, image: Image) -> Look:
        view = self.camera.view(image)
        grid = self.backbone.patches(view.pixels)
        distances, owners = self.bank.search(flattened(grid, self.camera.reference is not None))
        return Look(view, distances.reshape(grid.shape[:2]), int(np.bincount(owners).argmax()))

    def thumbnail(self, photo: int, caption: str = "") -> Picture:
        start, end = self.thumbnail_starts[photo : photo + 2]
        name = shortened(self.names[photo])
        return Picture(caption + name, image=self.thumbnails[start:end].tobytes())

    def inspect(self, request: Request) -> Inspection:
        from typica.monitor.images.inspection import ImageInspection

        return ImageInspection(self, request)

    def calibrations(self) -> Sequence[Calibration]:
        return [self.calibration]

    def independent_count(self) -> int:
        return self.groups

    def trust(self, rate: float) -> str:
        copies = f" Near copies make them {counted(self.groups, 'group')}, so the range is wider."
        return super().trust(rate) + copies * (self.groups < 0.8 * len(self.calibration))

    def sections(self, pictures: bool) -> Sequence[Section]:
        backbone, camera = self.backbone, self.camera
        side = round(camera.patches**0.5 * camera.stride)
        facts = [
            ["backbone", f"{backbone.name} at {backbone.revision[:12]}, in {backbone.precision}"],
            ["working size", f"about {side} x {side} pixels, in patches of {camera.stride}"],
            ["good patches kept", f"{len(self.bank.index):,}"],
            [
                "place",
                "does not matter" if camera.reference is None else "matters: photos are aligned",
            ],
        ]
        sections = [
            Section("How photos are compared", [Listing(["setting", "value"], facts)]),
            Section("Notes", [Text(note) for note in self.notes[-30:]]),
        ]
        if pictures:
            owners = np.unique(self.bank.owners)
            shown = owners[:: max(1, len(owners) // 12)][:12]
            sections.append(
                Section("A picture of normal", [Gallery([self.thumbnail(i) for i in shown])])
            )
        return sections
