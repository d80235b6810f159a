"""A page as one HTML file that loads nothing and runs no script but its own."""

import base64
import hashlib
import html
import math
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from typica.base.files import PathLike, atomic_output
from typica.base.wording import printable
from typica.report.blocks import Page


def page_html(page: Page) -> str:
    script = asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = environment().get_template("page.html")
    return template.render(page=page, style=asset("page.css"), script=script, digest=digest)


def write_page(page: Page, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    with atomic_output(path, inputs) as scratch:
        scratch.write_text(page_html(page), encoding="utf-8", errors="backslashreplace")


def notebook_html(page: Page) -> str:
    """Return the page in a frame, so that its style and the notebook's leave each other alone."""
    return (
        f'<iframe sandbox="allow-scripts" title="{html.escape(page.title)}" '
        f'style="width:100%;height:640px;border:0" srcdoc="{html.escape(page_html(page))}"></iframe>'
    )


def asset(name: str) -> Markup:
    return Markup((files("typica.report") / "templates" / name).read_text("utf-8"))


@cache
def environment() -> jinja2.Environment:
    """The templates; `blocks.html` has the macro `block`, which draws any block."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("typica.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
    )
    templates.filters.update(kind=lambda block: type(block).__name__, along=_along, uri=_uri)
    return templates


def _shown(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def _along(marks: Sequence[float]) -> list[float | None]:
    """Place marks on a strip of 100 units, with the usual range in its middle three fifths."""
    low, high = marks[0], marks[3]
    width = high - low or max(abs(low), 1) * 1e-12
    places = [50 + 60 * (mark - (low / 2 + high / 2)) / width for mark in marks]
    return [None if math.isnan(place) else round(min(max(place, 2), 98), 1) for place in places]


def _uri(image: bytes) -> str:
    kind = "png" if image.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
