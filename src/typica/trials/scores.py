"""How often each machine was taken for the person, and what may be concluded from that."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from typica.base.files import PathLike
from typica.base.wording import counted, shortened
from typica.report.blocks import Block, Listing, Page, Passage, Picture, Section, Text, Verdict
from typica.trials import statistics
from typica.trials.export import write_json_lines
from typica.trials.statistics import ALPHA, Interval

Finding = Literal["passes", "told apart", "preferred", "undecided"]

_TURINGS_MARK = 0.3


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


class Results(ABC):
    """What a trial's file of records shows."""

    title: str
    noun: str
    path: Path
    margin: float
    planned: int

    @abstractmethod
    def outcomes(self) -> list[Outcome]: ...

    @abstractmethod
    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield what `export` writes."""

    @abstractmethod
    def _sections(self, in_full: bool) -> list[Section]: ...

    @abstractmethod
    def _remarks(self) -> list[str]: ...

    @cached_property
    def scores(self) -> dict[str, Score]:
        """Each machine's score, by name."""
        return score(self.outcomes(), self.margin)

    def export(self, path: PathLike) -> None:
        """Write the records as JSON Lines, without the links."""
        write_json_lines(self.rows(), path, [self.path])

    def report(self, path: PathLike) -> None:
        """Write one self-contained HTML page."""
        from typica.report import write_page

        write_page(self.page(), path, [self.path])

    def __str__(self) -> str:
        from typica.report import page_text

        return page_text(self.page(in_full=False))

    def _repr_html_(self) -> str:
        from typica.report import notebook_html

        return notebook_html(self.page())

    def page(self, in_full: bool = True) -> Page:
        outcomes, scores = self.outcomes(), self.scores
        judges = counted(len({outcome.judge for outcome in outcomes}), "judge")
        subtitle = f"{counted(len(outcomes), self.noun)} by {judges}, from {self.path.name}."
        remarks = self._remarks()
        if len(outcomes) < self.planned:
            remarks.append(
                f"{len(outcomes):,} of the {self.planned:,} planned verdicts are in. The error "
                "rates hold for a trial that runs to its planned size, whatever it shows on the way."
            )
        if not scores:
            return Page(self.title, [Section("", [Verdict("No verdicts yet.", remarks=remarks)])])
        verdicts = [self._verdict(name, own) for name, own in scores.items()]
        notes = [Text(remark, quiet=True) for remark in [*_checks(scores), *remarks]]
        rates: list[Block] = [_listing(scores, self.noun), *notes]
        if in_full:
            rates.insert(0, _chart(scores, self.margin))
        sections = [Section("", verdicts), Section("Win rates", rates), *self._sections(in_full)]
        return Page(self.title, sections, subtitle)

    def _verdict(self, name: str, own: Score) -> Verdict:
        band = _span(Interval(0.5 - self.margin, 0.5 + self.margin))
        headlines = {
            "passes": f"{name} passes: its win rate is shown to lie within {band}.",
            "told apart": f"Judges tell {name} from people.",
            "preferred": f"{name} is taken for a person more often than people are.",
            "undecided": f"{name}: undecided, which is no pass.",
        }
        remarks = [
            f"It fooled the judge in {own.wins:,} of {counted(own.games, self.noun)} "
            f"({own.rate:.0%}); guessing would give 50%."
        ]
        if own.finding == "undecided":
            remarks.append(
                f"Showing a rate within {band} takes about {own.games_needed:,} {self.noun}s, "
                "and more where judges give several verdicts each."
            )
        if own.finding != "passes" and own.by_judge.low > _TURINGS_MARK:
            remarks.append("It clears Turing's own mark: judges are right under 70% of the time.")
        figures = [
            (f"{own.rate:.0%}", "win rate"),
            (_span(own.interval), "exact 95% interval"),
            (_span(own.by_judge), f"resampled over {counted(own.judges, 'judge')}"),
        ]
        level: Any = {"passes": "calm", "told apart": "alarm"}.get(own.finding, "neutral")
        return Verdict(headlines[own.finding], level, figures, remarks)


def p_cell(p_value: float) -> tuple[str, float]:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}", p_value


def conversation_blocks(heading: str, exchanges: Sequence[Sequence[str]]) -> list[Block]:
    blocks: list[Block] = [Passage([(heading, False, "")], heading=True)]
    for question, answer in exchanges:
        blocks += [Text(f"Interviewer: {question}", quiet=True), Text(answer)]
    return blocks


def _span(interval: Interval) -> str:
    return f"{100 * interval.low:.0f}–{interval.high:.0%}"


def _checks(scores: Mapping[str, Score]) -> Iterator[str]:
    if any(own.judges == 1 and own.games > 1 for own in scores.values()):
        yield "One judge says little about judges in general; the exact interval is about that one."
    if len(scores) > 1:
        yield "The p-values and findings are corrected for the number of machines; intervals are not."
    controls = [name for name in scores if name.lower() == "eliza" or "random" in name.lower()]
    for name in controls:
        if scores[name].finding != "told apart":
            yield f"The control {name} was not told apart, so the judges may be guessing."
    if not controls:
        yield "No control (eliza or parry-random) took part to show that the judges are attentive."


def _listing(scores: Mapping[str, Score], noun: str) -> Listing:
    columns = ["machine", f"{noun}s", "win rate", "exact 95%", "by judge", "p: not 50%"]
    rows: list[list[str | tuple[str, float]]] = [
        [
            name,
            (f"{own.games:,}", own.games),
            (f"{own.rate:.0%}", own.rate),
            _span(own.interval),
            _span(own.by_judge),
            p_cell(own.difference_p),
            p_cell(own.equivalence_p),
            (f"{own.games_needed:,}", own.games_needed),
            own.finding,
        ]
        for name, own in scores.items()
    ]
    return Listing([*columns, "p: equivalent", "needed", "finding"], rows)


def _chart(scores: Mapping[str, Score], margin: float) -> Picture:
    from typica.report.charts import MUTED, USUAL, chart, picture

    with chart(8, 0.9 + 0.4 * len(scores)) as figure:
        axes = figure.subplots()
        axes.axvspan(50 - 100 * margin, 50 + 100 * margin, color=MUTED, alpha=0.18, linewidth=0)
        axes.axvline(50, color=MUTED, linewidth=1)
        for row, own in enumerate(scores.values()):
            for interval, width in (own.by_judge, 1.2), (own.interval, 4):
                axes.hlines(row, 100 * interval.low, 100 * interval.high, USUAL, linewidth=width)
            axes.plot(100 * own.rate, row, "o", color=USUAL, markersize=9, clip_on=False)
        axes.set_yticks(range(len(scores)), [shortened(name, 30) for name in scores])
        axes.set(xlim=(0, 100), ylim=(len(scores) - 0.5, -0.5), xlabel="judges fooled (%)")
        return picture(
            figure, "95% intervals: exact (thick) and by judge (thin). The band is the margin."
        )
