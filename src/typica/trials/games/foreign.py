"""Any Gymnasium game, made discrete so that every player can enter."""

import math
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from typica.agents.aixi.coding import declared_reward_range, parts_of, values_of
from typica.base.errors import InputError
from typica.base.wording import quoted, shortened
from typica.trials.games.game import gymnasium

_PROBE_CYCLES, _BINS, _MOST_NUMBERS, _MOST_ACTIONS = 10_000, 4, 32, 256


class Probe(NamedTuple):
    """What random play shows of a game."""

    edges: Any
    reward_range: tuple[float, float]
    best_episode: float | None


class ForeignGame(gymnasium.Env[Any, Any]):
    """Continuous actions get three levels, and continuous observations four equally likely bins."""

    def __init__(self, name: str) -> None:
        self.env, self._actions = _made(name)
        self.edges, self.reward_range, self.best_episode = _probe(name)
        self.action_space = gymnasium.spaces.Discrete(len(self._actions))
        self.observation_space = (
            self.env.observation_space
            if self.edges is None
            else gymnasium.spaces.MultiDiscrete([_BINS] * self.edges.shape[1])
        )
        self.title, self.moves = name, [f"action {action}" for action in self._actions]
        self.rules = f"This is the Gymnasium game {name}. A new round follows each end."
        self.threshold = self.env.spec.reward_threshold

    def _seen(self, observation: Any) -> Any:
        if self.edges is None:
            return observation
        numbers = gymnasium.spaces.flatten(self.env.observation_space, observation)
        return (numbers > self.edges).sum(axis=0)

    def describe(self, observation: Any) -> str:
        return f"You see {', '.join(map(str, values_of(observation)))}."

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        observation, info = self.env.reset(seed=seed)
        return self._seen(observation), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(self._actions[action])
        return self._seen(observation), float(reward), terminated, truncated, info

    def close(self) -> None:
        self.env.close()


def _made(name: str) -> tuple[Any, list[Any]]:
    try:
        env = gymnasium.make(name, disable_env_checker=True)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        cause = shortened(str(error), 200)
        raise InputError(f"Gymnasium cannot make the game {quoted(name)}: {cause}") from None
    space = env.action_space
    if isinstance(space, gymnasium.spaces.Discrete):
        levels: list[Any] = [range(int(space.start), int(space.start + space.n))]
    elif isinstance(space, gymnasium.spaces.Box) and space.is_bounded():
        levels = list(np.linspace(space.low.ravel(), space.high.ravel(), 3).T)
    elif isinstance(space, gymnasium.spaces.MultiDiscrete | gymnasium.spaces.MultiBinary):
        levels = [range(first, first + size) for first, size in parts_of(space)]
    else:
        levels = []
    if not levels or math.prod(map(len, levels)) > _MOST_ACTIONS:
        raise InputError(
            f"{name}: its actions, {shortened(str(space))}, do not fit into {_MOST_ACTIONS} "
            "moves. Register a version with fewer."
        )
    if isinstance(space, gymnasium.spaces.Discrete):
        return env, list(levels[0])
    return env, [np.array(pick, space.dtype).reshape(space.shape) for pick in product(*levels)]


@cache
def _probe(name: str) -> Probe:
    env, actions = _made(name)
    space = env.observation_space
    try:
        parts, discrete = len(parts_of(space)), True
    except InputError:
        parts, discrete = gymnasium.spaces.flatdim(space) if space.is_np_flattenable else 0, False
    if not 0 < parts <= _MOST_NUMBERS:
        raise InputError(
            f"{name}: an observation must be 1 to {_MOST_NUMBERS} numbers, and "
            f"{shortened(str(space))} is not. Register a version that shows less."
        )
    env.reset(seed=0)
    seen, rewards, returns, total = [], [], [], 0.0
    for pick in np.random.default_rng(0).integers(len(actions), size=_PROBE_CYCLES).tolist():
        observation, reward, terminated, truncated, _ = env.step(actions[pick])
        rewards.append(float(reward))
        total += rewards[-1]
        if not discrete:
            seen.append(gymnasium.spaces.flatten(space, observation))
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            env.reset()
    env.close()
    if not np.isfinite(rewards).all():
        raise InputError(f"{name}: it pays a reward that is not a finite number.")
    # Good play may earn what random play never does, so a guessed range is a wide one.
    margin = max(map(abs, rewards)) or 1.0
    bounds = declared_reward_range(env) or (min(rewards) - margin, max(rewards) + margin)
    shares = np.arange(1, _BINS) / _BINS
    edges = None if discrete else np.quantile(np.array(seen, float), shares, axis=0)
    return Probe(edges, bounds, max(returns, default=None))
