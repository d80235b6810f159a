"""Pacman, who senses only what is near or in his line of sight."""

from functools import cache
from typing import Any

import numpy as np

from typica.base.wording import listed
from typica.trials.games.domains import DIRECTIONS, STEPS
from typica.trials.games.game import Game, gymnasium

Cell = tuple[int, int]

_MAZE = """\
o.......#.......o
.##.###.#.###.##.
.................
.##.#.#####.#.##.
....#...#...#....
###.###.#.###.###
###.#.......#.###
###.#.##G##.#.###
......#GGG#......
###.#.#####.#.###
###.#.......#.###
###.#.#####.#.###
........#........
.##.###.P.###.##.
..#...........#..
#.#.#.#####.#.#.#
o...#.......#...o"""
_MARKS = {
    (row, column): mark
    for row, line in enumerate(_MAZE.splitlines())
    for column, mark in enumerate(line)
    if mark != "#"
}
_PILL_STEPS, _CHASE_DISTANCE, _CHASE_CHANCE = 15, 5, 0.75


def _marked(mark: str) -> list[Cell]:
    return [cell for cell, found in _MARKS.items() if found == mark]


def _distance(one: Cell, other: Cell) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


@cache
def _sight_lines(cell: Cell) -> list[list[Cell]]:
    lines: list[list[Cell]] = []
    for down, across in STEPS:
        lines.append([])
        far = cell
        while (far := (far[0] + down, far[1] + across)) in _MARKS:
            lines[-1].append(far)
    return lines


@cache
def _within(cell: Cell, reach: int) -> list[Cell]:
    return [other for other in _MARKS if _distance(cell, other) <= reach]


class Pacman(Game):
    title, moves, reward_range = "Pacman", DIRECTIONS, (-61, 229)
    chance = -5.0155
    rules = (
        "You are in a maze with food and four ghosts, and sense only part of it. A move costs 1, "
        "and a wall 10 more. Food pays 10, and the last of it 100 more. Being caught costs 50 and "
        "starts a new round. After a pill from a corner, catching a ghost pays 30 for a while."
    )

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self.observation_space = gymnasium.spaces.MultiBinary(16)

    def begin(self) -> Any:
        self.cell, self.homes, self.power = _marked("P")[0], _marked("G"), 0
        self.ghosts, self.came_from = list(self.homes), list(self.homes)
        self.pills = set(_marked("o"))
        self.food = {cell for cell in _marked(".") if self.happens(0.5)} | self.pills
        return self._senses()

    def _senses(self) -> Any:
        lines, ghosts = _sight_lines(self.cell), set(self.ghosts)
        bits = [not line for line in lines] + [not ghosts.isdisjoint(line) for line in lines]
        bits += [not self.food.isdisjoint(line) for line in lines]
        bits += [not self.food.isdisjoint(_within(self.cell, reach)) for reach in (2, 3, 4)]
        return np.array([*bits, self.power > 0], np.int8)

    def _move_ghost(self, ghost: int) -> None:
        cell = self.ghosts[ghost]
        ways = [line[0] for line in _sight_lines(cell) if line]
        if _distance(cell, self.cell) <= _CHASE_DISTANCE and self.happens(_CHASE_CHANCE):
            ways = [(max if self.power else min)(ways, key=lambda way: _distance(way, self.cell))]
        elif len(ways) > 1:
            ways = [way for way in ways if way != self.came_from[ghost]]
        self.came_from[ghost], self.ghosts[ghost] = cell, ways[self.pick(len(ways))]

    def play(self, action: int) -> tuple[Any, float]:
        line = _sight_lines(self.cell)[action]
        self.cell, reward = (line[0], -1) if line else (self.cell, -11)
        self.power = max(self.power - 1, 0)
        for ghost in range(len(self.ghosts)):
            if self.ghosts[ghost] != self.cell:
                self._move_ghost(ghost)
            if self.ghosts[ghost] == self.cell:
                if not self.power:
                    return self.begin(), reward - 50
                self.ghosts[ghost], reward = self.homes[ghost], reward + 30
        if self.cell in self.food:
            self.food.remove(self.cell)
            reward += 10
            if self.cell in self.pills:
                self.power = _PILL_STEPS
            if not self.food:
                return self.begin(), reward + 100
        return self._senses(), reward

    def describe(self, observation: Any) -> str:
        lines = []
        for name, start in ("Walls", 0), ("Ghosts in sight", 4), ("Food in sight", 8):
            ways = [way for place, way in enumerate(DIRECTIONS) if observation[start + place]]
            lines.append(f"{name}: {listed(ways) or 'none'}.")
        if any(observation[12:15]):
            lines.append(f"You smell food within {5 - sum(observation[12:15])} steps.")
        return "\n".join(lines + ["The pill works."] * int(observation[15]))
