"""Annotated scenes, from COCO's format or from JSON Lines."""

import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.wording import shortened
from typica.io.text import read_text
from typica.storage.records import NONSENSE

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the image."""

_FURTHEST = 100  # Image sides; a box may reach past the edge, but not to infinity.


@dataclass(frozen=True)
class Thing:
    type: str
    box: Box
    attributes: Mapping[str, bool] = field(default_factory=dict)
    """A name that is missing is unknown."""
    crowd: bool = False


@dataclass(frozen=True)
class Scene:
    id: str
    things: tuple[Thing, ...] = ()
    relations: frozenset[tuple[str, int, int]] = frozenset()
    """A name and two positions in `things`; an unordered relation stands both ways."""
    file_name: str = ""


def read_scenes(path: PathLike) -> list[Scene]:
    """Read a COCO file of instances, or one scene a line as described in the docs."""
    text, place = read_text(path), ""
    try:
        if '"annotations"' in text and '"categories"' in text:
            scenes = list(_from_coco(json.loads(text)))
        else:
            scenes = []
            for number, line in enumerate(io.StringIO(text, newline=None), 1):
                place = f", line {number}"
                scenes += [_from_line(json.loads(line))] if line.strip() else []
    except (*NONSENSE, RecursionError) as error:
        raise InputError(
            f"{path}{place}: this is not a scene ({_cause(error)}). Give COCO annotations, or one JSON "
            "object a line with id, width, height and objects."
        ) from error
    return scenes


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg} at character {error.pos + 1:,}"
    return f"it lacks {error}" if isinstance(error, KeyError) else shortened(str(error), 120)


def _id(image: Any) -> str:
    name = image["id"]
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)


def _thing(kind: Any, box: Any, image: Any, attributes: Any, crowd: Any = False) -> Thing:
    left, top, right, bottom = map(float, box)
    width, height = float(image["width"]), float(image["height"])
    shares = left / width, top / height, right / width, bottom / height
    near = all(abs(share) <= _FURTHEST for share in shares)
    if not (left <= right and top <= bottom and width > 0 and height > 0 and near):
        raise ValueError(f"the box {box} is not left, top, right, bottom in an image")
    known = {str(name): bool(v) for name, v in (attributes or {}).items() if v in (True, False)}
    return Thing(str(kind), shares, known, bool(crowd))


def _from_line(scene: Any) -> Scene:
    things = tuple(
        _thing(o["type"], o["box"], scene, o.get("attributes")) for o in scene["objects"]
    )
    relations = set()
    for relation in scene.get("relations", ()):
        pair = [range(len(things))[position] for position in relation["objects"]]
        for first, second in [pair] if relation.get("ordered", True) else [pair, pair[::-1]]:
            relations.add((str(relation["name"]), first, second))
    return Scene(_id(scene), things, frozenset(relations), str(scene.get("file_name", "")))


def _from_coco(coco: Any) -> Iterator[Scene]:
    names = {category["id"]: category["name"] for category in coco["categories"]}
    images = {image["id"]: (image, []) for image in coco["images"]}  # type: ignore[var-annotated]
    for mark in coco["annotations"]:
        (image, things), (left, top, width, height) = images[mark["image_id"]], mark["bbox"]
        box = left, top, left + width, top + height
        things.append(
            _thing(
                names[mark["category_id"]], box, image, mark.get("attributes"), mark.get("iscrowd")
            )
        )
    for image, things in images.values():
        yield Scene(_id(image), tuple(things), file_name=str(image.get("file_name", "")))
