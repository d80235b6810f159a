"""Games that nobody designed: random programs for a small tape machine.

This is the sampling of Legg and Veness's algorithmic intelligence quotient (2011). Each instruction
and the end mark are equally likely, so a program of b bits is drawn with the chance 2^-b.
"""

import random
from collections import deque

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.trials.games.game import Game

INSTRUCTIONS = "><+-,.[]%"
_SYMBOLS, _MIDDLE = 5, 2
_TAPE, _REMEMBERED, _MOST_STEPS = 64, 24, 500
_PROBE_CYCLES = 200


class ProgramGame(Game):
    """Run `program` once for each move, on a tape that lasts. `sign=-1` negates the rewards."""

    title, reward_range = "Unknown game", (-1, 1)
    rules = "Nobody knows the rules. Find out what pays."
    moves = tuple("ABCDE")
    sights = tuple(f"You see {symbol + 1}." for symbol in range(_SYMBOLS))

    def __init__(self, program: str, sign: int = 1, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        partners = _partners(program)
        if partners is None or set(program) - set(INSTRUCTIONS) or sign not in (1, -1):
            raise InputError(
                f"{quoted(program)} with the sign {sign} is no game. Use the instructions "
                f"{INSTRUCTIONS} with paired brackets, and the sign 1 or -1."
            )
        self.program, self.sign, self._partners = program, sign, partners

    def begin(self) -> int:
        self.tape, self.head, self.overran = [_MIDDLE] * _TAPE, 0, False
        self.actions = deque([_MIDDLE] * _REMEMBERED, _REMEMBERED)
        return _MIDDLE

    def play(self, action: int) -> tuple[int, float]:
        self.actions.appendleft(action)
        program, tape, head = self.program, self.tape, self.head
        written: list[int] = []
        place = reads = 0
        for _ in range(_MOST_STEPS):
            if place == len(program):
                break
            match program[place]:
                case ">":
                    head = (head + 1) % _TAPE
                case "<":
                    head = (head - 1) % _TAPE
                case "+":
                    tape[head] = (tape[head] + 1) % _SYMBOLS
                case "-":
                    tape[head] = (tape[head] - 1) % _SYMBOLS
                case ",":
                    tape[head], reads = self.actions[reads % _REMEMBERED], reads + 1
                case "%":
                    tape[head] = self.pick(_SYMBOLS)
                case ".":
                    if len(written) == 2:
                        break
                    written.append(tape[head])
                case bracket if (tape[head] == _MIDDLE) == (bracket == "["):
                    place = self._partners[place]
            place += 1
        else:
            self.overran = True
        self.head = head
        reward, observation, *_ = *written, _MIDDLE, _MIDDLE
        return observation, self.sign * (reward - _MIDDLE) / _MIDDLE


def _partners(program: str) -> dict[int, int] | None:
    partners, opened = {}, []
    for place, instruction in enumerate(program):
        if instruction == "[":
            opened.append(place)
        elif instruction == "]":
            if not opened:
                return None
            partners[place] = opened.pop()
            partners[partners[place]] = place
    return None if opened else partners


def is_degenerate(program: str) -> bool:
    """Say whether a program is malformed, runs too long, or pays the same whatever is played."""
    if "," not in program or "." not in program or _partners(program) is None:
        return True
    totals = []
    for seed in range(2):
        game, moves = ProgramGame(program), random.Random(seed)
        game.reset(seed=0)
        rewards = []
        for _ in range(_PROBE_CYCLES):
            rewards.append(game.play(moves.randrange(_SYMBOLS))[1])
            if game.overran:
                return True
        totals.append(rewards[_PROBE_CYCLES // 2 :])
    # Moves can shift the random numbers that a program draws, which is no influence.
    return totals[0] == totals[1] or ("%" in program and _is_noise(program))


def _is_noise(program: str) -> bool:
    """Say whether moves make no difference once every random symbol is the same."""
    for symbol in range(_SYMBOLS):
        runs, overran = [], False
        for seed in range(2):
            game, moves = _Loaded(program), random.Random(seed)
            game.symbol = symbol
            game.reset(seed=0)
            runs.append([game.play(moves.randrange(_SYMBOLS))[1] for _ in range(40)])
            overran |= game.overran
        if runs[0] != runs[1] and not overran:
            return False
    return True


class _Loaded(ProgramGame):
    symbol = 0

    def pick(self, count: int) -> int:
        return self.symbol


def sample_programs(count: int, seed: int = 0) -> list[str]:
    """Draw `count` programs that are not degenerate. Short ones may come more than once."""
    draws, programs = random.Random(seed), list[str]()
    while len(programs) < count:
        program = ""
        while (pick := int(draws.random() * (len(INSTRUCTIONS) + 1))) < len(INSTRUCTIONS):
            program += INSTRUCTIONS[pick]
        if not is_degenerate(program):
            programs.append(program)
    return programs
