"""Results of tasks that were scored away from the computer, read from a table."""

import math
import unicodedata
from typing import Any, NamedTuple

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.trials.games.runs import AGENT, PERSON

_KINDS = {"person": PERSON, "human": PERSON, "agent": AGENT, "machine": AGENT}
_DIRECTIONS = {"higher": 1, "lower": -1}


class Outcome(NamedTuple):
    task: str
    player: str
    kind: str
    score: float
    direction: int
    """1 where a higher score is better, and -1 where a lower one is."""


def name_key(name: str) -> str:
    """Return what the spellings of one task or player have in common."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def read_outside(source: Any, **reading: Any) -> list[Outcome]:
    """Read the columns task, player, kind and score, and optionally better."""
    from typica.io.chunk import ReadOptions, match_names
    from typica.io.table import read_table

    # Whole, since a lost row could be the one person who did better.
    table = read_table(source, ReadOptions(**reading), whole=True)
    task, player, kind, score = (
        table.find(name, "outside results") for name in ("task", "player", "kind", "score")
    )
    better = match_names(["better"], table.names).get("better")

    def cells(column: str) -> list[str]:
        return [" ".join((cell or "").replace("\0", "").split()) for cell in table.text(column)]

    def refuse(row: int, column: str, wanted: str) -> InputError:
        found = quoted(cells(column)[row])
        return InputError(f"{table.place(row)}: {quoted(column)} holds {found}. Write {wanted}.")

    scores = table.numbers(score).values.tolist()
    ways = cells(better) if better else [""] * len(table)
    spelled: dict[tuple[str, str], str] = {}
    directions: dict[str, int] = {}
    rows = []
    for row, (what, who, sort, way) in enumerate(
        zip(cells(task), cells(player), cells(kind), ways, strict=True)
    ):
        if not what or not who:
            raise refuse(row, player if what else task, "a name")
        if sort.lower() not in _KINDS:
            raise refuse(row, kind, "person or agent")
        if not math.isfinite(scores[row]):
            raise refuse(row, score, "a number")
        what = spelled.setdefault((task, name_key(what)), what)
        who = spelled.setdefault((player, name_key(who)), who)
        if better and way:
            direction = _DIRECTIONS.get(way.lower(), 0)
            if not direction or directions.setdefault(what, direction) != direction:
                raise refuse(row, better, "higher or lower, the same in all rows of a task")
        rows.append((what, who, _KINDS[sort.lower()], scores[row]))
    return [Outcome(*row, directions.get(row[0], 1)) for row in rows]
