"""The agent: it acts, observes, learns and is saved."""

import math
import time
from array import array
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from typica import storage
from typica.agents.aixi.coding import Coding
from typica.agents.aixi.exact import Search, exact_values
from typica.agents.aixi.frozen import FrozenModel
from typica.agents.aixi.model import Model
from typica.base.errors import InputError
from typica.base.files import PathLike, check_outputs
from typica.base.progress import listening, report_progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STALE = 1 / 32
"""The model is frozen anew once this share of the experience is not in it."""
_CHECKPOINT_SECONDS = 60


class AIXI:
    """Learn an unknown environment with a context tree, and plan in it with rho-UCT [1]_.

    Parameters
    ----------
    env : gymnasium.Env
        With `Discrete` actions and discrete observations. When an episode ends, the next begins.
    reward_range : (float, float), optional
        The lowest and highest reward; by default the environment's.
    depth : int, default=32
        The longest context, in symbols. A cycle has one for the action, one for the reward and
        one for each part of the observation.
    horizon : int, default=16
        How many cycles a search looks ahead.
    simulations : int, default=50
        Simulations for each action taken.
    search : {"fast", "exact"}, default="fast"
        "exact" is the paper's search, in which imagined percepts update the model. "fast"
        freezes the model, and shares its work between simulations and between cycles.
    discount : float, default=0.95
        The weight of each further cycle in a search. The paper has 1.
    optimism : float, default=0.5
        The exploration constant of the search's upper bounds.
    exploration, exploration_decay : float, optional
        While learning, act at random with the chance `exploration * exploration_decay ** age`.
        By default the chance falls to 0 by the end of each call of `learn`.
    episodic : bool, default=False
        Seek the most reward in each episode, not in each cycle.
    memory_mb : float, default=512
        When the model has reached this size it adds no contexts.
    seed : int, default=0
        Seeds the agent, and the environment's first reset.

    References
    ----------
    .. [1] Veness, Ng, Hutter, Uther and Silver, JAIR 40, 2011.
    """

    def __init__(
        self,
        env: Any,
        *,
        reward_range: tuple[float, float] | None = None,
        depth: int = 32,
        horizon: int = 16,
        simulations: int = 50,
        search: Literal["fast", "exact"] = "fast",
        discount: float = 0.95,
        optimism: float = 0.5,
        exploration: float | None = None,
        exploration_decay: float = 1.0,
        episodic: bool = False,
        memory_mb: float = 512,
        seed: int | None = 0,
    ) -> None:
        for name, value, fine, wanted in [
            ("depth", depth, _whole(depth, 1, 1024), "a whole number from 1 to 1024"),
            ("horizon", horizon, _whole(horizon, 1, 1024), "a whole number from 1 to 1024"),
            ("simulations", simulations, _whole(simulations, 1, 10**6), "from 1 to 1,000,000"),
            ("search", repr(search), search in ("fast", "exact"), "'fast' or 'exact'"),
            ("discount", discount, 0 < discount <= 1, "above 0 and at most 1"),
            ("optimism", optimism, 0 <= optimism < math.inf, "0 or more"),
            ("exploration", exploration, 0 <= (exploration or 0) <= 1, "0 to 1"),
            ("exploration_decay", exploration_decay, 0 < exploration_decay <= 1, "in (0, 1]"),
            ("memory_mb", memory_mb, 0.01 <= memory_mb <= 50_000, "0.01 to 50,000"),
        ]:
            if not fine:
                raise InputError(f"{name} must be {wanted}, not {value}.")
        self.horizon, self.simulations, self.search = horizon, simulations, search
        self.discount, self.optimism, self.episodic = discount, optimism, episodic
        self.exploration, self.exploration_decay = exploration, exploration_decay
        self._coding = Coding(env, reward_range)
        self._model = Model(self._coding.alphabets, int(depth), memory_mb)
        self._rng = np.random.default_rng(seed)
        self._seed = self._rng.integers(2**63, size=1, dtype=np.uint64)
        self._rewards = array("d")
        self._enter(env)

    def _enter(self, env: Any) -> None:
        self.env, self._started = env, False
        self._observation: Any = None
        self._action: int | None = None
        self._frozen: FrozenModel | None = None

    @property
    def age(self) -> int:
        """The number of cycles lived."""
        return len(self._rewards)

    @property
    def rewards(self) -> NDArray[np.float64]:
        """The reward of every cycle lived."""
        return np.array(self._rewards)

    def learn(
        self,
        cycles: int,
        *,
        max_seconds: float | None = None,
        checkpoint: PathLike | None = None,
        progress: bool = False,
    ) -> Self:
        """Play and explore for `cycles`, or for `max_seconds` if those end first.

        The agent is saved to `checkpoint` every minute, at the end and on Ctrl-C. With
        `progress`, a line on standard error shows the recent mean reward.
        """
        from typica.agents.aixi.display import printed

        check_outputs([checkpoint])
        if max_seconds is not None and not max_seconds > 0:
            raise InputError(f"max_seconds must be above 0, not {max_seconds}.")
        if progress:
            with printed(self._rewards) as listener, listening(listener):
                return self.learn(cycles, max_seconds=max_seconds, checkpoint=checkpoint)
        cycles, born = _count(cycles, 0), self.age
        start = saved = time.monotonic()
        try:
            for cycle in range(cycles):
                now = time.monotonic()
                done = max(cycle / cycles, (now - start) / (max_seconds or math.inf))
                if done >= 1:
                    break
                if cycle % 64 == 0:
                    report_progress("Learning", done, 1)
                if checkpoint is not None and now - saved > _CHECKPOINT_SECONDS:
                    self.save(checkpoint)
                    saved = time.monotonic()
                if self.exploration is None:
                    self._live(((1 - done) * cycles / (born + cycles)) ** 2)
                else:
                    self._live(self.exploration * self.exploration_decay**self.age)
        finally:
            if checkpoint is not None:
                self.save(checkpoint)
        report_progress("Learning", 1, 1)
        return self

    def evaluate(self, cycles: int) -> float:
        """Play `cycles` without exploring, and return the mean reward. The model goes on learning."""
        cycles = _count(cycles, 1)
        for cycle in range(cycles):
            if cycle % 64 == 0:
                report_progress("Evaluating", cycle, cycles)
            self._live(0.0)
        report_progress("Evaluating", cycles, cycles)
        return math.fsum(self._rewards[-cycles:]) / cycles

    def _live(self, exploration: float) -> None:
        if self._observation is None:
            if self.env is None:
                raise InputError("This agent has no environment. Use AIXI.load(path, env).")
            self._observation, _ = self.env.reset(seed=int(self._rng.integers(2**31)))
        action = self.act(self._observation, exploration)
        self._observation, reward, terminated, truncated, _ = self.env.step(action)
        if terminated or truncated:
            self._observation, _ = self.env.reset()
        self.observe(self._observation, reward, terminated or truncated)

    def act(self, observation: Any, exploration: float = 0.0) -> int:
        """Return the best action, or with the chance `exploration` a random one."""
        if not self._started:
            self._model.begin(self._coding.observation(observation))
            self._started = True
        if not self._rewards or (exploration and self._rng.random() < exploration):
            best: Any = range(self._coding.actions)
        else:
            values = self._values().tolist()
            highest = max(values)
            best = [action for action, value in enumerate(values) if value >= highest - 1e-12]
        self._action = best[int(self._rng.random() * len(best))]
        return self._action + self._coding.first_action

    def observe(self, observation: Any, reward: float, ended: bool = False) -> None:
        """Take what followed the last action. After an end, give the next episode's observation."""
        if self._action is None:
            raise InputError("Call act before each observe.")
        seen = self._coding.observation(observation)
        code = self._coding.reward(float(reward), bool(ended))
        self._model.history += [self._action, code, *seen]
        self._rewards.append(reward)
        self._action = None

    def action_values(self) -> NDArray[np.float64]:
        """Search from the present history, and return the expected return of each action."""
        if not self._rewards:
            raise InputError("The agent has seen nothing yet. Call learn first.")
        return self._values() * self._coding.unit

    def _values(self) -> NDArray[np.float64]:
        model, coding, frozen = self._model, self._coding, self._frozen
        search = Search(
            coding.actions, int(self.horizon), int(self.simulations),
            float(self.discount), float(self.optimism),
        )  # fmt: skip
        if self.search == "exact":
            self._frozen = None
            model.catch_up()
            trees, payoffs = model.undoable(search.horizon), coding.payoffs(self.episodic)
            span = (coding.high - coding.low) / coding.unit or 1.0
            return exact_values(trees, search, model.recent(), payoffs, span, self._seed)
        if frozen is not None and frozen.search != search:
            frozen = None
        if frozen is None or model.waiting > _STALE * self.age or frozen.full:
            model.catch_up()
            frozen = FrozenModel(model.trees, search, coding.payoffs(self.episodic), frozen)
            self._frozen = frozen
        return frozen.values(model.recent(), self._seed)

    def learning_curve(self, points: int = 50) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """Return the age at the end of each of `points` equal stretches, and its mean reward."""
        ends = np.unique(np.linspace(0, self.age, _count(points, 1) + 1).round().astype(int))
        totals = np.concatenate([[0], np.cumsum(self._rewards)])
        return ends[1:], np.diff(totals[ends]) / np.diff(ends)

    def plot(self, points: int = 50) -> "Figure":
        """Draw the learning curve."""
        from typica.agents.aixi.display import curve_figure

        optimum = getattr(getattr(self.env, "unwrapped", None), "optimum", None)
        return curve_figure(*self.learning_curve(points), optimum)

    def save(self, path: PathLike) -> None:
        """Write a model file with all that was learned. The environment is not in it."""
        storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike, env: Any = None) -> Self:
        """Resume in `env`, which is reset. Without one, the agent can still `act` and `observe`."""
        agent = storage.load(path, cls)
        if env is not None:
            old, new = agent._coding, Coding(env, (0, 1))
            if (new.parts, new.actions, new.first_action) != (
                (old.parts, old.actions, old.first_action)
            ):
                raise InputError(
                    f"{path}: this agent learned with other actions or observations. "
                    "Give the environment that it learned in."
                )
        agent.env = env
        return agent

    def __getstate__(self) -> dict[str, Any]:
        passing = ("env", "_started", "_observation", "_action", "_frozen")
        state = {name: value for name, value in vars(self).items() if name not in passing}
        return state | {"_rng": self._rng.bit_generator.state, "_rewards": self.rewards}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._rng, self._rewards = np.random.default_rng(), array("d", state["_rewards"].tobytes())
        self._rng.bit_generator.state = state["_rng"]
        self._enter(None)


def _whole(value: Any, least: int, most: float) -> bool:
    return isinstance(value, Integral | float) and value % 1 == 0 and least <= float(value) <= most


def _count(value: Any, least: int) -> int:
    if not _whole(value, least, math.inf):
        raise InputError(f"Give a whole number of at least {least}, not {value!r}.")
    return int(value)
