"""What PARRY holds true of himself, the interviewer and the interview, and what he intends."""

from collections.abc import Mapping
from dataclasses import dataclass, field

CERTAIN = 10.0
INTENTIONS = ("games", "facts", "mob_ties", "help", "story", "agreement", "encounter", "stop")
"""In rising order, between plain interaction below and venting, paranoia and leaving above."""

_ACTIVE, _STRONGEST = 5.0, 9.0


@dataclass(frozen=True)
class Belief:
    start: float
    parent: str
    opposite: str
    blame: str
    """What the interviewer is taken for when this is touched in the paranoid mode."""
    jumps: Mapping[str, float]


@dataclass(frozen=True)
class Rule:
    """Fires once, when all the beliefs in `when` are accepted."""

    when: tuple[str, ...]
    evidence: Mapping[str, float]
    intend: Mapping[str, float]


@dataclass
class Stirring:
    """What one input did."""

    jumps: dict[str, float] = field(default_factory=dict)
    touched: list[str] = field(default_factory=list)

    def jump(self, jumps: Mapping[str, float], share: float = 1.0) -> None:
        for name, jump in jumps.items():
            self.jumps[name] = max(self.jumps.get(name, 0.0), share * jump)


class Mind:
    def __init__(self, beliefs: Mapping[str, Belief], rules: tuple[Rule, ...]) -> None:
        self.beliefs, self._waiting = beliefs, list(rules)
        self.strengths = {name: belief.start for name, belief in beliefs.items()}
        self.intentions = dict.fromkeys(INTENTIONS, 0.0)

    def accepts(self, name: str) -> bool:
        return self.strengths.get(name, 0.0) >= CERTAIN

    def status(self, name: str) -> str:
        if self.accepts(name):
            return "accepted"
        return "rejected" if self.accepts(self.beliefs[name].opposite) else "neutral"

    def weigh(self, evidence: Mapping[str, float], stirring: Stirring) -> None:
        """Add evidence to beliefs (10 asserts one outright), and draw what follows."""
        self._add(evidence, stirring)
        while rule := next((r for r in self._waiting if all(map(self.accepts, r.when))), None):
            self._waiting.remove(rule)
            self.intend(rule.intend)
            self._add(rule.evidence, stirring)

    def _add(self, evidence: Mapping[str, float], stirring: Stirring) -> None:
        for name, amount in evidence.items():
            # A script's parents form no circle, so this ends.
            while name and self.status(name) != "rejected":
                held = self.accepts(name)
                self.strengths[name] = min(self.strengths[name] + amount, CERTAIN)
                asserted = amount >= CERTAIN or (self.accepts(name) and not held)
                stirring.jump(self.beliefs[name].jumps, 1.0 if asserted else 0.5)
                stirring.touched.append(name)
                name, amount = self.beliefs[name].parent, amount / 2

    def blame(self, stirring: Stirring) -> None:
        """Turn the shameful beliefs that were touched against the interviewer."""
        blamed = ["untrustworthy", *(self.beliefs[name].blame for name in stirring.touched)]
        self.weigh({name: CERTAIN for name in blamed if name in self.beliefs}, Stirring())

    def intend(self, amounts: Mapping[str, float]) -> None:
        for name, amount in amounts.items():
            self.intentions[name] = min(self.intentions[name] + amount, _STRONGEST)

    def act(self) -> str | None:
        """Return the highest active intention, which is then spent."""
        name = next((n for n in reversed(INTENTIONS) if self.intentions[n] >= _ACTIVE), None)
        if name:
            self.intentions[name] = 0.0
        return name
