"""The test domains of Veness, Ng, Hutter, Uther and Silver (JAIR 40, 2011), but for Pacman."""

from typing import Any

import numpy as np

from typica.base.wording import listed
from typica.trials.games.game import Game, gymnasium

DIRECTIONS = ("up", "right", "down", "left")
STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))


class Maze(Game):
    title, moves, reward_range, optimum = "1-d maze", ("left", "right"), (0, 1), 0.5
    chance = 0.252125
    rules = (
        "You are somewhere in a row of four cells, blind. Entering the third pays 1 and puts you "
        "in one of the others. The ends block."
    )

    def begin(self) -> int:
        self.cell = (0, 1, 3)[self.pick(3)]
        return 0

    def play(self, action: int) -> tuple[int, float]:
        self.cell = min(max(self.cell + 2 * action - 1, 0), 3)
        return (self.begin(), 1) if self.cell == 2 else (0, 0)


class Cheese(Game):
    title, moves, reward_range, optimum = "Cheese maze", DIRECTIONS, (-10, 10), 1.558
    chance = -5.827075
    rules = (
        "A corridor of five cells has shafts, two deep, below its ends and its middle. The cheese "
        "at the foot of the middle shaft pays 10 and puts you somewhere else. A step costs 1, and "
        "walking into a wall 10. You see only the walls around you."
    )
    sights = tuple(
        f"Walls: {listed([way for bit, way in enumerate(DIRECTIONS) if walls >> bit & 1])}."
        for walls in range(16)
    )
    _CHEESE = (2, 2)
    _STARTS = (*((0, column) for column in range(5)), (1, 0), (1, 2), (1, 4), (2, 0), (2, 4))
    _OPEN = frozenset([*_STARTS, _CHEESE])

    def _beside(self, way: int) -> tuple[int, int]:
        return self.cell[0] + STEPS[way][0], self.cell[1] + STEPS[way][1]

    def _walls(self) -> int:
        return sum((self._beside(way) not in self._OPEN) << way for way in range(4))

    def begin(self) -> int:
        self.cell: tuple[int, int] = self._STARTS[self.pick(10)]
        return self._walls()

    def play(self, action: int) -> tuple[int, float]:
        cell = self._beside(action)
        if cell == self._CHEESE:
            return self.begin(), 10
        if cell not in self._OPEN:
            return self.seen, -10
        self.cell = cell
        return self._walls(), -1


class Tiger(Game):
    title, reward_range, optimum = "Tiger", (-100, 10), 1.084
    chance = -30.16485
    moves: tuple[str, ...] = ("listen", "open left", "open right")
    sights = ("You hear nothing.", "You hear the tiger on the left.", "You hear it on the right.")
    rules = (
        "One door hides gold, worth 10, and the other a tiger, which costs 100. Listening costs 1 "
        "and is right 85 times in 100. After a door is opened, both are drawn anew."
    )

    def begin(self) -> int:
        self.tiger = 1 + self.pick(2)
        return 0

    def play(self, action: int) -> tuple[int, float]:
        if action == 0:
            return self.tiger if self.happens(0.85) else 3 - self.tiger, -1
        reward = self.reward_range[action != self.tiger]
        return self.begin(), reward


class ExtendedTiger(Tiger):
    title, reward_range, optimum = "Extended tiger", (-100, 30), 4.779
    chance = -11.060225
    moves = (*Tiger.moves, "stand up")
    rules = (
        "One door hides gold, worth 30, and the other a tiger, which costs 100. You start seated. "
        "Listening works only when seated and is right 85 times in 100; opening works only when "
        "standing. Listening and standing up cost 1, and anything impossible 10. After a door is "
        "opened you sit again, and both are drawn anew."
    )

    def begin(self) -> int:
        self.standing = False
        return super().begin()

    def play(self, action: int) -> tuple[int, float]:
        if self.standing != (action in (1, 2)):
            return 0, -10
        if action == 3:
            self.standing = True
            return 0, -1
        return super().play(action)


class Grid(Game):
    title, moves, reward_range, optimum = "4x4 grid", DIRECTIONS, (0, 1), 15 / 62
    chance = 0.0204
    rules = (
        "You are somewhere on a grid of four by four, blind. The bottom right cell pays 1 and "
        "puts you in one of the others. The edges block."
    )

    def begin(self) -> int:
        self.row, self.column = divmod(self.pick(15), 4)
        return 0

    def play(self, action: int) -> tuple[int, float]:
        self.row = min(max(self.row + STEPS[action][0], 0), 3)
        self.column = min(max(self.column + STEPS[action][1], 0), 3)
        return (self.begin(), 1) if self.row == self.column == 3 else (0, 0)


class TicTacToe(Game):
    title, reward_range, optimum = "Tic-tac-toe", (-3, 2), 0.629
    chance = -0.779425
    moves = tuple(f"square {number}" for number in range(1, 10))
    rules = (
        "You are X and start; O plays at random. A win pays 2 and a draw 1. A loss costs 2. "
        "A taken square costs 3 and ends the round."
    )
    _LINES = (
        (0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6),
    )  # fmt: skip

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self.observation_space = gymnasium.spaces.MultiDiscrete([3] * 9)

    def begin(self) -> Any:
        self.board = [0] * 9
        return np.array(self.board)

    def _wins(self, square: int, mark: int) -> bool:
        board = self.board
        board[square] = mark
        return any(board[a] == board[b] == board[c] == mark for a, b, c in self._LINES)

    def play(self, action: int) -> tuple[Any, float]:
        if self.board[action]:
            return self.begin(), -3
        if self._wins(action, 1):
            return self.begin(), 2
        free = [square for square, mark in enumerate(self.board) if not mark]
        if not free:
            return self.begin(), 1
        if self._wins(free[self.pick(len(free))], 2):
            return self.begin(), -2
        return np.array(self.board), 0

    def describe(self, observation: Any) -> str:
        marks = [(str(place + 1), "X", "O")[mark] for place, mark in enumerate(observation)]
        return "\n".join(" ".join(marks[row : row + 3]) for row in (0, 3, 6))


class RockPaperScissors(Game):
    title, reward_range, optimum = "Rock-paper-scissors", (-1, 1), 0.25
    chance = -0.004025
    moves = ("rock", "paper", "scissors")
    sights = tuple(f"The opponent last played {move}." for move in moves)
    rules = "A win pays 1 and a loss costs 1. The opponent has a habit."

    def begin(self) -> int:
        self.won_with_rock = False
        return 1

    def play(self, action: int) -> tuple[int, float]:
        other = 0 if self.won_with_rock else self.pick(3)
        reward = (0, 1, -1)[(action - other) % 3]
        self.won_with_rock = other == 0 and reward < 0
        return other, reward


class KuhnPoker(Game):
    title, reward_range, optimum = "Kuhn poker", (-2, 2), 1 / 18
    chance = -0.137525
    moves = ("pass", "bet")
    sights = tuple(
        f"You hold the {card}. The opponent {opening}."
        for card in ("jack", "queen", "king")
        for opening in ("passes", "bets")
    )
    rules = (
        "Each of you stakes 1 and gets one of three cards: jack, queen or king. A bet is 1 more. "
        "Whoever passes after a bet gives up; otherwise the higher card wins the stakes."
    )
    _OPENS, _CALLS = (0.7 / 3, 0, 0.7), (0, 1.7 / 3, 1)

    def begin(self) -> int:
        self.card = self.pick(3)
        self.other = (self.card + 1 + self.pick(2)) % 3
        self.opened = self.happens(self._OPENS[self.other])
        return 2 * self.card + self.opened

    def play(self, action: int) -> tuple[int, float]:
        showdown = 1 if self.card > self.other else -1
        if not action:
            reward = -1 if self.opened else showdown
        else:
            reward = 2 * showdown if self.opened or self.happens(self._CALLS[self.other]) else 1
        return self.begin(), reward
