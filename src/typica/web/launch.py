"""Opening a link in the user's browser."""

import html
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def open_in_browser(link: str | None) -> Iterator[None]:
    """Open `link`, if there is one and a person sits at a desktop.

    The browser is given a private file that forwards to the link, because every user of the
    machine can read a command line, and the link holds the token.
    """
    desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if link is None or not desktop or not sys.stdout.isatty():
        yield
        return
    # Sandboxed browsers see the home folder, but neither its hidden folders nor /tmp.
    home = Path.home() if sys.platform == "linux" and os.access(Path.home(), os.W_OK) else None
    with tempfile.NamedTemporaryFile("w", prefix="typica-", suffix=".html", dir=home) as page:
        page.write(f'<meta http-equiv="refresh" content="0;url={html.escape(link)}">')
        page.flush()
        threading.Thread(
            target=webbrowser.open, args=[Path(page.name).as_uri()], daemon=True
        ).start()
        yield
