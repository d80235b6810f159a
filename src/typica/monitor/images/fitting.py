"""Learning from good photos: features, groups of near copies, a coreset, and calibration."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.base.wording import counted, listed
from typica.calibration import Calibration
from typica.io.images import Image, encoded
from typica.monitor.images.backbone import Backbone
from typica.monitor.images.bank import PatchBank, coreset, flattened
from typica.monitor.images.camera import Camera
from typica.monitor.images.copies import LEAST_GROUPS, group_copies
from typica.monitor.images.defects import strangeness_of
from typica.monitor.images.normal import ImageNormal
from typica.monitor.images.photos import Photo, list_photos
from typica.monitor.kind import Examples

Patches = NDArray[np.float16]

_FOLDS = 10
_BANK, _CANDIDATES = 20_000, 200_000
_MEASURED = 15  # Photos that settle the working size, and the reference for aligning.
_THUMBNAIL = 224
_LEAST_TAIL = 0.02


def learn_images(examples: Examples) -> ImageNormal:
    examples.refuse("images", "ignore", "id", "types", "by", "time", "session", "detector")
    photos = list_photos(examples.source)
    _require(len(photos), "photo")
    backbone = Backbone(examples.backbone)
    sample = photos[:: max(1, len(photos) // _MEASURED)]
    problems: list[str] = []
    sizes = [Camera.measure(image) for _, image in _readable(sample, problems)]
    if not sizes:
        raise InputError(f"None of the photos that were tried can be read. {problems[0]}")
    camera = Camera(sizes, backbone.stride)
    if examples.align:
        from typica.monitor.images.aligning import fused_reference

        camera.reference = fused_reference(
            [camera.view(i).pixels for _, i in _readable(sample, [])]
        )

    problems.clear()
    names, thumbnails = [], []
    with tempfile.TemporaryDirectory(prefix="typica-") as folder:
        with open(spool := Path(folder, "patches"), "wb") as file:
            counts = []
            for done, (photo, image) in enumerate(_readable(photos, problems)):
                report_progress("Looking at photos", done, len(photos))
                view = camera.view(image)
                rows = flattened(backbone.patches(view.pixels), examples.align)
                file.write(rows.tobytes())
                counts.append(len(rows))
                names.append(photo.name)
                thumbnails.append(np.frombuffer(encoded(view.pixels, _THUMBNAIL), np.uint8))
        _require(len(names), "readable photo")
        every = np.memmap(spool, np.float16, "r").reshape(sum(counts), -1)
        patches = np.split(every, np.cumsum(counts)[:-1])
        groups = group_copies(patches, examples.seed)
        _require(len(set(groups)), "photo that is no near copy", "photos that are no near copies")
        kept = np.arange(len(names))
        bank, held_out, usual = _cross_fit(patches, groups, kept, examples.seed)
        suspects = _suspects(held_out)
        if examples.drop_suspects and len(suspects):
            kept = np.delete(kept, suspects)
            bank, held_out, usual = _cross_fit(patches, groups, kept, examples.seed)
        del every, patches
    notes = [f"Left out {problem}" for problem in problems]
    return ImageNormal(
        backbone,
        camera,
        bank,
        Calibration(held_out, _LEAST_TAIL),
        usual,
        len(set(groups[kept])),
        names,
        np.concatenate(thumbnails),
        np.cumsum([0, *map(len, thumbnails)]),
        notes + _suspect_notes([names[i] for i in suspects], examples.drop_suspects),
    )


def _require(count: int, noun: str, plural: str | None = None) -> None:
    if count < LEAST_GROUPS:
        raise InputError(
            f"Found {counted(count, noun, plural)}, and learning needs at least {LEAST_GROUPS}. "
            "Give photos of more good parts."
        )


def _readable(photos: Sequence[Photo], problems: list[str]) -> Iterator[tuple[Photo, Image]]:
    for photo in photos:
        try:
            yield photo, photo.read()
        except InputError as error:
            problems.append(str(error))


def _cross_fit(
    patches: Sequence[Patches], groups: NDArray[np.intp], kept: NDArray[np.intp], seed: int
) -> tuple[PatchBank, NDArray[np.float64], float]:
    """Return the bank, each kept photo's held-out strangeness, and a patch's usual distance."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.unique(groups[kept]))
    folds = [
        kept[np.isin(groups[kept], labels[i::_FOLDS])] for i in range(min(_FOLDS, len(labels)))
    ]
    # Each fold picks its own coreset, so that no held-out photo has a say in what it meets.
    chosen, owners = [], []
    for fold in folds:
        most = max(1, _CANDIDATES // len(kept))
        parts = [patches[i][np.sort(rng.permutation(len(patches[i]))[:most])] for i in fold]
        candidates = np.concatenate(parts)
        picks = coreset(candidates, _BANK * len(fold) // len(kept))
        chosen.append(candidates[picks])
        owners.append(np.repeat(fold, list(map(len, parts)))[picks])

    def bank_without(left_out: int | None) -> PatchBank:
        rest = [i for i in range(len(folds)) if i != left_out]
        rows = np.concatenate([chosen[i] for i in rest])
        return PatchBank(rows, np.concatenate([owners[i] for i in rest]), seed)

    scores, medians = np.empty(len(patches)), []
    for position, fold in enumerate(folds):
        report_progress("Calibrating", position, len(folds))
        bank = bank_without(position)
        for photo in fold:
            distances = bank.search(patches[photo])[0]
            scores[photo] = strangeness_of(distances)
            medians.append(np.median(distances))
    return bank_without(None), scores[kept], float(np.median(medians))


def _suspects(held_out: NDArray[np.float64]) -> NDArray[np.intp]:
    low, high = np.quantile(held_out, [0.25, 0.75])
    odd = np.flatnonzero(held_out > high + 3 * max(high - low, _LEAST_TAIL))
    return (
        odd[np.argsort(-held_out[odd])] if len(held_out) - len(odd) >= 2 * LEAST_GROUPS else odd[:0]
    )


def _suspect_notes(names: list[str], dropped: bool) -> list[str]:
    fate = "They are left out." if dropped else "If they show faults, learn with --drop-suspects."
    return [f"Good photos that look unlike the rest: {listed(names, 10)}. {fate}"] * bool(names)
