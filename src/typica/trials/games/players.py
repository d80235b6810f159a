"""What a player is told and must offer, and the players that come with the battery."""

import random
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from typica.agents.aixi.coding import values_of
from typica.base.wording import number

_DISCOUNT, _REMEMBERED_MOVES = 0.9, 50


@dataclass(frozen=True)
class Briefing:
    """All that a player knows before a run. The game itself is out of its reach."""

    action_space: Any
    observation_space: Any
    reward_range: tuple[float, float]
    episodic: bool
    """Whether the reward of an episode counts, not that of a cycle."""
    cycles: int
    """The length of the run. Its second half is scored."""
    seed: int
    rules: str
    moves: Sequence[str]
    describe: Callable[[Any], str]

    def exploration(self, age: int) -> float:
        """A chance of random moves that falls to 0 where scoring starts."""
        return max(0.0, 1 - age / max(self.cycles // 2, 1))


class Player(Protocol):
    """Made from a `Briefing`, afresh for each run."""

    def act(self, observation: Any) -> int: ...

    def observe(self, observation: Any, reward: float, ended: bool) -> None:
        """After an episode has ended, `observation` is the first of the next."""


class RandomPlayer:
    def __init__(self, briefing: Briefing) -> None:
        self._draws, self._actions = random.Random(briefing.seed), len(briefing.moves)

    def act(self, observation: Any) -> int:
        return self._draws.randrange(self._actions)

    def observe(self, observation: Any, reward: float, ended: bool) -> None:
        pass


class QLearner:
    """Tabular Q-learning on the latest observation, with steps of `visits ** -0.6`."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing, self.age = briefing, 0
        self._draws = random.Random(briefing.seed)
        self._table: dict[tuple[int, ...], tuple[list[float], list[int]]] = {}

    def _row(self, observation: Any) -> tuple[list[float], list[int]]:
        key, actions = tuple(values_of(observation)), len(self.briefing.moves)
        if key not in self._table:
            self._table[key] = [0.0] * actions, [0] * actions
        return self._table[key]

    def act(self, observation: Any) -> int:
        values, visits = self._row(observation)
        exploring, best = self._draws.random() < self.briefing.exploration(self.age), max(values)
        action = self._draws.choice(
            [action for action, value in enumerate(values) if exploring or value == best]
        )
        self._last = values, visits, action
        return action

    def observe(self, observation: Any, reward: float, ended: bool) -> None:
        values, visits, action = self._last
        future = 0.0 if ended and self.briefing.episodic else max(self._row(observation)[0])
        visits[action] += 1
        surprise = reward + _DISCOUNT * future - values[action]
        values[action] += surprise * visits[action] ** -0.6
        self.age += 1


class AIXIPlayer:
    """`agents.AIXI`, exploring as `QLearner` does."""

    def __init__(self, briefing: Briefing) -> None:
        from typica.agents.aixi.agent import AIXI

        self.briefing = briefing
        self.agent = AIXI(briefing, episodic=briefing.episodic, seed=briefing.seed)

    def act(self, observation: Any) -> int:
        return self.agent.act(observation, self.briefing.exploration(self.agent.age))

    def observe(self, observation: Any, reward: float, ended: bool) -> None:
        low, high = self.briefing.reward_range  # For a named game this may be a guess.
        self.agent.observe(observation, min(max(reward, low), high), ended)


class ChatPlayer:
    """A chat model, told what a person is told. An answer that names no move plays at random."""

    def __init__(self, briefing: Briefing, endpoint: Any) -> None:
        self.briefing, self.endpoint, self.unreadable = briefing, endpoint, 0
        self._past: deque[str] = deque(maxlen=_REMEMBERED_MOVES)
        self._fallback = RandomPlayer(briefing)

    def act(self, observation: Any) -> int:
        briefing = self.briefing
        self._sight = briefing.describe(observation)
        menu = "\n".join(f"{place + 1}: {move}" for place, move in enumerate(briefing.moves))
        question = (
            f"You play {briefing.cycles} moves of a game. Earn as much as you can.\n"
            f"{briefing.rules}\n\nYour latest moves:\n{chr(10).join(self._past) or 'None yet.'}\n\n"
            f"Now:\n{self._sight}\n\nThe moves:\n{menu}\n\nEnd your answer with a move's number."
        )
        action = self._read(self.endpoint.complete([{"role": "user", "content": question}]))
        self.unreadable += action is None
        self._action = self._fallback.act(observation) if action is None else action
        return self._action

    def _read(self, answer: str) -> int | None:
        moves = [move.lower() for move in self.briefing.moves]
        if (bare := answer.lower().strip(" \n.*`'\"")) in moves:
            return moves.index(bare)
        numbers = re.findall(r"[0-9]+", answer)
        if numbers and len(numbers[-1]) < 5 and 1 <= int(numbers[-1]) <= len(moves):
            return int(numbers[-1]) - 1
        return None

    def observe(self, observation: Any, reward: float, ended: bool) -> None:
        sight, move = self._sight.replace("\n", " / "), self.briefing.moves[self._action]
        ending = " The round ended." * ended
        self._past.append(f"{sight} You played {move} and got {number(reward)}.{ending}")


PLAYERS: dict[str, Callable[[Briefing], Player]] = {
    "random": RandomPlayer,
    "q-learning": QLearner,
    "aixi": AIXIPlayer,
}
