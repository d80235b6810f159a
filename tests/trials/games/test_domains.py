from collections import Counter
from functools import cache

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from typica.base.errors import InputError
from typica.trials.games import DOMAINS, ProgramGame, make_game, sample_programs
from typica.trials.games.catalogue import task_named
from typica.trials.games.programs import is_degenerate
from typica.trials.games.runs import random_match


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", DOMAINS)
def test_passes_the_checker_and_stays_in_bounds(name):
    game = gymnasium.make(f"typica/{DOMAINS[name].__name__}-v0", render_mode="ansi").unwrapped
    check_env(game)
    game.reset(seed=0)
    for action in np.random.default_rng(0).integers(game.action_space.n, size=1000):
        observation, reward, *_ = game.step(action)
        assert observation in game.observation_space and game.render()
        assert game.reward_range[0] <= reward <= game.reward_range[1]


@pytest.mark.parametrize("name", DOMAINS)
def test_random_play_earns_the_stated_chance(name):
    assert np.mean(random_match(task_named(name)).rewards) == pytest.approx(DOMAINS[name].chance)


def cycling(*moves):
    def policy(memory, observation, reward):
        memory["at"] = 0 if reward else memory["at"] + 1
        return moves[memory["at"] % len(moves)]

    return policy


def two_ahead(memory, observation, reward):
    memory["lead"] = memory["lead"] + 3 - 2 * observation if observation else 0
    return {2: 2, -2: 1}.get(memory["lead"], 0)


def two_ahead_standing(memory, observation, reward):
    if door := memory.pop("door", 0):
        return door
    memory["door"] = two_ahead(memory, observation, reward)
    return 3 * bool(memory["door"])


@cache
def best_square(board):
    """Return the move and its worth, with each move charged the claimed optimum."""
    lines = [range(i, i + 3) for i in (0, 3, 6)] + [range(i, 9, 3) for i in range(3)]

    def put(board, square, mark):
        board = (*board[:square], mark, *board[square + 1 :])
        rows = [*lines, (0, 4, 8), (2, 4, 6)]
        return board, any(all(board[i] == mark for i in row) for row in rows)

    def worth(square):
        mine, won = put(board, square, 1)
        replies = [put(mine, i, 2) for i in range(9) if not mine[i]]
        if won or not replies:
            return 2 if won else 1
        return np.mean([-2 if lost else best_square(after)[0] for after, lost in replies])

    return max((worth(i) - DOMAINS["tic-tac-toe"].optimum, i) for i in range(9) if not board[i])


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        ("maze", cycling(1, 1, 0)),
        ("grid", cycling(1, 2)),
        ("tiger", two_ahead),
        ("extended-tiger", two_ahead_standing),
        ("rock-paper-scissors", lambda _, seen, reward: 1 if (seen, reward) == (0, -1) else 2),
        ("kuhn-poker", lambda _, seen, reward: seen >= 4),
        ("tic-tac-toe", lambda _, seen, reward: best_square(tuple(seen.tolist()))[1]),
    ],
)
def test_the_known_best_policy_earns_the_optimum(name, policy):
    game, memory, reward, rewards = make_game(name), Counter(at=-1), 0, []
    observation, _ = game.reset(seed=1)
    for _ in range(60_000):
        observation, reward, *_ = game.step(policy(memory, observation, reward))
        rewards.append(reward)
    blocks = np.reshape(rewards, (100, -1)).mean(axis=1)
    assert blocks.mean() == pytest.approx(game.optimum, abs=4 * blocks.std() / 10)


def test_no_tic_tac_toe_policy_beats_the_optimum():
    assert best_square((0,) * 9)[0] == pytest.approx(0, abs=0.003)


def test_programs_do_what_they_say():
    def rewards(program, moves, sign=1):
        game = ProgramGame(program, sign)
        game.reset(seed=0)
        return [game.step(move)[:2] for move in moves]

    assert rewards(",.", [0, 4, 3]) == [(2, -1), (2, 1), (2, 0.5)]
    assert rewards(",.", [0, 4], sign=-1) == [(2, 1), (2, -1)]
    assert rewards(",,.+.", [4, 0, 1]) == [(3, 0), (0, 1), (1, -1)]
    assert rewards(",[->+<]>.<", [4, 1]) == [(2, 1), (2, 0.5)]
    check_env(ProgramGame("%>,.<."), skip_render_check=True)
    with pytest.raises(InputError, match="paired brackets"):
        ProgramGame(",[.")


@pytest.mark.parametrize("program", ["", ".", ",", ",>.<", ",%.", ",.[]", "].,[", ",[%]%."])
def test_degenerate_programs(program):
    assert is_degenerate(program)


def test_sampling_is_seeded_and_halves_with_each_bit():
    programs = sample_programs(500, seed=3)
    assert programs[:20] == sample_programs(20, seed=3) != sample_programs(20, seed=4)
    threes = [a + b + c for a in "><+-,.[]%" for b in "><+-,.[]%" for c in "><+-,.[]%"]
    lengths = Counter(map(len, programs))
    shortest = sum(not is_degenerate(program) for program in (",.", ".,"))
    expected = sum(not is_degenerate(program) for program in threes) / 10 / shortest
    assert lengths[3] / lengths[2] == pytest.approx(expected, rel=0.6)
