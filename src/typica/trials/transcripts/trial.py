"""Which judge reads which pairs of transcripts, and in what form."""

import hashlib
import json
import random
import re
import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

from typica.base.errors import InputError
from typica.base.files import PathLike, check_outputs
from typica.base.wording import quoted
from typica.storage.records import VERDICT, Records
from typica.trials.plans import check_count, seats, settle_plan
from typica.trials.statistics import check_margin
from typica.trials.transcripts.reading import PEOPLE, from_games, gather, tidied
from typica.trials.transcripts.results import (
    PAIRS,
    PURPOSE,
    RATINGS,
    SIDES,
    TEXTS,
    TranscriptResults,
    rating_name,
    shown_pair,
    stored_pairs,
)

QUALITIES = ("paranoia", "coherence")

_USUAL_PAIRS = 10


class TranscriptTest:
    """Judges read a person's and a program's transcript, rate both, and pick the program.

    Use it in a `with` block. The same arguments take up a stopped trial where it was.

    Parameters
    ----------
    people
        Text files, folders or globs, or lists of (question, answer).
    programs
        A dict from each program's name to the same; or paths, named after their folders or files.
    records : path
        The SQLite file.
    games : path, optional
        The records of an `ImitationGame`, whose conversations are added.
    judges : int
        The seats.
    pairs : int, optional
        For each judge, who never sees a transcript twice; by default as many as that allows, to 10.
    qualities : sequence of str
        What is rated, from 0 to 9.
    tidy : bool
        Even out letter case and punctuation.
    margin : float
        A program passes if its win rate is shown to be this close to one half.
    """

    def __init__(
        self,
        people: Any = (),
        programs: Any = (),
        records: PathLike = "transcripts.trial",
        *,
        games: PathLike | None = None,
        judges: int = 1,
        pairs: int | None = None,
        qualities: Sequence[str] = QUALITIES,
        tidy: bool = True,
        margin: float = 0.1,
    ) -> None:
        self.transcripts, self.files = gather(people, programs)
        if games is not None:
            self.transcripts += from_games(games)
            self.files.append(str(games))
        check_outputs([records], self.files)
        self.judges = seats("judge", check_count("judges", judges))
        self.qualities = list(
            dict.fromkeys([qualities] if isinstance(qualities, str) else qualities)
        )
        self.pairs, self.notes = self._pairs_each(pairs), list(self._giveaways())
        if tidy:
            self.transcripts = [
                own._replace(exchanges=[(tidied(q), tidied(a)) for q, a in own.exchanges])
                for own in self.transcripts
            ]
        digest = hashlib.sha256(json.dumps(self.transcripts).encode()).hexdigest()
        design = {"transcripts": digest, "pairs": self.pairs, "qualities": self.qualities}
        design["margin"] = check_margin(margin)
        self.finished = threading.Event()
        """Set by `check_finished`, once every judge has given every verdict."""
        self.records = Records(records, PURPOSE)
        with self.records.opening():
            settle_plan(self.records, design, {"judges": len(self.judges)})
            self._dealt = self._deal()
            self.check_finished()

    def check_finished(self) -> None:
        if self.records.count(VERDICT) >= self.pairs * len(self.judges):
            self.finished.set()

    def _pairs_each(self, pairs: int | None) -> int:
        persons = sum(own.source == PEOPLE for own in self.transcripts)
        if not (most := min(persons, len(self.transcripts) - persons)):
            raise InputError("Give transcripts of people, and transcripts of at least one program.")
        if pairs is not None and not 1 <= pairs <= most:
            raise InputError(
                f"No judge may see a transcript twice, so these allow 1 to {most:,} pairs each, "
                f"not {pairs}. Add transcripts, or more judges."
            )
        return pairs or min(most, _USUAL_PAIRS)

    def _giveaways(self) -> list[str]:
        return [
            f"{own.name} has the word {quoted(own.source)} in its speech, which judges will see."
            for own in self.transcripts
            if own.source.lower() in ("parry", "eliza")
            and re.search(rf"\b{own.source}\b", str(own.exchanges), re.IGNORECASE)
        ]

    def _deal(self) -> dict[str, list[dict[str, int]]]:
        """Deal pairs to the judges who have none, so that sources and transcripts are read evenly."""
        if not self.records.read(TEXTS):
            self.records.add(
                TEXTS, "", {"transcripts": [own._asdict() for own in self.transcripts]}
            )
        dealt = stored_pairs(self.records)
        chance, everyone = random.SystemRandom(), range(len(self.transcripts))
        sources = [own.source for own in self.transcripts]
        reads = Counter(pair[side] for own in dealt.values() for pair in own for side in SIDES)
        entries = Counter(sources[number] for number in reads.elements())
        fresh: dict[str, list[dict[str, int]]] = {}
        for judge in (judge for judge in self.judges if judge not in dealt):
            left: dict[str, list[int]] = {}
            for number in sorted(everyone, key=lambda n: (-reads[n], chance.random())):
                left.setdefault(sources[number], []).append(number)
            fresh[judge] = []
            for _ in range(self.pairs):
                programs = [source for source in left if left[source] and source != PEOPLE]
                program = min(programs, key=lambda source: (entries[source], chance.random()))
                numbers = chance.sample([left[PEOPLE].pop(), left[program].pop()], 2)
                reads.update(numbers)
                entries[program] += 1
                fresh[judge].append(dict(zip(SIDES, numbers, strict=True)))
            chance.shuffle(fresh[judge])
        if fresh:
            self.records.add(PAIRS, "", fresh)
        return dealt | fresh

    def pair(self, judge: str, number: int) -> dict[str, list[tuple[str, str]]]:
        """Return the exchanges on sides A and B of a judge's pair, counted from 1.

        Both are cut to the shorter one's length, which would otherwise be a clue.
        """
        if judge not in self._dealt or not 1 <= number <= self.pairs:
            raise InputError(f"There is no pair {number} for {quoted(judge)}.")
        pair = shown_pair(self.transcripts, self._dealt[judge][number - 1])
        return {side: own.exchanges for side, own in pair.items()}

    def decide(
        self,
        judge: str,
        number: int,
        choice: str,
        ratings: dict[str, tuple[int, int]],
        reason: str = "",
    ) -> None:
        """Record which side is the program, and for each quality the ratings of A and B."""
        self.pair(judge, number)
        scale = range(RATINGS[0], RATINGS[1] + 1)
        given = [ratings.get(quality, ()) for quality in self.qualities]
        if choice not in SIDES or any(len(two) != 2 or set(two) - set(scale) for two in given):
            raise InputError("Choose A or B, and rate both from 0 to 9 on every quality.")
        if self.records.read(VERDICT, item=str(number), who=judge):
            raise InputError(f"{judge} has judged pair {number} already.")
        rated = {
            rating_name(place, side): rating
            for place, two in enumerate(given)
            for side, rating in zip(SIDES, two, strict=True)
        }
        self.records.add(VERDICT, str(number), {**rated, "reason": reason, "choice": choice}, judge)

    def results(self) -> TranscriptResults:
        return TranscriptResults(self.records.path)

    def close(self) -> None:
        self.records.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
