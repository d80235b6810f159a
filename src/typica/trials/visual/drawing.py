"""The photo with the question's region and the named objects' regions drawn on it."""

from pathlib import Path

import numpy as np

from typica.base.errors import require
from typica.io.images import encoded, read_photo
from typica.trials.visual.questions import Question, Turn, named_regions

_SIDE = 800
_ASKED, _NAMED = "#ffd400", "#35d0ff"


def marked_photo(photo: Path, question: Question, history: list[Turn]) -> bytes:
    """Return a JPEG: the region in yellow, and in blue where each named object was singled out."""
    pillow, drawing = require("PIL.Image", "images"), require("PIL.ImageDraw", "images")
    image = pillow.fromarray((255 * read_photo(photo).rgb()).astype(np.uint8))
    image = image.resize([max(1, round(side * _SIDE / max(image.size))) for side in image.size])
    pen, scale = drawing.Draw(image), np.tile(np.array(image.size) - 1, 2)
    named = named_regions(history)
    shown = [name for name in named if question.region or name in question.names]
    for position, name in enumerate(shown):
        inset = 4 + 3 * position  # So that regions which share an edge stay apart.
        left, top, right, bottom = scale * named[name] + [inset, inset, -inset, -inset]
        pen.rectangle([left, top, max(right, left), max(bottom, top)], outline=_NAMED, width=2)
        corner = left + 5, top + 3 + 20 * position
        pen.text(corner, name, _NAMED, font_size=18, stroke_width=2, stroke_fill="black")
    if question.region:
        pen.rectangle((scale * question.region).tolist(), outline=_ASKED, width=4)
    return encoded(np.asarray(image), _SIDE)
