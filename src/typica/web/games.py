"""The page on which people play the battery's games. Each move is on disk before it is answered."""

import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, StrictInt
from starlette.responses import HTMLResponse

from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.wording import number
from typica.storage.records import Records
from typica.trials.games.battery import GameBattery
from typica.trials.games.catalogue import Task
from typica.trials.games.runs import MOVE, PERSON, PURPOSE, RUN, START, Match
from typica.trials.plans import check_count
from typica.web.guard import Who
from typica.web.pages import page_response
from typica.web.seats import Seated, seated

_SHOWN_MOVES = 12


class _Move(BaseModel):
    game: int
    turn: int
    action: StrictInt


class Arcade:
    """Each person gets one run of `cycles` moves in each game, and can leave and come back."""

    def __init__(self, battery: GameBattery, records: Records, cycles: int) -> None:
        self.tasks = list({task.name: task for task in reversed(battery.tasks)}.values())[::-1]
        self.records, self.cycles, self._lock = records, cycles, threading.Lock()
        self._matches: dict[tuple[str, str], tuple[Match, list[list[str]]]] = {}

    def routes(self) -> APIRouter:
        routes = APIRouter()
        routes.get("/")(self.page)
        routes.get("/game")(self.game)
        routes.post("/move")(self.move)
        return routes

    def page(self, who: Who) -> HTMLResponse:
        return page_response("games", "A battery of games", who=who, tasks=self.tasks)

    def game(self, who: Who, place: int | None = None) -> dict[str, Any]:
        """Return the game at `place`, by default the first that is not finished."""
        with self._lock:
            if place is None:
                finished = self._finished(who)
                place = finished.index(False) if False in finished else 0
            return self._view(who, place)

    def move(self, who: Who, move: _Move) -> dict[str, Any]:
        with self._lock:
            match, log = self._match(who, move.game)
            # A move that was sent twice, or from a stale tab, is not played.
            if move.turn == len(match.rewards) and not match.over:
                if not 0 <= move.action < len(match.game.moves):
                    raise InputError("There is no such move. Reload the page.")
                self.records.add(MOVE, match.task.name, {"action": move.action}, who)
                _play(match, log, move.action)
            return self._view(who, move.game)

    def _finished(self, who: str) -> list[bool]:
        done = {run.item for run in self.records.read(RUN, who=who) if run.body["kind"] == PERSON}
        return [task.name in done for task in self.tasks]

    def _match(self, who: str, place: int) -> tuple[Match, list[list[str]]]:
        if not 0 <= place < len(self.tasks):
            raise InputError("There is no such game. Reload the page.")
        task = self.tasks[place]
        if (who, task.name) not in self._matches:
            self._matches[who, task.name] = self._replayed(who, task)
        return self._matches[who, task.name]

    def _replayed(self, who: str, task: Task) -> tuple[Match, list[list[str]]]:
        fresh = {"seed": secrets.randbits(32), "cycles": self.cycles}
        starts = self.records.read(START, item=task.name, who=who)
        start = starts[0] if starts else self.records.add(START, task.name, fresh, who)
        match, log = Match(task, **start.body), list[list[str]]()
        for move in self.records.read(MOVE, item=task.name, who=who):
            _play(match, log, move.body["action"])
        return match, log

    def _view(self, who: str, place: int) -> dict[str, Any]:
        (match, log), finished = self._match(who, place), self._finished(who)
        if match.over and not finished[place]:
            self.records.add(RUN, match.task.name, match.finished(who, PERSON)._asdict(), who)
            finished[place] = True
        return {
            "game": place,
            "title": match.task.title,
            "rules": match.game.rules,
            "moves": list(match.game.moves),
            "sight": match.game.describe(match.observation),
            "turn": len(log),
            "cycles": match.cycles,
            "total": number(sum(match.rewards)),
            "log": log[: -_SHOWN_MOVES - 1 : -1],
            "finished": finished,
        }


def _play(match: Match, log: list[list[str]], action: int) -> None:
    sight = match.game.describe(match.observation).replace("\n", " / ")
    match.move(action)
    reward = number(match.rewards[-1]) + ", round over" * match.endings[-1]
    log.append([str(len(log) + 1), sight, match.game.moves[action], reward])


@contextmanager
def serving(
    battery: GameBattery,
    records: PathLike,
    people: Iterable[str],
    *,
    cycles: int = 100,
    **where: Any,
) -> Iterator[Seated]:
    """Serve the games in a `with` block. The keywords are `host`, `port` and `names`."""
    names = [name.strip() for name in people]
    if not names or not all(names) or len(set(names)) < len(names):
        raise InputError("Give each person who plays a name of their own.")
    check_count("cycles", cycles, 10, 100_000)
    with (
        Records(records, PURPOSE) as file,
        seated(Arcade(battery, file, cycles).routes(), file, names, **where) as served,
    ):
        yield served
