"""What the battery's own games share. None of them ever ends: a new round follows at once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from typica.base.errors import InputError, require

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "games")


class Game(gymnasium.Env[Any, Any], ABC):
    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    title: str
    rules: str
    """Told to people and chat models."""
    moves: Sequence[str]
    sights: Sequence[str] = ("You see nothing.",)
    """Each observation in words."""
    reward_range: tuple[float, float]
    optimum: float | None = None
    """The highest mean reward that a player can keep up."""
    chance: float
    """What random play earns, as `runs.random_match` measures it."""

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.Discrete(len(self.moves))
        self.observation_space = gymnasium.spaces.Discrete(len(self.sights))

    @abstractmethod
    def begin(self) -> Any:
        """Start a round, and return its first observation."""

    @abstractmethod
    def play(self, action: int) -> tuple[Any, float]: ...

    def describe(self, observation: Any) -> str:
        return self.sights[observation]

    def pick(self, count: int) -> int:
        return int(self.np_random.random() * count)  # Several times faster than `integers`.

    def happens(self, chance: float) -> bool:
        return self.np_random.random() < chance

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.seen = self.begin()
        return self.seen, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action not in range(len(self.moves)):
            raise InputError(f"The actions are 0 to {len(self.moves) - 1}, not {action!r}.")
        self.seen, reward = self.play(int(action))
        return self.seen, float(reward), False, False, {}

    def render(self) -> Any:
        return self.describe(self.seen) if self.render_mode else None
