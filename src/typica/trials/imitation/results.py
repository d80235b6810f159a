"""The results of an imitation game, read from its records."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from statistics import median
from typing import Any

from typica.base.wording import counted
from typica.report.blocks import Block, Listing, Section, Text
from typica.storage.records import Records
from typica.trials.imitation.game import MACHINE, PERSON, PURPOSE, Game, replay
from typica.trials.results import MOST_LISTED, Cell, Results, conversation_blocks, first_listed
from typica.trials.scores import Outcome

_CONFIDENCES = ((0, 33), (34, 66), (67, 100))


class ImitationResults(Results):
    purpose, noun = PURPOSE, "game"

    def _read(self, records: Records) -> None:
        self.games = list(replay(records.read()).values())
        self.judged = [game for game in self.games if game.verdict]
        self.planned = self.plan["judges"] * self.plan["games"]
        self.title = f"{'Three' if self.plan['parties'] == 3 else 'Two'}-party Turing test"

    def outcomes(self) -> list[Outcome]:
        return [Outcome(game.machine, game.judge, game.fooled) for game in self.judged]

    def _described(self) -> Iterator[dict[str, Any]]:
        for game in self.games:
            verdict, shown = game.verdict, len(game.released(game.ends))
            yield {
                "game": int(game.name),
                "started": datetime.fromtimestamp(game.started, UTC).isoformat(timespec="seconds"),
                "status": "judged" if verdict else "void" if game.void else "unfinished",
                "judge": game.judge,
                "person": game.person or None,
                "machine": game.machine,
                "settings": self.plan["machines"][game.machine],
                "sides": game.sides,
                **{name: verdict.get(name) for name in ("choice", "confidence", "reason")},
                "fooled": game.fooled if verdict else None,
                "void": game.void or None,
                "messages": [
                    {
                        "turn": turn,
                        "side": side,
                        "question": exchange.questions[side],
                        "answer": exchange.answers.get(side),
                        "seconds_taken": exchange.waits.get(side),
                        "shown": turn < shown,
                    }
                    for turn, exchange in enumerate(game.exchanges)
                    for side in game.sides
                ],
            }

    def _remarks(self) -> list[str]:
        causes = Counter(game.void for game in self.games if game.void)
        return [
            f"{counted(n, 'game')} did not count: {cause}." for cause, n in causes.most_common(5)
        ]

    def _sections(self, pictures: bool) -> list[Section]:
        if self.plan["parties"] == 2:
            sections, sides = [Section("Witnesses", self._witnesses())], []
        else:
            left = sum(game.verdict["choice"] == "A" for game in self.judged)
            picked = f"Side A was picked in {left:,} of {len(self.judged):,} games."
            sections, sides = [], [Text(picked, quiet=True)]
        sections.append(Section("Judges' confidence", [self._confidence(), *sides]))
        return [*sections, Section("Games", self._listing())] if pictures else sections

    def _confidence(self) -> Listing:
        rows: list[list[Cell]] = []
        for low, high in _CONFIDENCES:
            games = [g for g in self.judged if low <= g.verdict["confidence"] <= high]
            if games:
                right = sum(not game.fooled for game in games) / len(games)
                rows.append(
                    [f"{low}–{high}", (f"{len(games):,}", len(games)), (f"{right:.0%}", right)]
                )
        return Listing(["confidence", "games", "right"], rows)

    def _witnesses(self) -> list[Block]:
        groups: dict[str, list[Game]] = {}
        for game in self.judged:
            groups.setdefault("(people)" if game.person else game.machine, []).append(game)
        rows: list[list[Cell]] = []
        for name, games in sorted(groups.items()):
            taken = sum(game.fooled == (game.sides["A"] == MACHINE) for game in games) / len(games)
            shown = [exchange for game in games for exchange in game.released(game.ends)]
            wait = median((exchange.release or 0) - exchange.asked for exchange in shown)
            count = f"{len(games):,}", len(games)
            rows.append([name, count, (f"{taken:.0%}", taken), (f"{wait:.0f} s", wait)])
        remark = (
            "A machine's win rate counts the wrong verdicts in all games drawn for it, those in "
            "which the coin gave the judge a person included. Unlike waits would give it away."
        )
        columns = ["witness", "games", "taken for a person", "median wait"]
        return [Listing(columns, rows), Text(remark, quiet=True)]

    def _listing(self) -> list[Block]:
        rows: list[list[Cell]] = []
        details = []
        for game in self.judged[:MOST_LISTED]:
            verdict = game.verdict
            names = {PERSON: game.person, MACHINE: game.machine}
            rows.append(
                [
                    (game.name, int(game.name)),
                    game.judge,
                    " and ".join(names[kind] for kind in game.sides.values()),
                    "fooled" if game.fooled else "right",
                    (str(verdict["confidence"]), verdict["confidence"]),
                    verdict["reason"],
                ]
            )
            talks = {
                f"{side}: {names[kind]}": game.conversation(side)
                for side, kind in game.sides.items()
            }
            details.append(conversation_blocks(talks))
        columns = ["game", "judge", "witnesses", "verdict", "confidence", "reason"]
        return first_listed(Listing(columns, rows, details), len(self.judged))
