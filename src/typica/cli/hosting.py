"""What the commands that serve pages share: where they listen, their links, and their results."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from typica.base.files import PathLike, check_outputs
from typica.base.wording import printable
from typica.cli.console import note, note_saved, show

Browser = Annotated[bool, Parameter(negative="--no-browser")]

_LAST_WORDS = 10.0  # The most seconds to wait for open pages to learn that the trial is over.


@Parameter(name="*", group="Serving")
@dataclass(frozen=True, kw_only=True)
class Hosting:
    """Where the pages are served.

    Parameters
    ----------
    host
        The address to listen on. 0.0.0.0 lets other machines in, unencrypted.
    port
        0 takes the trial's last port, or a free one.
    names
        A host name by which others reach this machine, for the links.
    """

    host: str = "127.0.0.1"
    port: int = 0
    names: Annotated[tuple[str, ...], Parameter(name="--name")] = ()


@Parameter(name="*", group="Results")
@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What is made of the records.

    Parameters
    ----------
    results
        Serve nothing; show what the records hold so far.
    report
        Write the results as an HTML page.
    export
        Write the records as JSON Lines.
    """

    results: bool = False
    report: Path | None = None
    export: Path | None = None

    def check(self, records: Path, inputs: Iterable[PathLike | None] = ()) -> None:
        from typica.trials.export import check_export_name

        check_export_name(self.export)
        check_outputs([records, self.report, self.export], filter(None, inputs))

    def deliver(self, results: Any) -> None:
        if self.report:
            results.report(self.report)
        if self.export:
            results.export(self.export)
        show(results.page(pictures=False))
        note_saved(report=self.report, records=self.export)


ON_LOOPBACK, IN_THE_TERMINAL = Hosting(), Outputs()


def attend(server: Any, browser: bool = True) -> None:
    """Print the link of a page for the user alone, open it, and serve until Ctrl-C."""
    from typica.web.launch import open_in_browser

    note("Open this link, and press Ctrl-C here when you are done:")
    print(link := server.link(), flush=True)
    with open_in_browser(link if browser else None):
        server.wait()


def hand_out(links: Mapping[str, str], records: Path, hosting: Hosting) -> None:
    if hosting.host not in ("127.0.0.1", "localhost", "::1"):
        note("Other machines can connect. Links and messages cross the network unencrypted.")
    note(f"Give each their own link. All goes to {records} at once; Ctrl-C pauses the trial.")
    width = max(map(len, links))
    lines = (f"{printable(seat):<{width}}  {link}" for seat, link in links.items())
    print("\n".join(lines), flush=True)


def host(
    serving: Any, trial: Any, hosting: Hosting, all_told: Callable[[], bool] = lambda: True
) -> None:
    """Print the links, and serve until the last verdict or Ctrl-C."""
    records = trial.records.path
    if trial.finished.is_set():
        note(f"The trial in {records} is complete. For a new one, name a new file with --records.")
        return
    with serving(trial, **vars(hosting)) as (server, links):
        hand_out(links, records, hosting)
        server.wait(trial.finished.is_set)
        if trial.finished.is_set():
            deadline = time.monotonic() + _LAST_WORDS
            server.wait(lambda: all_told() or time.monotonic() > deadline)
        else:
            note("Paused. The same command goes on from here, with the same links.")
