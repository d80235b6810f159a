import math
from collections import defaultdict

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from typica.agents import AIXI
from typica.agents.aixi import model as model_module
from typica.agents.aixi.model import Model
from typica.agents.aixi.states import spell, state_after, states_of
from typica.base.errors import InputError
from typica.trials.games import make_game


class Corridor(gymnasium.Env):
    """A cue is shown once; three steps later, naming it pays 1. Numbering starts off zero."""

    action_space = spaces.Discrete(2, start=5)
    observation_space = spaces.Dict(cue=spaces.Discrete(3, start=-1), place=spaces.Discrete(4))
    reward_range = (0, 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.place = int(self.np_random.integers(2)), 0
        return {"place": 0, "cue": self.cue}, {}

    def step(self, action):
        self.place += 1
        ended = self.place == 4
        seen = {"cue": -1, "place": self.place % 4}
        return seen, float(ended and action - 5 == self.cue), ended, False, {}


class Patience(gymnasium.Env):
    """Action 0 pays 1 and goes home. Action 1 pays nothing, but 5 the second time in a row."""

    action_space = observation_space = spaces.Discrete(2)
    reward_range = (0, 5)

    def reset(self, *, seed=None, options=None):
        self.state = 0
        return 0, {}

    def step(self, action):
        reward = 5 * self.state if action else 1
        self.state = action * (1 - self.state)
        return self.state, reward, False, False, {}


def expectimax(state, left, discount):
    def best(state):
        return max(expectimax(state, left - 1, discount)) if left > 1 else 0

    return [1 + discount * best(0), 5 * state + discount * best(1 - state)]


def naive_bits(cycles, depth):
    """A factored mixture over binary percepts, by the recursion on block probabilities."""
    history, total = [0] * depth, 0.0
    counts, own = defaultdict(lambda: [0, 0]), defaultdict(lambda: 1.0)
    for action, *percept in cycles:
        history.append(action)
        for field, bit in enumerate(percept):
            base = 0.5
            for length in range(depth + field + 1):
                key = field, tuple(history[::-1][:length])
                lent = 2.0 if all(counts[key]) else 1.0
                one = (counts[key][1] + lent * base) / (sum(counts[key]) + lent)
                own[key] *= one if bit else 1 - one
                counts[key][bit] += 1
                base = 0.5 * 0.0001 + 0.9999 * one
            history.append(bit)

    def weighted(field, context):
        if (field, context) not in own:
            return 1.0
        if len(context) == depth + field:
            return own[field, context]
        below = weighted(field, (*context, 0)) * weighted(field, (*context, 1))
        return own[field, context] / 4 + 3 * below / 4

    for field in range(len(cycles[0]) - 1):
        total -= math.log2(weighted(field, ()))
    return total


def test_model_matches_naive_factored_mixture():
    rng = np.random.default_rng(0)
    actions = rng.integers(2, size=120)
    cycles = np.stack([actions, actions ^ (rng.random(120) < 0.1), rng.integers(2, size=120)], 1)
    model = Model([2, 2], model_module.GROWTH - 1, memory_mb=1)  # Too shallow to grow by stages.
    model.history += cycles.ravel().tolist()
    model.catch_up()
    assert model.bits == pytest.approx(naive_bits(cycles.tolist(), model.depth), rel=1e-6)


def test_a_state_and_a_cycle_determine_the_next_state():
    agent = AIXI(make_game("cheese")).learn(3000)
    agent._model.catch_up()
    states = states_of(agent._model.trees)
    for _ in range(200):
        observation = agent._observation
        before = agent._model.recent()
        agent._live(1.0)
        after = agent._model.recent()
        spelled = np.zeros(40, np.int32)
        length = spell(states, state_after(states, before, 32), spelled)
        spelled[length : length + 3] = after[-3:]
        assert before[-1] == observation
        assert state_after(states, spelled, length + 3) == state_after(states, after, 32)
    assert len(states.parents) > 20


@pytest.mark.parametrize(
    ("search", "simulations", "error"), [("fast", 50, 0.05), ("exact", 4000, 0.3)]
)
def test_values_match_expectimax(search, simulations, error):
    agent = AIXI(Patience(), horizon=3, discount=0.9, exploration=1, depth=6)
    agent.learn(3000)
    agent.search, agent.simulations = search, simulations
    agent.optimism = 2 if search == "fast" else 0.2  # Sample means need greedy simulations.
    for _ in range(4):
        values, true = agent.action_values(), expectimax(agent.env.state, 3, 0.9)
        assert values.max() == pytest.approx(max(true), abs=error)
        if search == "fast":
            np.testing.assert_allclose(values, true, atol=error)
        agent.learn(1)


def test_exact_search_leaves_the_model_as_it_was():
    agent = AIXI(make_game("tiger"), search="exact", horizon=4, exploration=1).learn(500)
    agent._model.catch_up()
    before = {k: np.copy(v) for k, v in agent._model.__getstate__().items()}
    agent.action_values()
    np.testing.assert_equal(agent._model.__getstate__(), before)


def test_exact_search_learns_the_maze():
    agent = AIXI(make_game("maze"), search="exact", horizon=4, depth=10, exploration=1)
    assert agent.learn(2000).evaluate(400) > 0.42


@pytest.mark.parametrize(("name", "cycles"), [("maze", 2000), ("cheese", 8000), ("grid", 10_000)])
def test_reaches_nine_tenths_of_the_optimum(name, cycles):
    game = make_game(name)
    assert AIXI(game).learn(cycles).evaluate(4000) > 0.9 * game.optimum


def test_remembers_a_cue_across_steps_and_episodes():
    assert AIXI(Corridor()).learn(4000).evaluate(400) == pytest.approx(0.25, abs=0.01)


def test_episodic_agent_leaves_a_game_in_which_every_step_costs():
    class Exit(Patience):
        reward_range = (-1, 0)

        def step(self, action):
            return 0, -1, action == 1, False, {}

    agent = AIXI(Exit(), episodic=True).learn(300)
    assert agent.action_values()[1] == pytest.approx(-1)
    assert agent.action_values()[0] == pytest.approx(-1.95, abs=0.05)


def test_continuous_rewards_and_a_stock_game():
    class Noisy(Patience):
        reward_range = (0, 2)

        def step(self, action):
            return 0, 0.5 * action + self.np_random.random(), False, False, {}

    noisy = Noisy()
    noisy.np_random = np.random.default_rng(0)
    assert AIXI(noisy).learn(1000).evaluate(500) > 0.93
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    assert AIXI(lake).learn(10_000).evaluate(600) == pytest.approx(1 / 6, abs=0.01)


def test_saved_agent_resumes(tmp_path):
    path = tmp_path / "agent.typica"
    agent = AIXI(make_game("cheese")).learn(8000, checkpoint=path)
    one, other = (AIXI.load(path, make_game("cheese")) for _ in range(2))
    np.testing.assert_array_equal(one.rewards, agent.rewards)
    assert one.evaluate(2000) == other.evaluate(2000) > 1.3
    with pytest.raises(InputError, match="other actions or observations"):
        AIXI.load(path, make_game("tiger"))
    with pytest.raises(InputError, match="no environment"):
        AIXI.load(path).learn(1)


def test_memory_and_time_are_bounded():
    agent = AIXI(make_game("pacman"), memory_mb=1).learn(10**9, max_seconds=0.5)
    agent.evaluate(20)
    assert sum(array.nbytes for array in agent._model.trees.tables) < 1.1 * 2**20


def test_progress_and_curve(capsys):
    agent = AIXI(make_game("maze")).learn(1000, progress=True)
    assert "Learning: 100%, 1,000 cycles" in capsys.readouterr().err
    ages, means = agent.learning_curve(4)
    assert ages.tolist() == [250, 500, 750, 1000]
    np.testing.assert_allclose(means, agent.rewards.reshape(4, -1).mean(axis=1))
    assert len(agent.plot().axes[0].lines) == 2


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: AIXI("tiger"), "Gymnasium environment"),
        (lambda: AIXI(gymnasium.make("CartPole-v1")), "must be discrete"),
        (lambda: AIXI(gymnasium.make("Pendulum-v1")), "one Discrete space"),
        (lambda: AIXI(gymnasium.make("Blackjack-v1")), "reward_range"),
        (lambda: AIXI(Patience(), reward_range=(0, math.inf)), "finite"),
        (lambda: AIXI(Patience(), reward_range=(0, 1)).learn(99), "reward 5 is outside"),
        (lambda: AIXI(Patience(), horizon=0), "horizon"),
        (lambda: AIXI(Patience(), search="best"), "'fast' or 'exact'"),
        (lambda: AIXI(Patience()).evaluate(0), "at least 1"),
        (lambda: AIXI(Patience()).act(7), "not in the observation space"),
        (lambda: AIXI(Patience()).observe(0, 1), "act before"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(InputError, match=words):
        call()
