"""Pages in the report's style. Templates escape everything, and only our own script runs."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup
from starlette.responses import HTMLResponse

from typica.report.blocks import Block
from typica.report.html import asset, environment


def page_response(name: str, title: str, **context: Any) -> HTMLResponse:
    """Render `templates/<name>.html`, which extends `frame.html`, with `<name>.js` as its script.

    The script can use what `frame.js` defines.
    """
    script = Markup(
        f"function enliven(document) {{\n{asset('page.js')}}}\n"
        f"{_source('frame.js')}\n{_source(f'{name}.js')}"
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; connect-src 'self'; "
        f"script-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    style = asset("page.css") + Markup(_source("frame.css"))
    template = _templates().get_template(f"{name}.html")
    html = template.render(title=title, style=style, script=script, **context)
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


def blocks_html(blocks: Iterable[Block]) -> str:
    """Return the report's HTML for `blocks`, which a page puts in place with `show`."""
    macros: Any = environment().get_template("blocks.html").module
    return "".join(map(macros.block, blocks)).encode(errors="replace").decode()


@cache
def _templates() -> jinja2.Environment:
    loaders = [jinja2.PackageLoader(package) for package in ("typica.web", "typica.report")]
    return environment().overlay(loader=jinja2.ChoiceLoader(loaders))


@cache
def _source(name: str) -> str:
    loader = _templates().loader
    assert loader is not None
    return loader.get_source(_templates(), name)[0]
