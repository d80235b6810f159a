"""Checking new photos."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.base.errors import InputError, require
from typica.base.files import PathLike, atomic_folder, check_outputs
from typica.base.neighbors import Floats32
from typica.base.progress import report_progress
from typica.calibration.conformal import SMALLEST_P
from typica.io.images import encoded
from typica.monitor.images.camera import resized
from typica.monitor.images.defects import describe, heat_map, outline, strangeness_of
from typica.monitor.images.normal import ImageNormal
from typica.monitor.images.photos import Photo, list_photos
from typica.monitor.kind import DRIVER, INTERNAL, Inspection, Request
from typica.report.blocks import Block, Gallery, Picture

_POSITION, _NEAREST = INTERNAL + "position", INTERNAL + "nearest"
_BOX = ("left", "top", "right", "bottom")
_SCHEMA: Any = {
    "item": pl.String,
    "file": pl.String,
    "line": pl.Int64,
    "p_value": pl.Float64,
    "strangeness": pl.Float64,
    "reason": pl.String,
    **dict.fromkeys(_BOX, pl.Int64),
    DRIVER: pl.String,
    _POSITION: pl.Int64,
    _NEAREST: pl.Int64,
}
_UNREADABLE = 1e6
_BATCH = 256
_SHOWN_SIDE = 288
_RED = np.array([230, 40, 30], np.float32)


class ImageInspection(Inspection):
    def __init__(self, normal: ImageNormal, request: Request) -> None:
        self.normal, self.request = normal, request
        self.photos = list_photos(request.source)
        self._heats: dict[int, tuple[NDArray[np.float16], tuple[int, ...]]] = {}

    def batches(self) -> Iterator[pl.DataFrame]:
        for start in range(0, max(len(self.photos), 1), _BATCH):
            rows = []
            for position, photo in enumerate(self.photos[start : start + _BATCH], start):
                report_progress("Looking at photos", position, len(self.photos))
                found = {"item": photo.name, "file": photo.file, _POSITION: position}
                rows.append(found | self._judge(position, photo))
            yield pl.DataFrame(rows, _SCHEMA)

    def _judge(self, position: int, photo: Photo) -> dict[str, Any]:
        try:
            image = photo.read()
        except InputError as error:
            reason = str(error).removeprefix(f"{photo.file}: ")
            return {
                "p_value": SMALLEST_P,
                "strangeness": _UNREADABLE,
                "reason": reason,
                DRIVER: "(unreadable)",
            }
        look = self.normal.look(image)
        strangeness = strangeness_of(look.distances)
        p_value = self.normal.calibration.p_values([strangeness])[0]
        found = {"p_value": p_value, "strangeness": strangeness, _NEAREST: look.nearest}
        if p_value <= self.request.rate:
            heat = heat_map(look.distances, look.view)
            defect = describe(heat, self.normal.usual, image.shape)
            found |= {"reason": defect.reason, DRIVER: defect.place}
            found |= dict(zip(_BOX, defect.box, strict=True))
            if len(self._heats) < _BATCH:  # Others are worked out again if they are asked for.
                self._heats[position] = heat.astype(np.float16), image.shape
        return found

    def heat(self, position: int) -> Floats32:
        """Return the distance to the good patches at every pixel of the upright photo."""
        return resized(*self._small_heat(position))

    def _small_heat(self, position: int) -> tuple[Floats32, tuple[int, ...]]:
        if position in self._heats:
            heat, shape = self._heats[position]
        else:
            look = self.normal.look(self.photos[position].read())
            heat, shape = heat_map(look.distances, look.view).astype(np.float16), look.view.shape
        return heat.astype(np.float32), shape

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        if row[_NEAREST] is None:
            return ()
        try:
            image = self.photos[row[_POSITION]].read()
        except InputError:  # It has gone since it was checked.
            return ()
        heat, shape = self._small_heat(row[_POSITION])
        scale = _SHOWN_SIDE / max(shape)
        size = [max(1, round(side * scale)) for side in shape]
        pixels, heat = self.normal.camera.picture(image, size), resized(heat, size)
        usual = self.normal.usual
        glow = 0.7 * np.clip((heat - usual) / max(heat.max() - usual, 1e-6), 0, 1)[..., None] ** 3
        tinted = (pixels + glow * (_RED - pixels)).astype(np.uint8)
        if row["left"] is not None:
            left, top, right, bottom = (int(row[side] * scale) for side in _BOX)
            inside = tinted[top + 2 : max(bottom - 2, 0), left + 2 : max(right - 2, 0)].copy()
            tinted[top:bottom, left:right] = 255, 215, 0
            tinted[top + 2 : max(bottom - 2, 0), left + 2 : max(right - 2, 0)] = inside
        return [
            Gallery(
                [
                    Picture("This photo", image=encoded(pixels, _SHOWN_SIDE)),
                    Picture("Where it is unusual", image=encoded(tinted, _SHOWN_SIDE)),
                    self.normal.thumbnail(row[_NEAREST], "The nearest good one: "),
                ]
            )
        ]

    def save_masks(self, flagged: Sequence[bool], folder: PathLike) -> None:
        pillow = require("PIL.Image", "vision")
        given = {Path(p.file).resolve(): [p.file] for p in self.photos if p.file}
        with atomic_folder(folder) as scratch:
            for position in np.flatnonzero(flagged).tolist():
                try:
                    mask = outline(self.heat(position), self.normal.usual)
                except InputError:  # An unreadable photo has no mask.
                    continue
                # The whole name is kept, so that a.jpg and a.png get a mask each.
                name = f"{self.photos[position].name}.mask.png"
                if (path := Path(folder, name)).exists():
                    check_outputs([path], given.get(path.resolve(), ()))
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                pillow.fromarray(mask.astype(np.uint8) * 255).save(scratch / name, "PNG")
