"""The share of right answers, overall and by kind of question."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from typica.base.wording import counted, percent
from typica.report.blocks import Listing, Page, Section, Text, Verdict
from typica.report.shown import Shown
from typica.trials.statistics import effective_count, exact_interval
from typica.trials.visual.questions import KINDS


@dataclass(repr=False)
class Scores(Shown):
    rows: list[dict[str, Any]]
    """For each question: image, kind, question, chance, truth, and answers by system."""

    def accuracy(self, system: str, kind: str | None = None) -> tuple[float, float, float]:
        """Return the share right, with a 95% interval from resampling whole images."""
        rows = [row for row in self.rows if kind in (None, row["kind"])]
        right = [row["answers"][system] == row["truth"] for row in rows]
        low, high = exact_interval(*effective_count(right, [row["image"] for row in rows]))
        return float(np.mean(right)), low, high

    def page(self, pictures: bool = True) -> Page:
        if not self.rows:
            return Page("Visual Turing test", [Section("", [Verdict("No question was answered.")])])
        systems, images = list(self.rows[0]["answers"]), {row["image"] for row in self.rows}

        def cell(system: str, kind: str | None) -> tuple[str, float]:
            share, low, high = self.accuracy(system, kind)
            return f"{share:.0%} ({low:.0%} to {high:.0%})", share

        kinds = [row["kind"] for row in self.rows]
        counts = {None: len(kinds)} | {kind: kinds.count(kind) for kind in KINDS if kind in kinds}
        table: Any = [
            [kind or "all", (f"{n:,}", n), *(cell(s, kind) for s in systems)]
            for kind, n in counts.items()
        ]
        named = sum(row["truth"] for row in self.rows if row["kind"] == "uniqueness")
        chance, truth = (np.mean([row[key] for row in self.rows]) for key in ("chance", "truth"))
        verdict = Verdict(
            f"{systems[0]}: {cell(systems[0], None)[0]} right on {counted(len(kinds), 'question')} "
            f"about {counted(len(images), 'image')}.",
            remarks=[
                f"For each image, {len(kinds) / len(images):.1f} questions and "
                f"{named / len(images):.1f} named objects on average. The engine expected "
                f"{percent(chance)} yes, and the truth was {percent(truth)}."
            ],
        )
        note = Text(
            "In brackets, 95% intervals. Only beating the blind guesser shows seeing.", quiet=True
        )
        sections = [
            Section("", [verdict]),
            Section("Right answers", [Listing(["kind", "questions", *systems], table), note]),
        ]
        if pictures:
            words = {True: "yes", False: "no", None: "no answer"}
            turns = [
                [row["image"], row["question"], words[row["truth"]]]
                + [words[answer] for answer in row["answers"].values()]
                for row in self.rows[:500]
            ]
            listing = Listing(["image", "question", "truth", *systems], turns)
            sections.append(Section("The first questions", [listing]))
        return Page("Visual Turing test", sections)
