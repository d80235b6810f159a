"""A page as text. Pictures and details are left to the HTML."""

import io
from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text as Styled

from typica.base.wording import printable
from typica.report.blocks import Bars, Block, Listing, Page, Text, Verdict

_LEVELS = {"calm": "bold green", "alarm": "bold red", "neutral": "bold"}
_UNWRAPPED = 100_000


def print_page(page: Page, console: Console | None = None) -> None:
    console = console or Console()
    if not console.is_terminal:  # A line in a pipe or a log stays one line.
        console.width = _UNWRAPPED
    shown = [
        (s.title, [part for block in s.blocks for part in _parts(block)]) for s in page.sections
    ]
    for position, (title, parts) in enumerate(pair for pair in shown if pair[1]):
        if position:
            console.print()
        for part in [_styled(title, "bold")] * bool(title) + parts:
            if console.is_terminal:
                console.print(part)
            else:
                with console.capture() as captured:
                    console.print(part)
                console.out(
                    "\n".join(map(str.rstrip, captured.get().splitlines())), highlight=False
                )


def page_text(page: Page) -> str:
    buffer = io.StringIO()
    print_page(page, Console(file=buffer, force_terminal=False, force_jupyter=False))
    return buffer.getvalue().rstrip()


def _styled(text: str, style: str = "") -> Styled:
    return Styled(printable(text), style)


def _parts(block: Block) -> Iterator[RenderableType]:
    match block:
        case Text():
            yield _styled(block.text, "dim" if block.quiet else "")
        case Verdict():
            yield _styled(block.headline, _LEVELS[block.level])
            yield from map(_styled, block.remarks)
        case Listing() if block.rows:
            table = Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
            for name, cell in zip(block.columns, block.rows[0], strict=True):
                side = "left" if isinstance(cell, str) else "right"
                table.add_column(_styled(name), justify=side, overflow="fold")  # type: ignore[arg-type]
            for row in block.rows:
                table.add_row(*(_styled(c if isinstance(c, str) else c[0]) for c in row))
            yield table
        case Bars():
            yield _styled("  " + ", ".join(f"{label} ({words})" for label, _, words in block.bars))
