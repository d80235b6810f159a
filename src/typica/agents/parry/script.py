"""Reading and checking a script. docs/agents.md describes the format."""

import itertools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from typica.agents.parry import matcher
from typica.agents.parry.affect import JUMPS
from typica.agents.parry.beliefs import CERTAIN, INTENTIONS, Belief, Rule
from typica.agents.parry.words import FILLER, Vocabulary
from typica.agents.scripts import Table, folded
from typica.base.files import PathLike
from typica.base.wording import quoted

DEFAULT_SCRIPT = Path(__file__).with_name("script.toml")
DELUSION = "delusion"
FOLLOW_UPS = ("why", "who", "where", "when", "how", "more")
PARANOID = {
    "insult": "rage",
    "mad": "avoid",
    "threat": "panic",
    "attack": "lie",
    "praise": "distance",
    "apology": "accuse",
}
"""For each kind of input, the stock of lines that answers it in the paranoid mode."""

_KINDS = (*PARANOID, "oath", "sensitive", "farewell", "lull", "minor", "vague")
_STOCKS = (
    *PARANOID.values(),
    *INTENTIONS,
    *FOLLOW_UPS,
    *("afraid", "withdrawn", "hostile", "abusive", "motive", "fright", "change_subject", "refuse"),
    *("question", "statement", "gibberish", "silence", "used_up", "leave", "gone"),
)
_CONCEPT_KEYS = ("hears", "says", "kind", "negated", "follows", "jumps", "evidence", "intend")
_LANGUAGE = ("vocabulary", "words", "contractions", "concepts")
_MOST_PHRASES = 2000


@dataclass(frozen=True)
class Line:
    text: str
    about: str = ""
    """The class of words for which "they" or "it" may stand in the next input."""
    follow_ups: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Concept:
    lines: tuple[Line, ...] = ()
    kind: str = ""
    follows: str = ""
    jumps: Mapping[str, float] = field(default_factory=dict)
    evidence: Mapping[str, float] = field(default_factory=dict)
    intend: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Flare:
    words: frozenset[str]
    weight: int
    next: str
    hint: Line
    """Leads to this topic from the one before."""
    lines: tuple[Line, ...]


class Script:
    def __init__(self, path: PathLike) -> None:
        top = Table.read(path).only((*_LANGUAGE, "beliefs", "rules", "flares", DELUSION, "stock"))
        self.beliefs = _beliefs(top.table("beliefs"))
        self.rules = tuple(self._rule(rule) for _, rule in top.table("rules").tables())
        concepts = dict(top.table("concepts").tables())
        if not concepts:
            raise top.error(
                "there are no [concepts]. Start from 'typica chat parry --show-script'."
            )
        phrases = [(name, phrase) for name in concepts for phrase in _phrases(concepts[name])]
        flares, delusion = dict(top.table("flares").tables()), top.table(DELUSION)
        delusion.only(("strong", "other", "when_wary", "says", "about", *FOLLOW_UPS))
        alarming = [word for flare in flares.values() for word in flare.phrases("words")]
        alarming += [w for key in ("strong", "other", "when_wary") for w in delusion.phrases(key)]
        self._vocabulary = _vocabulary(top, [*alarming, *(phrase for _, phrase in phrases)])
        self.concepts = {name: self._concept(table) for name, table in concepts.items()}
        self.flares = {name: self._flare(table, flares) for name, table in flares.items()}
        _refuse_circle(top.table("flares"), {name: f.next for name, f in self.flares.items()})
        self.story = self._lines(delusion)
        self.strong, self.other, self.when_wary = (
            self._classes(delusion.phrases(key)) for key in ("strong", "other", "when_wary")
        )
        stock = top.table("stock").only(_STOCKS)
        self.stock = {name: tuple(map(Line, stock.texts(name))) for name in _STOCKS}
        self.matcher = matcher.Matcher(
            self._vocabulary,
            self._classes(top.table("vocabulary").phrases("general")),
            phrases,
            {name: _rank(concept) for name, concept in self.concepts.items()},
            {
                name: other
                for name, table in concepts.items()
                if (other := table.name("negated", concepts, "concept"))
            },
        )
        for name, phrase in self.matcher.empty:
            raise concepts[name].error(f"{quoted(phrase)} is only fillers. Add a word to it.")

    def _classes(self, words: Collection[str]) -> frozenset[str]:
        return frozenset(self._vocabulary.classes.get(word, word) for word in words)

    def _rule(self, table: Table) -> Rule:
        table.only(("when", "evidence", "intend"))
        return Rule(
            tuple(table.check(name, self.beliefs, "belief") for name in table.texts("when")),
            table.amounts("evidence", self.beliefs, "belief", CERTAIN),
            table.amounts("intend", INTENTIONS, "intention", 9),
        )

    def _concept(self, table: Table) -> Concept:
        table.only((*_CONCEPT_KEYS, "about", *FOLLOW_UPS))
        return Concept(
            self._lines(table) if "says" in table.values else (),
            table.name("kind", _KINDS, "kind"),
            table.name("follows", FOLLOW_UPS, "follow-up"),
            table.amounts("jumps", JUMPS, "affect", 1),
            table.amounts("evidence", self.beliefs, "belief", CERTAIN),
            table.amounts("intend", INTENTIONS, "intention", 9),
        )

    def _flare(self, table: Table, names: Collection[str]) -> Flare:
        table.only(("words", "weight", "next", "hint", "says", "about", *FOLLOW_UPS))
        if not 1 <= (weight := table.get("weight", int)) <= 40:
            raise table.error("'weight' must be from 1 to 40.")
        return Flare(
            self._classes(table.phrases("words")),
            weight,
            table.check(table.get("next", str), [*names, DELUSION], "flare"),
            replace(self._context(table, Line("")), text=table.get("hint", str)),
            self._lines(table),
        )

    def _lines(self, table: Table) -> tuple[Line, ...]:
        """A line is text, or a table whose follow-ups go before those of its concept."""
        shared, lines = self._context(table, Line("")), []
        for entry in table.get("says", list):
            values = entry if isinstance(entry, dict) else {"say": entry}
            own = Table(values, table.file, table.place).only(("say", "about", *FOLLOW_UPS))
            lines.append(replace(self._context(own, shared), text=own.get("say", str)))
        return tuple(lines)

    def _context(self, table: Table, shared: Line) -> Line:
        about = table.name("about", self._vocabulary.classes, "word")
        own = {name: table.get(name, str) for name in FOLLOW_UPS if name in table.values}
        return Line(
            "", self._vocabulary.classes.get(about, shared.about), {**shared.follow_ups, **own}
        )


@cache
def default_script() -> Script:
    return Script(DEFAULT_SCRIPT)


def _rank(concept: Concept) -> int:
    if concept.kind in ("insult", "mad", "threat", "attack", "oath"):
        return matcher.PROVOKING
    if concept.kind in ("minor", "lull", "praise", "apology") or concept.follows:
        return matcher.MINOR
    return matcher.VAGUE if concept.kind == "vague" else matcher.PLAIN


def _phrases(table: Table) -> list[str]:
    """Spell out "your mother/father" as "your mother" and "your father"."""
    slots = [[word.split("/") for word in phrase.split()] for phrase in table.phrases("hears")]
    choices = itertools.chain.from_iterable(itertools.product(*phrase) for phrase in slots)
    phrases = [" ".join(words) for words in itertools.islice(choices, _MOST_PHRASES + 1)]
    if len(phrases) > _MOST_PHRASES:
        raise table.error(f"'hears' spells out over {_MOST_PHRASES:,} phrases. Use a word class.")
    return phrases


def _vocabulary(top: Table, phrases: list[str]) -> Vocabulary:
    lists = top.table("vocabulary").only(("small", "general", "fillers", "ordinary"))
    words, short = top.table("words"), top.table("contractions")
    classes = {
        folded(name): [folded(member) for member in words.phrases(name)] for name in words.values
    }
    contractions = {folded(word): folded(short.get(word, str)) for word in short.values}
    if not all(text.strip() for text in [*classes, *contractions, *contractions.values()]):
        raise top.error("a word class or a contraction is empty. Give it a word or take it out.")
    return Vocabulary(
        classes | {FILLER: lists.phrases("fillers")},
        lists.phrases("small"),
        lists.phrases("ordinary"),
        contractions,
        re.findall(r"[^\W_]+", " ".join(map(folded, phrases)).replace("'", "")),
    )


def _beliefs(section: Table) -> dict[str, Belief]:
    beliefs = {}
    for name, table in section.tables():
        table.only(("start", "parent", "opposite", "blame", "jumps"))
        if not 0 <= (start := table.get("start", int, 2)) < CERTAIN:
            raise table.error("'start' must be from 0 to 9.")
        links = (
            table.name(key, section.values, "belief") for key in ("parent", "opposite", "blame")
        )
        parent, opposite, blame = links
        jumps = table.amounts("jumps", JUMPS, "affect", 1)
        beliefs[name] = Belief(start, parent, opposite, blame, jumps)
    for name, belief in list(beliefs.items()):
        if belief.opposite:
            beliefs[belief.opposite] = replace(beliefs[belief.opposite], opposite=name)
    _refuse_circle(section, {name: belief.parent for name, belief in beliefs.items()})
    return beliefs


def _refuse_circle(table: Table, links: Mapping[str, str]) -> None:
    for name in links:
        seen = set()
        while name in links:
            if name in seen:
                raise table.error(f"{quoted(name)} leads back to itself. Break the circle.")
            seen.add(name)
            name = links[name]
