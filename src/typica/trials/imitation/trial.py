"""A running trial: who waits, who plays whom, and what each of them may see and do."""

import math
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.wording import shortened
from typica.storage.records import VERDICT, Records
from typica.trials.imitation import pacing
from typica.trials.imitation.game import (
    ANSWER,
    MACHINE,
    PERSON,
    PURPOSE,
    QUESTION,
    RESUME,
    VOID,
    Game,
    apply,
    replay,
)
from typica.trials.imitation.machines import Entrant, Witness, entered
from typica.trials.imitation.results import ImitationResults
from typica.trials.plans import START, check_count, seats, settle_plan
from typica.trials.statistics import check_margin

LONGEST_REASON = 2000

_STOP = "stop"
_PRESENT = 90.0  # Seconds since a page last called; browsers slow hidden tabs to once a minute.
_MOST_EXCHANGES = 500


class ImitationGame:
    """A Turing test in which judges question people and machines. Use it in a `with` block.

    Each judge and each person has a seat, such as "judge 1". The methods act for one seat, and
    threads may call them. Everything said is on disk when a call returns, and the same arguments
    take up a stopped trial where it was.

    Parameters
    ----------
    machines
        One or several of: the name of a built-in agent, a model's address, a `ChatEndpoint`, an
        agent, or a function that makes one. A dict gives them names. Each game draws one.
    records : path
        The SQLite file.
    parties : {3, 2}
        With 3, a judge questions a person and a machine side by side; with 2, one of them.
    judges, people : int
        The seats; by default as many people as judges.
    games : int
        Verdicts that each judge gives.
    minutes : float
        The clock of one game.
    beat : float
        Answers appear a whole number of beats, in seconds, after the question. 0 shows them as
        soon as all are in, which gives a two-party game away.
    margin : float
        A machine passes if its win rate is shown to be this close to one half.
    **endpoint
        Keywords of `ChatEndpoint`, for machines given by address.
    """

    def __init__(
        self,
        machines: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
        records: PathLike = "imitation.trial",
        *,
        parties: int = 3,
        judges: int = 1,
        people: int | None = None,
        games: int = 1,
        minutes: float = 5.0,
        beat: float = 10.0,
        margin: float = 0.1,
        clock: Callable[[], float] = time.time,
        **endpoint: Any,
    ) -> None:
        if parties not in (2, 3):
            raise InputError(f"A game has 2 or 3 parties, not {parties}.")
        if not (0 < minutes <= 24 * 60 and 0 <= beat < 60 * minutes):
            raise InputError(
                f"Give up to 1,440 minutes and a shorter beat, not {minutes:g} minutes and {beat:g} s."
            )
        judges, games = check_count("judges", judges), check_count("games", games)
        people = judges if people is None else check_count("people", people)
        self.judges, self.people = seats("judge", judges), seats("person", people)
        self.parties, self.games, self.seconds = parties, games, 60 * minutes
        self.beat, self.machines, self._clock = beat, entered(machines, endpoint), clock
        about = {name: machine.description for name, machine in self.machines.items()}
        design: dict[str, Any] = {"parties": parties, "minutes": minutes, "beat": beat}
        design |= {"margin": check_margin(margin), "machines": about}
        self.finished = threading.Event()
        """Set when every judge has given every verdict."""
        self.on_event: Callable[[str], None] = lambda _: None
        """Hears of verdicts and void games, in words that give nothing away."""
        self._lock, self._chance, self._open = threading.RLock(), random.SystemRandom(), True
        self._waiting: dict[str, float] = {}
        self._witnesses: dict[str, Witness] = {}
        self._untold: dict[str, float] = {}
        self.records = Records(records, PURPOSE)
        with self.records.opening():
            settle_plan(self.records, design, {"judges": judges, "people": people, "games": games})
            self._resume()

    def _resume(self) -> None:
        history = self.records.read()
        self._games = replay(history)
        self._played: dict[str, list[Game]] = {seat: [] for seat in self.judges + self.people}
        self._slowness = []
        stopped = max((r.body.get("at", r.body.get("started", 0)) for r in history), default=0)
        for game in self._games.values():
            self._seat(game)
            if side := game.side_of(PERSON):
                answered = (exchange for exchange in game.exchanges if side in exchange.answers)
                self._slowness += [
                    pacing.slowness(e.answers[side], e.waits[side]) for e in answered
                ]
        with self._lock:
            for game in self._games.values():
                if not game.closed and game.ends > stopped:  # The clock stood still meanwhile.
                    now = self._clock()
                    self._record(RESUME, game.name, {"lost": now - stopped, "at": now})
                    self._consult(game)
            self._check_finished()

    def try_machines(self) -> None:
        """Greet each machine once, so that a wrong address or key shows before anyone plays."""
        for machine in self.machines.values():
            machine.witness([])([], "Hello")

    def view(self, seat: str) -> dict[str, Any]:
        """Return all that `seat` may know. Its `phase` is ready, waiting, chat, verdict or done."""
        with self._lock:
            now, game = self._clock(), self._current(seat)
            judging, last = seat in self.judges, self._played[seat][-1:]
            self._untold[seat] = now
            view: dict[str, Any] = {"seat": seat, "game": len(self._played[seat])}
            if judging:
                view |= {"verdicts": len(self._judged(seat)), "of": self.games}
            if game is not None:
                view["seconds"] = max(0, math.ceil(game.ends - now))
                return view | (self._judges_view if judging else self._persons_view)(game, now)
            if len(self._judged(seat)) >= self.games if judging else self.finished.is_set():
                if judging:  # Told any earlier, a judge would learn from one game for the next.
                    view["right"] = [not game.fooled for game in self._judged(seat)]
                del self._untold[seat]
                return view | {"phase": "done"}
            if seat in self._waiting:
                self._waiting[seat] = now
                self._pair()
                return self.view(seat) if seat not in self._waiting else view | {"phase": "waiting"}
            return view | {"phase": "ready", "void": any(game.void for game in last)}

    def all_told(self) -> bool:
        """Say whether every page that is still open has heard that the trial is over."""
        with self._lock:
            return all(self._clock() - seen > _PRESENT for seen in self._untold.values())

    def _judges_view(self, game: Game, now: float) -> dict[str, Any]:
        shown = len(game.released(now))
        chats = {
            side: [
                [exchange.questions[side], exchange.answers[side] if turn < shown else None]
                for turn, exchange in enumerate(game.exchanges)
            ]
            for side in game.sides
        }
        return {"phase": "chat" if now < game.ends else "verdict", "chats": chats}

    def _persons_view(self, game: Game, now: float) -> dict[str, Any]:
        side = game.side_of(PERSON) or ""
        chat = [
            [exchange.questions[side], exchange.answers.get(side)] for exchange in game.exchanges
        ]
        return {"phase": "chat", "chats": {"judge": chat}}

    def join(self, seat: str) -> dict[str, Any]:
        """Wait for the next game, which starts when a judge and a person are both waiting."""
        with self._lock:
            if self.view(seat)["phase"] == "ready":
                self._waiting[seat] = self._clock()
            return self.view(seat)

    def ask(
        self, judge: str, questions: str | Mapping[str, str], turn: int | None = None
    ) -> dict[str, Any]:
        """Put one question to both witnesses, or one to each side.

        With `turn`, the number of questions before this one, sending it twice does no harm.
        """
        with self._lock:
            game, now = self._running(judge, self.judges), self._clock()
            if turn is not None and turn < len(game.exchanges):
                return self.view(judge)
            if len(game.released(now)) < len(game.exchanges):
                raise InputError("Wait for the answer before you ask again.")
            if len(game.exchanges) >= _MOST_EXCHANGES:
                raise InputError(f"A game holds {_MOST_EXCHANGES} questions. Give your verdict.")
            if isinstance(questions, str):
                questions = dict.fromkeys(game.sides, questions)
            asked = {side: _message(questions.get(side, "")) for side in game.sides}
            self._record(QUESTION, game.name, {"questions": asked, "at": now}, judge)
            view = self.view(judge)
            self._consult(game)
            return view

    def answer(self, person: str, text: str, turn: int | None = None) -> dict[str, Any]:
        """Answer the judge's open question, which is number `turn` counted from 0."""
        with self._lock:
            game = self._running(person, self.people)
            side, last = game.side_of(PERSON) or "", len(game.exchanges) - 1
            is_open = last >= 0 and side not in game.exchanges[last].answers
            if is_open and turn in (None, last):
                exchange = game.exchanges[last]
                self._answered(game, side, _message(text), person)
                self._slowness.append(pacing.slowness(exchange.answers[side], exchange.waits[side]))
            elif turn is None or turn > last:
                raise InputError("Wait for the judge's question.")
            return self.view(person)

    def decide(self, judge: str, choice: str, confidence: int, reason: str = "") -> dict[str, Any]:
        """Give the verdict, with a confidence from 0 (a guess) to 100.

        `choice` is the person's side, "A" or "B"; with two parties, "person" or "machine".
        """
        with self._lock:
            game, now = self._current(judge), self._clock()
            if game is None or judge not in self.judges:
                raise InputError("There is no game for you to judge.")
            choices = tuple(game.sides) if self.parties == 3 else (PERSON, MACHINE)
            if choice not in choices:
                raise InputError(f"Choose {' or '.join(choices)}.")
            if not game.released(now):
                raise InputError("Read at least one answer before you give a verdict.")
            if not 0 <= confidence <= 100 or len(reason) > LONGEST_REASON:
                raise InputError(
                    f"Give a confidence from 0 to 100 and at most {LONGEST_REASON:,} characters."
                )
            body = {"choice": choice, "confidence": confidence, "reason": reason.strip(), "at": now}
            self._record(VERDICT, game.name, body, judge)
            self._witnesses.pop(game.name, None)
            given = sum(bool(game.verdict) for game in self._games.values())
            self.on_event(f"{given:,} of {self.games * len(self.judges):,} verdicts are in.")
            self._check_finished()
            return self.view(judge)

    def results(self) -> ImitationResults:
        return ImitationResults(self.records.path)

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open = False
                # With no room to note the stop, the clocks go on from the last message.
                with self.records, suppress(InputError):
                    self.records.add(_STOP, "", {"at": self._clock()})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _record(self, topic: str, game: str, body: dict[str, Any], who: str = "") -> None:
        apply(self._games, self.records.add(topic, game, body, who))

    def _seat(self, game: Game) -> None:
        for seat in filter(None, [game.judge, game.person]):
            self._played[seat].append(game)

    def _judged(self, judge: str) -> list[Game]:
        return [game for game in self._played[judge] if game.verdict]

    def _check_finished(self) -> None:
        if all(len(self._judged(judge)) >= self.games for judge in self.judges):
            self.finished.set()

    def _current(self, seat: str) -> Game | None:
        if seat not in self._played:
            raise InputError(f"There is no seat {seat!r}. Use 'judge 1', 'person 1' and so on.")
        now = self._clock()
        for game in self._played[seat][-1:]:
            if not game.closed and now >= game.ends and not game.released(now):
                self._void(game, "the clock ran out before any answer")
            if not game.closed and (seat == game.judge or now < game.ends):
                return game
        return None

    def _running(self, seat: str, allowed: list[str]) -> Game:
        game = self._current(seat)
        if seat not in allowed:
            raise InputError("That is the other role's move.")
        if game is None or self._clock() >= game.ends:
            raise InputError("The conversation is over, so that was not sent.")
        return game

    def _void(self, game: Game, cause: str) -> None:
        self._record(VOID, game.name, {"cause": cause, "at": self._clock()})
        self._witnesses.pop(game.name, None)
        self.on_event(f"A game of {game.judge} is void and will be played again: {cause}")

    def _pair(self) -> None:
        now = self._clock()
        present = [seat for seat, seen in self._waiting.items() if now - seen < _PRESENT]
        people = [seat for seat in present if seat.startswith(PERSON)]
        for judge in [seat for seat in present if not seat.startswith(PERSON)]:
            if not people:
                return
            met = Counter(game.person for game in self._played[judge])
            person = self._least(people, met)
            # Two parties: a person must be free before the coin is tossed, or the wait would tell.
            kinds = self._chance.sample([PERSON, MACHINE], self.parties - 1)
            entries = Counter(game.machine for game in self._games.values() if not game.void)
            body = {
                "judge": judge,
                "person": person if PERSON in kinds else "",
                "machine": self._least(list(self.machines), entries),
                "sides": dict(zip("AB", kinds, strict=False)),
                "started": now,
                "ends": now + self.seconds,
            }
            name = str(len(self._games) + 1)
            self._record(START, name, body)
            self._seat(self._games[name])
            del self._waiting[judge]
            if PERSON in kinds:
                del self._waiting[person]
                people.remove(person)

    def _least(self, names: list[str], counts: Counter[str]) -> str:
        fewest = min(counts[name] for name in names)
        return self._chance.choice([name for name in names if counts[name] == fewest])

    def _answered(self, game: Game, side: str, text: str, who: str) -> None:
        now, exchange = self._clock(), game.exchanges[-1]
        answers, wait = [*exchange.answers.values(), text], now - exchange.asked
        release = None
        if len(answers) == len(game.sides):
            seeming = wait
            if self.beat and not game.person:
                seeming = max(wait, pacing.persons_wait(text, self._slowness, self._chance))
            release = (
                exchange.asked + pacing.hold(answers, seeming, self.beat) if self.beat else now
            )
        body = {"turn": len(game.exchanges) - 1, "side": side, "text": text, "wait": wait}
        self._record(ANSWER, game.name, body | {"release": release, "at": now}, who)

    def _consult(self, game: Game) -> None:
        side = game.side_of(MACHINE)
        if side and game.exchanges and side not in game.exchanges[-1].answers:
            threading.Thread(
                target=self._let_machine_answer, args=[game, side], daemon=True
            ).start()

    def _let_machine_answer(self, game: Game, side: str) -> None:
        *before, last = game.exchanges
        earlier = [(exchange.questions[side], exchange.answers[side]) for exchange in before]
        text, failure = "", "it gave an empty answer"
        try:
            witness = self._witnesses.get(game.name) or self.machines[game.machine].witness(earlier)
            self._witnesses[game.name] = witness
            text = pacing.tidied(witness(earlier, last.questions[side]))
        except Exception as error:  # Whatever a user's agent raises must not leave a judge waiting.
            failure = shortened(str(error) or type(error).__name__, 400)
        with self._lock:
            if not self._open or game.closed or self._clock() >= game.ends:
                return
            try:
                if text:
                    self._answered(game, side, text, game.machine)
                else:
                    self._void(game, f"the machine failed ({failure})")
            except InputError as error:  # This thread has no caller to tell of a full disk.
                self.on_event(f"{error} Then start the trial again.")


def _message(text: str) -> str:
    if len(text) > pacing.LONGEST_MESSAGE or not (line := pacing.tidied(text)):
        raise InputError(f"Write from 1 to {pacing.LONGEST_MESSAGE} characters.")
    return line
