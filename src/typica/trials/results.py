"""What a trial with judges shows: its page and its export."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from typica.base.files import PathLike
from typica.base.wording import counted, shortened
from typica.report.blocks import Block, Listing, Page, Passage, Picture, Section, Text, Verdict
from typica.report.shown import Shown
from typica.storage.records import Records, stored_records
from typica.trials.export import write_json_lines
from typica.trials.plans import growth_remarks, stored_plan
from typica.trials.scores import Outcome, Score, score
from typica.trials.statistics import Interval

Cell = str | tuple[str, float]

MOST_LISTED = 1000
_TURINGS_MARK = 0.3


class Results(Shown):
    """Read the file of records at `path`, also while its trial runs."""

    purpose: str
    title: str
    noun: str
    planned: int

    def __init__(self, path: PathLike) -> None:
        with stored_records(path, self.purpose) as records:
            self.path, self.inputs, self.plan = records.path, [path], stored_plan(records)
            self.margin, self._growth = self.plan["margin"], growth_remarks(records)
            self._read(records)
            self._rows = list(self._described())
            self.scores = score(self.outcomes(), self.margin)
            """Each machine's score, by name."""

    @abstractmethod
    def _read(self, records: Records) -> None: ...

    @abstractmethod
    def _described(self) -> Iterator[dict[str, Any]]: ...

    @abstractmethod
    def outcomes(self) -> list[Outcome]: ...

    @abstractmethod
    def _sections(self, pictures: bool) -> list[Section]: ...

    @abstractmethod
    def _remarks(self) -> list[str]: ...

    def rows(self) -> list[dict[str, Any]]:
        """Return what `export` writes."""
        return self._rows

    def export(self, path: PathLike) -> None:
        """Write the records as JSON Lines, without the links."""
        write_json_lines(self._rows, path, self.inputs)

    def page(self, pictures: bool = True) -> Page:
        outcomes, scores = self.outcomes(), self.scores
        judges = counted(len({outcome.judge for outcome in outcomes}), "judge")
        subtitle = f"{counted(len(outcomes), self.noun)} by {judges}, from {self.path.name}."
        remarks = [*self._growth, *self._remarks()]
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
        if pictures:
            rates.insert(0, _chart(scores, self.margin))
        sections = [Section("", verdicts), Section("Win rates", rates), *self._sections(pictures)]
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


def first_listed(listing: Listing, count: int) -> list[Block]:
    more = Text(f"These are the first {MOST_LISTED:,}; the export has all.", quiet=True)
    return [listing, more] if count > MOST_LISTED else [listing]


def p_cell(p_value: float) -> tuple[str, float]:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}", p_value


def conversation_blocks(conversations: Mapping[str, Sequence[Sequence[str]]]) -> list[Block]:
    """Return each list of questions and answers under its heading."""
    blocks: list[Block] = []
    for heading, exchanges in conversations.items():
        blocks.append(Passage([(heading, False, "")], heading=True))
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
    rows: list[list[Cell]] = [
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
