"""Fear, anger, mistrust and shame, each from 0 to 20, and how they rise and fall."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

TOP = 20.0
JUMPS = ("shame", "fear", "anger")
"""The affects that an input can raise, in the order in which they rise."""

Subject = Literal["delusion", "flare", "other"]

_WEAKENED = {"shame": 0.5, "fear": 0.3, "anger": 0.7}
_FEAR_FALLS = {"delusion": (0.1, 5.0), "flare": (0.2, 3.0), "other": (0.3, 0.0)}


@dataclass
class Feeling:
    level: float
    floor: float

    def rise(self, jump: float) -> None:
        self.level += jump * (TOP - self.level)

    def fall(self, step: float, above_floor: float = 0.0) -> None:
        self.level = max(self.level - step, self.floor + above_floor)


class Affect:
    def __init__(self, start: float = 0.0, weak: bool = False) -> None:
        self.fear, self.anger, self.mistrust, self.shame = (Feeling(start, start) for _ in range(4))
        self.weak = weak

    def levels(self) -> dict[str, float]:
        names = "fear", "anger", "mistrust", "shame"
        return {name: getattr(self, name).level for name in names}

    def provoke(self, jumps: Mapping[str, float]) -> dict[str, float]:
        """Apply an input's jumps, and return them as they took effect."""
        applied = {}
        for name in (name for name in JUMPS if jumps.get(name)):
            jump = jumps[name] + (self.shame.level / 50 if name != "shame" else 0.0)
            applied[name] = jump = min(jump * (_WEAKENED[name] if self.weak else 1.0), 1.0)
            getattr(self, name).rise(jump)
            if name == "shame":
                self._humble()
            self.mistrust.rise(0.5 * jump)
            self.mistrust.floor += 0.1 * jump * (TOP - self.mistrust.floor)
        return applied

    def _humble(self) -> None:
        self.shame.floor = max(self.shame.floor, self.shame.level / 2)
        for feeling in self.fear, self.anger:
            feeling.floor = max(feeling.floor, self.shame.floor / 2)
            feeling.fall(0.0)

    def project(self) -> None:
        """Blaming the interviewer takes some of the shame away."""
        self.shame.level = min(self.shame.level, 10 + 0.6 * (self.shame.level - 10))

    def settle(self, subject: Subject) -> None:
        """Let the feelings fall, as they do after every reply."""
        self.anger.fall(1.0)
        self.shame.fall(0.5)
        self.mistrust.fall(0.05)
        self.fear.fall(*_FEAR_FALLS[subject])
