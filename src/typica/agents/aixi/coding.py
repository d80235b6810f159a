"""A cycle as a row of symbols: the action, the reward, and each part of the observation."""

import math
from typing import Any

import numpy as np

from typica.base.errors import InputError, require
from typica.base.wording import number, shortened

_EXACT, _BINS = 16, 8
REWARD_CODES = _EXACT + 2 * _BINS
_MOST_ACTIONS, _MOST_PARTS, _MOST_VALUES = 1024, 256, 2**24


def declared_reward_range(env: Any) -> tuple[float, float] | None:
    """Return the bounds that `env` states, or that its table of transitions `P` implies."""
    while True:
        bounds = getattr(env, "reward_range", None)
        if bounds is not None and np.isfinite(bounds).all():
            return float(bounds[0]), float(bounds[1])
        if not hasattr(env, "env"):
            break
        env = env.env
    if isinstance(table := getattr(env, "P", None), dict):
        rewards = [row[2] for state in table.values() for rows in state.values() for row in rows]
        return float(min(rewards)), float(max(rewards))
    return None


def parts_of(space: Any) -> list[tuple[int, int]]:
    """Return the first value and the number of values of each part of a discrete space."""
    spaces = require("gymnasium.spaces", "games")
    if isinstance(space, spaces.Discrete):
        return [(int(space.start), int(space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        return list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
    if isinstance(space, spaces.MultiBinary):
        return [(0, 2)] * math.prod(space.shape)
    if isinstance(space, spaces.Box) and space.dtype.kind in "biu":
        bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        return [(int(low), high - low + 1) for low, high in bounds]
    if isinstance(space, spaces.Tuple):
        return [part for inner in space for part in parts_of(inner)]
    if isinstance(space, spaces.Dict):
        return [part for key in sorted(space.keys()) for part in parts_of(space[key])]
    raise InputError(
        f"The observations must be discrete, and {shortened(str(space))} is not. "
        "Put them into bins with a wrapper, such as gymnasium.wrappers.DiscretizeObservation."
    )


def values_of(observation: Any) -> list[int]:
    """Return the parts of an observation, in the order of `parts_of`."""
    if isinstance(observation, int):
        return [observation]
    if isinstance(observation, dict):
        observation = tuple(observation[key] for key in sorted(observation))
    if isinstance(observation, tuple | list):
        return [value for part in observation for value in values_of(part)]
    return np.ravel(observation).tolist()


class Coding:
    """Rewards get codes as they appear; once those run out, new ones share bins of the range.

    A code also tells whether the episode ended, and stands for the mean of its rewards.
    """

    def __init__(self, env: Any, reward_range: tuple[float, float] | None) -> None:
        if not hasattr(env, "action_space"):
            raise InputError("Give a Gymnasium environment, as from gymnasium.make(NAME).")
        actions = env.action_space
        if not isinstance(actions, require("gymnasium.spaces", "games").Discrete):
            raise InputError(
                f"The actions must be one Discrete space, not {shortened(str(actions))}. "
                "Number them with a wrapper, such as gymnasium.wrappers.DiscretizeAction."
            )
        self.first_action, self.actions = int(actions.start), int(actions.n)
        self.parts = parts_of(env.observation_space)
        for what, count, most in [
            ("actions", self.actions, _MOST_ACTIONS),
            ("parts in an observation", len(self.parts), _MOST_PARTS),
            ("values in a part", max((size for _, size in self.parts), default=1), _MOST_VALUES),
        ]:
            if count > most:
                raise InputError(f"There are {count:,} {what}, past the limit of {most:,}.")
        bounds = declared_reward_range(env) if reward_range is None else reward_range
        if bounds is None:
            raise InputError("The environment states no bounds. Give reward_range=(low, high).")
        if np.shape(bounds) != (2,) or not -math.inf < bounds[0] <= bounds[1] < math.inf:
            raise InputError(f"reward_range must be finite (low, high), not {bounds}.")
        self.low, self.high = float(bounds[0]), float(bounds[1])
        self.codes: dict[tuple[float, bool], int] = {}
        self.counts, self.sums = [0] * REWARD_CODES, [0.0] * REWARD_CODES
        self.endings = [False] * REWARD_CODES

    @property
    def alphabets(self) -> list[int]:
        """The number of values of each symbol of a percept."""
        return [REWARD_CODES, *(size for _, size in reversed(self.parts) if size > 1)]

    def observation(self, observation: Any) -> list[int]:
        """The first part comes last, where it is the nearest context of the next cycle."""
        values, symbols = values_of(observation), []
        if len(values) != len(self.parts):
            raise self._outside(observation)
        for value, (first, size) in zip(values, self.parts, strict=True):
            if not first <= value < first + size:
                raise self._outside(observation)
            if size > 1:
                symbols.append(int(value - first))
        return symbols[::-1]

    def _outside(self, observation: Any) -> InputError:
        return InputError(f"{shortened(str(observation))} is not in the observation space.")

    def reward(self, reward: float, ended: bool) -> int:
        """Return the code of a reward, and count it."""
        code = self.codes.get((reward, ended))
        if code is None:
            span = self.high - self.low or 1.0
            if not self.low - 1e-6 * span <= reward <= self.high + 1e-6 * span:
                raise InputError(
                    f"The reward {number(reward)} is outside {number(self.low)} to "
                    f"{number(self.high)}. Give a reward_range that holds every reward."
                )
            if len(self.codes) < _EXACT:
                code = self.codes[reward, ended] = len(self.codes)
            else:
                level = min(int(_BINS * (reward - self.low) / span), _BINS - 1)
                code = _EXACT + _BINS * ended + level
            self.endings[code] = ended
        self.counts[code] += 1
        self.sums[code] += reward
        return code

    @property
    def unit(self) -> float:
        """The size of the largest reward, which searches count as 1."""
        return max(abs(self.low), abs(self.high)) or 1.0

    def payoffs(self, episodic: bool) -> np.ndarray:
        """Return two rows: each code's reward in units, NaN if unseen, and whether play goes on."""
        pairs = zip(self.sums, self.counts, strict=True)
        rewards = [total / count / self.unit if count else math.nan for total, count in pairs]
        return np.array([rewards, [not (episodic and ended) for ended in self.endings]])
