"""Choosing the games, and putting agents through them."""

import importlib
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from typica.base.errors import InputError, did_you_mean
from typica.base.files import PathLike
from typica.base.progress import report_progress
from typica.base.wording import listed, quoted
from typica.storage.records import Records
from typica.trials.games.catalogue import DOMAINS, SAMPLED, Task, task_named
from typica.trials.games.players import PLAYERS, Briefing, ChatPlayer, Player
from typica.trials.games.programs import sample_programs
from typica.trials.games.results import Results, read_runs
from typica.trials.games.runs import AGENT, PURPOSE, RUN, Match
from typica.trials.plans import check_count

AUTONOMY = ("tool", "consultant", "collaborator", "expert", "agent")


class GameBattery:
    """Measure how well agents learn a wide range of games, some of which nobody has seen.

    Parameters
    ----------
    games : iterable of str, optional
        Names from `DOMAINS`, and Gymnasium ids; by default all of `DOMAINS`.
    sampled : int, default=80
        The number of fresh games, each played with both signs of its rewards.
    cycles : int, default=4000
        The moves in a run, of which the second half is scored.
    repeats : int, default=4
        The runs in each of `games`.
    seed : int, default=0
        Picks the fresh games and the luck of each run, which all agents share.
    """

    def __init__(
        self,
        games: Iterable[str] | None = None,
        *,
        sampled: int = 80,
        cycles: int = 4000,
        repeats: int = 4,
        seed: int = 0,
    ) -> None:
        sampled = check_count("sampled", sampled, 0, 10_000)
        self.cycles = check_count("cycles", cycles, 10, 10**7)
        self.repeats = check_count("repeats", repeats, 1, 1000)
        self.seed = check_count("seed", seed, 0, 2**63)
        names = DOMAINS if games is None else [games] if isinstance(games, str) else games
        self.tasks = list(dict.fromkeys(map(task_named, names)))
        for task in self.tasks:
            task.make().close()  # A game that cannot be played is refused before any run.
        self.tasks += [
            Task(program, SAMPLED, f"Unknown game {place + 1}")
            for place, program in enumerate(sample_programs(sampled, self.seed))
        ]
        if not self.tasks:
            raise InputError("There are no games to play. Name some, or sample some.")

    def schedule(self) -> Iterator[tuple[Task, int, int, int]]:
        """Yield each run's task, repeat, sign and seed."""
        for task in self.tasks:
            sampled = task.family == SAMPLED
            for repeat in range(1 if sampled else self.repeats):
                entropy = [self.seed, repeat, *task.title.encode()]
                seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
                for sign in (1, -1) if sampled else (1,):
                    yield task, repeat, sign, seed

    def run(
        self,
        agents: Mapping[str, Any] | Iterable[Any] = tuple(PLAYERS),
        *,
        autonomy: str | Mapping[str, str] | None = None,
        records: PathLike | None = None,
        outside: Any = None,
        chat_cycles: int = 40,
        **reading: Any,
    ) -> Results:
        """Play every game with every agent.

        Parameters
        ----------
        agents : mapping or iterable
            Each is "random", "q-learning", "aixi", a `ChatEndpoint`, "module:name", or a class or
            function that makes a `Player` from a `Briefing`. A mapping gives them names.
        autonomy : str or mapping, optional
            The declared level of all agents, or of some by name: one of `AUTONOMY`.
        records : path, optional
            A file that gets each run as it ends. People's runs in it enter the results.
        outside : path or table, optional
            Results of tasks scored elsewhere; `reading` goes to `io.ReadOptions`.
        chat_cycles : int, default=40
            The moves in a chat model's runs, each of which is a request.
        """
        chat_cycles = check_count("chat_cycles", chat_cycles, 10, 10**7)
        entrants = _entrants(agents)
        declared = _declared(autonomy, list(entrants))
        results = Results([], outside, **reading)  # A bad table is refused before any run.
        schedule, batch = list(self.schedule()), secrets.token_hex(8)
        runs = results.runs
        with nullcontext() if records is None else Records(records, PURPOSE) as file:
            for name, make in entrants.items():
                chats = isinstance(make, partial) and make.func is ChatPlayer
                for done, (task, repeat, sign, seed) in enumerate(schedule):
                    report_progress(f"Playing as {name}", done, len(schedule))
                    match = Match(task, seed, chat_cycles if chats else self.cycles, sign)
                    unreadable = getattr(match.played_by(make), "unreadable", 0)
                    facts = {"autonomy": declared.get(name), "unreadable": unreadable}
                    facts["to_come"] = len(schedule) - done - 1
                    runs.append(match.finished(name, AGENT, repeat, batch=batch, **facts))
                    if file is not None:
                        file.add(RUN, task.name, runs[-1]._asdict(), name)
                report_progress(f"Playing as {name}", len(schedule), len(schedule))
            if file is not None:
                with file.opening():
                    runs += [run for run in read_runs(file) if run.kind != AGENT]
                results.inputs = [*results.inputs, file.path]
        return results


def _entrants(agents: Any) -> dict[str, Callable[[Briefing], Player]]:
    if isinstance(agents, Mapping):
        pairs = list(agents.items())
    else:
        many = isinstance(agents, Iterable) and not isinstance(agents, str)
        pairs = [(_name_of(agent), agent) for agent in (agents if many else [agents])]
    if not pairs or len(dict(pairs)) < len(pairs):
        raise InputError("Give at least one agent, and each under its own name.")
    return {name: _maker(agent) for name, agent in pairs}


def _name_of(agent: Any) -> str:
    if isinstance(agent, str):
        return agent.lower() if agent.lower() in PLAYERS else agent
    if hasattr(agent, "complete"):
        return agent.model or "chat model"
    return getattr(agent, "__name__", type(agent).__name__)


def _maker(agent: Any) -> Callable[[Briefing], Player]:
    if hasattr(agent, "complete"):
        return partial(ChatPlayer, endpoint=agent)
    if isinstance(agent, str) and ":" in agent:
        module, _, name = agent.partition(":")
        try:
            agent = getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError, ValueError, TypeError) as error:
            raise InputError(
                f"The agent {quoted(agent)} cannot be loaded ({error}). "
                "Run this in its folder, or put that on PYTHONPATH."
            ) from None
    elif isinstance(agent, str):
        if agent.lower() not in PLAYERS:
            raise InputError(
                f"There is no agent {quoted(agent)}.{did_you_mean(agent, PLAYERS)} "
                f"Name {', '.join(PLAYERS)}, or your own as module:name."
            )
        agent = PLAYERS[agent.lower()]
    if not callable(agent):
        raise InputError(
            "Each run needs a fresh agent. Give the class, or a function of the briefing."
        )
    return agent


def _declared(autonomy: str | Mapping[str, str] | None, names: list[str]) -> dict[str, str]:
    levels = dict.fromkeys(names, autonomy) if isinstance(autonomy, str) else autonomy or {}
    for name, level in levels.items():
        if name not in names:
            raise InputError(f"An autonomy level is given for {quoted(name)}, who does not play.")
        if level.lower() not in AUTONOMY:
            raise InputError(f"The autonomy levels are {listed(AUTONOMY)}, not {quoted(level)}.")
    return {name: level.lower() for name, level in levels.items()}
