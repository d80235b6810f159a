"""How often each machine was taken for the person, and what may be concluded from that."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from typica.trials import statistics
from typica.trials.statistics import ALPHA, Interval

Finding = Literal["passes", "told apart", "preferred", "undecided"]


class Outcome(NamedTuple):
    machine: str
    judge: str
    fooled: bool


@dataclass(frozen=True)
class Score:
    """One machine's result. A win is a wrong verdict, so guessing judges give a rate of one half."""

    games: int
    wins: int
    judges: int
    interval: Interval
    """Exact, at 95%, taking the games as independent."""
    by_judge: Interval
    """At 95%, with whole judges resampled. The p-values and the finding rest on this."""
    difference_p: float
    equivalence_p: float
    """Both p-values carry Holm's correction for the number of machines."""
    games_needed: int
    """For 80% power to pass, if the true rate is one half and each game has its own judge."""

    @property
    def rate(self) -> float:
        return self.wins / self.games

    @property
    def finding(self) -> Finding:
        if self.equivalence_p <= ALPHA:
            return "passes"
        if self.difference_p <= ALPHA:
            return "told apart" if self.rate < 0.5 else "preferred"
        return "undecided"


def score(outcomes: Iterable[Outcome], margin: float = 0.1) -> dict[str, Score]:
    """Return each machine's score. It passes if its rate is shown to be within `margin` of 50%."""
    played: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        played.setdefault(outcome.machine, []).append(outcome)
    counts = [
        statistics.effective_count([game.fooled for game in own], [game.judge for game in own])
        for own in played.values()
    ]
    differences = statistics.holm([statistics.difference_p(*count) for count in counts])
    equivalences = statistics.holm([statistics.equivalence_p(*count, margin) for count in counts])
    needed, scores = statistics.trials_needed(margin), {}
    for place, (machine, own) in enumerate(played.items()):
        wins = sum(game.fooled for game in own)
        scores[machine] = Score(
            len(own),
            wins,
            len({game.judge for game in own}),
            statistics.exact_interval(wins, len(own)),
            statistics.exact_interval(*counts[place]),
            differences[place],
            equivalences[place],
            needed,
        )
    return dict(sorted(scores.items()))
