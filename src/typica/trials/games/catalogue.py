"""The games by name."""

from typing import Any, NamedTuple

from typica.base.errors import InputError, did_you_mean
from typica.base.wording import quoted
from typica.trials.games import domains
from typica.trials.games.foreign import ForeignGame
from typica.trials.games.game import Game, gymnasium
from typica.trials.games.pacman import Pacman
from typica.trials.games.programs import ProgramGame

DOMAINS: dict[str, type[Game]] = {
    "maze": domains.Maze,
    "cheese": domains.Cheese,
    "tiger": domains.Tiger,
    "extended-tiger": domains.ExtendedTiger,
    "grid": domains.Grid,
    "tic-tac-toe": domains.TicTacToe,
    "rock-paper-scissors": domains.RockPaperScissors,
    "kuhn-poker": domains.KuhnPoker,
    "pacman": Pacman,
}
CLASSIC, NAMED, SAMPLED = "classic", "named", "sampled"

for _game in DOMAINS.values():
    gymnasium.register(f"typica/{_game.__name__}-v0", f"{_game.__module__}:{_game.__name__}")


class Task(NamedTuple):
    name: str
    """A domain's name, a Gymnasium id or a program."""
    family: str
    title: str

    def make(self, sign: int = 1) -> Any:
        if self.family == SAMPLED:
            return ProgramGame(self.name, sign)
        return DOMAINS[self.name]() if self.family == CLASSIC else ForeignGame(self.name)


def task_named(name: str) -> Task:
    plain = "-".join(name.lower().replace("_", " ").split())
    if plain in DOMAINS:
        return Task(plain, CLASSIC, DOMAINS[plain].title)
    if ":" not in name and name not in gymnasium.registry:
        raise InputError(
            f"There is no game {quoted(name)}."
            f"{did_you_mean(name, [*DOMAINS, *gymnasium.registry])} Name one of "
            f"{', '.join(DOMAINS)}, or a Gymnasium id such as FrozenLake-v1."
        )
    return Task(name, NAMED, name)


def make_game(name: str) -> Any:
    """Return one of `DOMAINS`, or a Gymnasium game with discrete actions and observations."""
    return task_named(name).make()
