import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from typica.base.errors import InputError
from typica.base.files import check_outputs
from typica.cli.console import note, note_saved, show
from typica.cli.hosting import ON_LOOPBACK, Browser, Hosting, hand_out
from typica.cli.options import PLAINLY, Output, Reading

command = App(name="games", help="Measure how well agents learn a wide range of games.")

Games = Annotated[list[str] | None, Parameter(name="--game")]


@command.default
def run(
    *,
    agents: Annotated[list[str] | None, Parameter(name="--agent")] = None,
    games: Games = None,
    sampled: int = 80,
    cycles: int = 4000,
    repeats: int = 4,
    seed: int = 0,
    endpoint: str | None = None,
    model: str | None = None,
    chat_cycles: int = 40,
    autonomy: str | None = None,
    records: Path | None = None,
    outside: Path | None = None,
    output: Output | None = None,
    report: Path | None = None,
    reading: Reading = PLAINLY,
) -> None:
    """Measure how well agents learn a wide range of games.

    Parameters
    ----------
    agents
        random, q-learning, aixi or your own as module:name. Repeat it; by default the first three.
    games
        A classic domain such as tiger, or a Gymnasium id. Repeat it; by default all nine domains.
    sampled
        How many fresh games to draw as random programs.
    cycles
        The moves in a run, of which the second half is scored.
    repeats
        The runs in each game that is not sampled.
    seed
        Picks the fresh games and the luck of each run.
    endpoint
        The address of a chat model that also plays, such as http://127.0.0.1:8080/v1.
    model
        The chat model's name.
    chat_cycles
        The moves in a chat model's runs; each is one request.
    autonomy
        The agents' declared level: tool, consultant, collaborator, expert or agent.
    records
        A file that keeps the runs. People's runs in it give the agents a level.
    outside
        A table of tasks scored elsewhere, with the columns task, player, kind and score.
    output
        Write one row for each run: .csv, .parquet, .jsonl or .xlsx.
    report
        Write an HTML report with learning curves.
    """
    from typica.trials.games.battery import GameBattery
    from typica.trials.games.players import PLAYERS

    _check(output, report, records, outside)
    _look_here([*(agents or ()), *(games or ())])
    battery = GameBattery(games, sampled=sampled, cycles=cycles, repeats=repeats, seed=seed)
    entrants: list[Any] = list(agents or PLAYERS)
    if endpoint is not None:
        from typica.agents import ChatEndpoint

        entrants.append(ChatEndpoint(endpoint, model))
        note(f"The chat model gets {chat_cycles * len(list(battery.schedule())):,} requests.")
    elif model is not None:
        raise InputError("--model needs the model's address. Give it with --endpoint.")
    results = battery.run(
        entrants,
        autonomy=autonomy,
        records=records,
        outside=outside,
        chat_cycles=chat_cycles,
        **vars(reading),
    )
    _deliver(results, output, report)


@command.command
def play(
    records: Path,
    people: list[str],
    /,
    *,
    games: Games = None,
    sampled: int = 3,
    cycles: int = 100,
    seed: int = 0,
    browser: Browser = True,
    hosting: Hosting = ON_LOOPBACK,
) -> None:
    """Let people play the same games on a page.

    Parameters
    ----------
    records
        The file that keeps every move.
    people
        A name for each person, who gets a link of their own.
    games
        A classic domain such as tiger, or a Gymnasium id. Repeat it; by default all nine domains.
    sampled
        How many of the fresh games to offer.
    cycles
        The moves in a run, of which the second half is scored.
    seed
        Picks the fresh games; give the agents' seed.
    browser
        Open the page in the browser, where one person plays.
    """
    from typica.trials.games.battery import GameBattery
    from typica.web.games import serving
    from typica.web.launch import open_in_browser

    _look_here(games or [])
    battery = GameBattery(games, sampled=sampled, seed=seed)
    with serving(battery, records, people, cycles=cycles, **vars(hosting)) as (server, links):
        hand_out(links, records, hosting)
        with open_in_browser(next(iter(links.values())) if browser and len(links) == 1 else None):
            server.wait()
    note(f"The runs are in {records}.")


@command.command(name="report")
def gather(
    records: Path | None = None,
    /,
    *,
    outside: Path | None = None,
    output: Output | None = None,
    report: Path | None = None,
    export: Path | None = None,
    reading: Reading = PLAINLY,
) -> None:
    """Report on recorded runs and outside tasks, without playing.

    Parameters
    ----------
    records
        A file from --records or from 'play'.
    outside
        A table of tasks scored elsewhere, with the columns task, player, kind and score.
    output
        Write one row for each run: .csv, .parquet, .jsonl or .xlsx.
    report
        Write an HTML report with learning curves.
    export
        Write the records, with people's every move, as JSON Lines.
    """
    from typica.trials.games.results import Results, export_runs

    if export is not None and records is None:
        raise InputError("--export needs a records file.")
    _check(output, report, records, outside, export)
    results = Results.read(records, outside, **vars(reading))
    if export and records:
        export_runs(records, export)
    _deliver(results, output, report)
    note_saved(records=export)


def _look_here(names: list[str]) -> None:
    """Let module:name find a module in the current folder, after all installed ones."""
    if any(":" in name for name in names):
        sys.path.append("")


def _check(
    output: Path | None, report: Path | None, records: Any, outside: Any, export: Path | None = None
) -> None:
    check_outputs([output, report, records, export], [outside] if outside else [])
    if output is not None:
        from typica.io.output import check_table_name

        check_table_name(output)


def _deliver(results: Any, output: Path | None, report: Path | None) -> None:
    if str(output) != "-":
        show(results.page(pictures=False))
    if output is not None:
        results.save(output)
    if report is not None:
        results.report(report)
    note_saved(runs=None if str(output) == "-" else output, report=report)
