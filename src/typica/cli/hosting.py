"""What the trials with judges share: where they listen, their links, and their results."""

import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from typica.base.files import PathLike, check_outputs
from typica.cli.console import note, note_saved, show

_LAST_WORDS = 2.0  # Seconds in which open pages learn that the trial is over.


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
        show(results.page(in_full=False))
        note_saved(report=self.report, records=self.export)


ON_LOOPBACK, IN_THE_TERMINAL = Hosting(), Outputs()


def host(serving: Any, finished: threading.Event, records: Path, hosting: Hosting) -> None:
    """Print the links, and serve until the last verdict or Ctrl-C."""
    if finished.is_set():
        note(f"The trial in {records} is complete. For a new one, name a new file with --records.")
        return
    with serving as (server, links):
        if hosting.host not in ("127.0.0.1", "localhost", "::1"):
            note("Other machines can connect. Links and messages cross the network unencrypted.")
        note(f"Give each their own link. All goes to {records} at once; Ctrl-C pauses the trial.")
        width = max(map(len, links))
        print("\n".join(f"{seat:<{width}}  {link}" for seat, link in links.items()), flush=True)
        server.wait(finished)
        if finished.is_set():
            time.sleep(_LAST_WORDS)
        else:
            note("Paused. The same command goes on from here, with the same links.")
