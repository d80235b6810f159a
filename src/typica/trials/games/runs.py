"""One player in one game: the moves, what they earned, and the record of it."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.trials.games.catalogue import CLASSIC, DOMAINS, NAMED, SAMPLED, Task
from typica.trials.games.players import Briefing, Player, RandomPlayer

PURPOSE = "games"
RUN, START, MOVE = "run", "start", "move"
"""Topics in a records file: a finished run, and the seed and each move of a person's run."""
PERSON, AGENT = "person", "agent"

_CURVE_POINTS, _CHANCE_CYCLES = 10, 40_000
_PACMAN_PAR = 9.0  # Food at every step; its optimum is unknown.


class Run(NamedTuple):
    player: str
    kind: str
    game: str
    family: str
    title: str
    repeat: int
    sign: int
    seed: int
    cycles: int
    reward: float
    """In the second half of the run, for each cycle or, where `episodic`, each episode."""
    episodic: bool
    chance: float
    par: float
    curve: list[float]
    """The same measure in each tenth of the run."""
    autonomy: str | None = None
    unreadable: int = 0
    batch: str = ""
    """Tells apart an agent's separate entries in one file."""
    to_come: int = 0
    """The runs of its entry that were still to be played."""

    def scaled(self, reward: float) -> float:
        """Return 0 for random play and 1 for par. No named game counts for more than that."""
        score = (reward - self.chance) / (self.par - self.chance)
        return min(max(score, -1.0), 1.0) if self.family == NAMED else score


class Match:
    """A game in progress. Agents and the page for people both play through this."""

    def __init__(self, task: Task, seed: int, cycles: int, sign: int = 1) -> None:
        self.task, self.seed, self.cycles, self.sign = task, seed, cycles, sign
        self.game = task.make(sign)
        self.observation, _ = self.game.reset(seed=seed)
        self.episodic = getattr(self.game, "best_episode", None) is not None
        self.rewards: list[float] = []
        self.endings: list[bool] = []

    @property
    def over(self) -> bool:
        return len(self.rewards) >= self.cycles

    def briefing(self) -> Briefing:
        # `describe` is bound to a game, through which a player could read the state or the program.
        game = self.game
        blank = (self.task._replace(name="") if self.task.family == SAMPLED else self.task).make()
        # The player's seed must not reveal the game's.
        seed = int(np.random.SeedSequence(self.seed).generate_state(1)[0])
        return Briefing(
            game.action_space, game.observation_space, game.reward_range, self.episodic,
            self.cycles, seed, game.rules, game.moves, blank.describe,
        )  # fmt: skip

    def move(self, action: Any) -> None:
        if not isinstance(action, int | np.integer) or not 0 <= action < len(self.game.moves):
            raise InputError(
                f"{self.task.title}: the moves are 0 to {len(self.game.moves) - 1}, "
                f"and {quoted(action)} is none of them."
            )
        self.observation, reward, terminated, truncated, _ = self.game.step(action)
        self.rewards.append(reward)
        self.endings.append(bool(terminated or truncated))
        if self.endings[-1]:
            self.observation, _ = self.game.reset()

    def played_by(self, make: Callable[[Briefing], Player]) -> Player:
        player = make(self.briefing())
        for _ in range(self.cycles):
            self.move(player.act(self.observation))
            player.observe(self.observation, self.rewards[-1], self.endings[-1])
        self.game.close()
        return player

    def earned(self, start: int, stop: int) -> float:
        """Return the mean reward of these cycles, or of the whole episodes that end in them."""
        if not self.episodic:
            return float(np.mean(self.rewards[start:stop]))
        ends = np.flatnonzero(self.endings[:stop]) + 1
        first, inside = max(ends[ends <= start], default=0), ends[ends > start]
        last = max(inside, default=stop)  # Where none ends, the one in progress counts.
        return float(np.sum(self.rewards[first:last]) / max(len(inside), 1))

    def finished(self, player: str, kind: str, repeat: int = 0, **more: Any) -> Run:
        edges = np.linspace(0, self.cycles, _CURVE_POINTS + 1).astype(int).tolist()
        chance, par = yardsticks(self.task)
        return Run(
            player, kind, *self.task, repeat, self.sign, self.seed, self.cycles,
            self.earned(self.cycles // 2, self.cycles), self.episodic, chance, par,
            [self.earned(edges[i], edges[i + 1]) for i in range(_CURVE_POINTS)], **more,
        )  # fmt: skip


def random_match(task: Task) -> Match:
    match = Match(task, 0, _CHANCE_CYCLES)
    match.played_by(RandomPlayer)
    return match


@cache
def yardsticks(task: Task) -> tuple[float, float]:
    """Return what random play earns, and the reward that scores 1."""
    if task.family == SAMPLED:
        return 0.0, 1.0  # A game and its negation cancel for any player that ignores rewards.
    if task.family == CLASSIC:
        return DOMAINS[task.name].chance, DOMAINS[task.name].optimum or _PACMAN_PAR
    match = random_match(task)
    chance, game = match.earned(0, match.cycles), match.game
    pars = [game.threshold, game.best_episode] if match.episodic else [max(match.rewards)]
    fallback = chance + (abs(chance) or 1.0)
    return chance, next((par for par in pars if par is not None and par > chance), fallback)
