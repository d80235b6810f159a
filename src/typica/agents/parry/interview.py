"""One interview: how an input stirs PARRY, and how he chooses his reply."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from typica.agents.parry.affect import Affect
from typica.agents.parry.beliefs import Mind, Stirring
from typica.agents.parry.matcher import Reading
from typica.agents.parry.script import DELUSION, PARANOID, Concept, Line, Script, default_script
from typica.agents.parry.topics import Topics
from typica.agents.scripts import check_message
from typica.base.errors import InputError, did_you_mean
from typica.base.files import PathLike
from typica.base.wording import printable, quoted

VERSIONS = ("weak", "mild", "strong", "random")

_LAST_STRAWS = {"oath": 5, "used_up": 9, "silence": 11}
_ANGER_JUMPS = {"sensitive": 0.2, "oath": 0.3, "silence": 0.1, "used_up": 0.15, "apology": 0.2}
_UPSET = 14.0

Choice = tuple[str, Line]
"""A strategy, and the line that it offers."""


@dataclass(frozen=True)
class Turn:
    """The state behind one reply."""

    heard: str
    """The concept that the input expressed, or "" if none."""
    repairs: Mapping[str, str]
    jumps: Mapping[str, float]
    stirred: Mapping[str, float]
    """Fear, anger, mistrust and shame when the reply was chosen."""
    settled: Mapping[str, float]
    """The same after the reply."""
    beliefs: Mapping[str, str]
    """The beliefs that became accepted or rejected."""
    topic: str
    intention: str
    strategy: str
    reply: str

    @property
    def noncommittal(self) -> bool:
        """Whether the reply took up nothing that the input asked or said."""
        return self.strategy in ("noncommittal", "gibberish", "used_up")

    def __str__(self) -> str:
        levels = ", ".join(
            f"{name} {level:.2f} > {self.settled[name]:.2f}" for name, level in self.stirred.items()
        )
        parts = {
            "heard": self.heard or "nothing known",
            "read": ", ".join(f"{typed} as {meant}" for typed, meant in self.repairs.items()),
            "jumps": ", ".join(f"{name} {jump:.3f}" for name, jump in self.jumps.items()),
            "affect": levels,
            "beliefs": ", ".join(f"{name} {status}" for name, status in self.beliefs.items()),
            "topic": self.topic,
            "intention": f"{self.intention} ({self.strategy})",
        }
        return "\n".join(f"{name:<10}{printable(text)}" for name, text in parts.items() if text)


class Parry:
    """A fictional interviewee after Colby's PARRY: a historical model, not a picture of patients.

    Parameters
    ----------
    version : {"weak", "mild", "strong", "random"}
        How easily he is upset. The weak version has no delusion and no paranoid mode. The random
        one is a control for trials: it picks lines without regard to the input.
    script : path, optional
        A TOML file in place of the built-in script.
    seed : int, optional
        For the random version; the others answer the same inputs in the same way.

    Attributes
    ----------
    trace : Turn or None
        The state behind the last reply.
    ended : bool
        Whether he has left the interview.

    Examples
    --------
    >>> parry = Parry()
    >>> parry.reply("Do you know any bookies?")
    'I used to bet with a bookie. I would not do it again.'
    >>> round(parry.fear, 2), round(parry.mistrust, 2)
    (4.3, 2.2)
    """

    def __init__(
        self,
        version: str = "mild",
        *,
        script: PathLike | Script | None = None,
        seed: int | None = None,
    ) -> None:
        if version not in VERSIONS:
            raise InputError(
                f"PARRY has no version {quoted(version)}.{did_you_mean(str(version), VERSIONS)} "
                f"Use one of {', '.join(VERSIONS)}."
            )
        if not isinstance(script, Script):
            script = default_script() if script is None else Script(script)
        self.version, self.script, self.seed = version, script, seed
        self.reset()

    def reset(self) -> None:
        """Begin a new interview."""
        weak = self.version == "weak"
        self.affect = Affect(5.0 if self.version == "strong" else 0.0, weak)
        self.mind = Mind(self.script.beliefs, self.script.rules)
        self.topics = Topics(self.script, weak)
        self.trace: Turn | None = None
        self.ended = False
        self._said: set[str] = set()
        self._straws: Counter[str] = Counter()
        self._last, self._last_concept = Line(""), Concept()
        self._random = random.Random(self.seed)

    @property
    def fear(self) -> float:
        return self.affect.fear.level

    @property
    def anger(self) -> float:
        return self.affect.anger.level

    @property
    def mistrust(self) -> float:
        return self.affect.mistrust.level

    @property
    def shame(self) -> float:
        return self.affect.shame.level

    @property
    def beliefs(self) -> dict[str, str]:
        """Each belief as "accepted", "rejected" or "neutral"."""
        return {name: self.mind.status(name) for name in self.mind.beliefs}

    def reply(self, text: str) -> str:
        """Answer one input. No line is said twice until long after he has left."""
        check_message(text)
        reading, before = self.script.matcher.read(text, self._last.about), self.beliefs
        if self.version == "random" or self.ended:
            jumps: Mapping[str, float] = {}
            intention, strategy, line = self._absently()
        else:
            exchange = _Exchange(self, reading, silent=not text.strip(" .\t\r\n"))
            intention, strategy, line = exchange.choose()
            jumps = exchange.jumps
        stirred = self.affect.levels()
        self.affect.settle(self.topics.subject)
        self._said.add(line.text)
        self._last = line
        changed = {name: now for name, now in self.beliefs.items() if now != before[name]}
        self.trace = Turn(
            heard=reading.concept,
            repairs=reading.repairs,
            jumps=jumps,
            stirred=stirred,
            settled=self.affect.levels(),
            beliefs=changed,
            topic=self.topics.current,
            intention=intention,
            strategy=strategy,
            reply=line.text,
        )
        return line.text

    def _fresh(self, lines: Iterable[Line]) -> Iterator[Line]:
        return (line for line in lines if line.text not in self._said)

    def _absently(self) -> tuple[str, str, Line]:
        gone = self.script.stock["gone"]
        if self.ended:
            return "leave", "gone", next(self._fresh(gone), gone[-1])
        lines = [*self.script.story]
        lines += [line for concept in self.script.concepts.values() for line in concept.lines]
        lines += [line for flare in self.script.flares.values() for line in flare.lines]
        return "interact", "random", self._random.choice(list(self._fresh(lines)) or lines or gone)


class _Exchange:
    """One input and the choice of its reply."""

    def __init__(self, parry: Parry, reading: Reading, silent: bool) -> None:
        self.parry, self.reading, self.script = parry, reading, parry.script
        self.concept = parry.script.concepts.get(reading.concept, Concept())
        self.kind = "silence" if silent else self.concept.kind
        self.stirring = Stirring()
        self.stirring.jump(self.concept.jumps)
        self.raised, fright = parry.topics.touch(reading.mentioned, parry.mistrust)
        self.stirring.jump({"fear": fright})
        if self.kind == "apology" and parry.mistrust < 9:
            parry.affect.anger.fall(1.0)
        else:
            self.stirring.jump({"anger": _ANGER_JUMPS.get(self.kind, 0.0)})
        parry.mind.intend(self.concept.intend)
        parry.mind.weigh(self.concept.evidence, self.stirring)
        parry._straws[self.kind] += 1
        self.jumps = parry.affect.provoke(self.stirring.jumps)

    def choose(self) -> tuple[str, str, Line]:
        """Return the intention, the strategy and the line."""
        parry = self.parry
        if self.kind == "farewell":
            parry.ended = True
            return (
                "leave",
                "farewell",
                next(iter((*self.concept.lines, *self.script.stock["leave"]))),
            )
        if not self._leaving():
            if self._paranoid() and (choice := next(self._paranoia(), None)):
                return "paranoia", *choice
            provoked = "fear" in self.jumps or "anger" in self.jumps
            if not provoked and (choice := next(self._venting(), None)):
                return "vent", *choice
            if choice := next(self._answers(), None):
                return ("vent", *choice) if provoked else self._with_intention(*choice)
            parry._straws["used_up"] += 1
            self.jumps |= parry.affect.provoke({"anger": _ANGER_JUMPS["used_up"]})
            if not self._leaving() and (choice := next(self._stock("used_up"), None)):
                return "vent", *choice
        parry.ended = True
        farewells = self.script.stock["leave"]
        return "leave", "leave", farewells[len(parry._said) % len(farewells)]

    def _stock(self, name: str, strategy: str = "") -> Iterator[Choice]:
        return self._offer(strategy or name, self.script.stock[name])

    def _offer(self, strategy: str, lines: Iterable[Line]) -> Iterator[Choice]:
        return ((strategy, line) for line in self.parry._fresh(lines))

    def _leaving(self) -> bool:
        parry = self.parry
        fed_up = any(parry._straws[name] >= last for name, last in _LAST_STRAWS.items())
        return fed_up or parry.fear >= 18 or parry.anger >= 18.8

    def _paranoid(self) -> bool:
        parry = self.parry
        if parry.version == "strong":
            return parry.shame >= 7 or self.jumps.get("shame", 0.0) >= 0.1
        return parry.version == "mild" and parry.shame >= 8

    def _paranoia(self) -> Iterator[Choice]:
        parry = self.parry
        parry.mind.blame(self.stirring)
        parry.affect.project()
        if self.kind in PARANOID:
            yield from self._stock(PARANOID[self.kind])
        mood = "afraid" if parry.fear >= _UPSET else "withdrawn" if parry.shame >= 10 else "hostile"
        yield from self._stock(mood)

    def _venting(self) -> Iterator[Choice]:
        parry = self.parry
        if parry.fear > _UPSET:
            yield from self._stock("motive" if self.reading.question else "fright")
        if parry.anger > 17.5:
            yield from self._stock("abusive")
        if parry.anger > _UPSET:
            yield from self._stock("hostile")

    def _answers(self) -> Iterator[Choice]:
        parry, concept, reading = self.parry, self.concept, self.reading
        if self.kind == "silence":
            yield from self._stock("silence")
            return
        stored = self._offer("noncommittal" if self.kind == "vague" else "answer", concept.lines)
        if parry.topics.weak and any(line.about in self.script.strong for line in concept.lines):
            stored = self._stock("question", "noncommittal")  # He has no delusion to speak of.
        if self.raised:
            provoking = self.kind in PARANOID or self.kind == "oath"
            if provoking or self.raised.intersection(reading.matched):
                yield from stored
            yield from self._topic()
        if concept.follows:
            yield from self._follow_up(concept.follows)
        elif self.kind == "lull":
            yield from self._topic()
        elif reading.gibberish and (not reading.concept or self.kind == "vague"):
            yield from self._stock("gibberish")
        elif concept.lines and self.kind != "vague":
            parry._last_concept = concept
            yield from stored
            return
        elif self._at_a_lull():
            yield from self._topic()
        yield from stored
        yield from self._stock("question" if reading.question else "statement", "noncommittal")

    def _at_a_lull(self) -> bool:
        reading, last = self.reading, self.parry.trace
        stalled = last is not None and last.noncommittal
        return stalled or not reading.question or reading.plain or "they" in reading.mentioned

    def _follow_up(self, name: str) -> Iterator[Choice]:
        parry, last = self.parry, self.parry._last
        if name in last.follow_ups:
            yield from self._offer("follow_up", [replace(last, text=last.follow_ups[name])])
        if name == "more":
            if parry.trace and parry.trace.strategy in ("answer", "follow_up"):
                yield from self._offer("follow_up", parry._last_concept.lines)
            yield from self._topic()
        yield from self._stock(name, "noncommittal")

    def _topic(self) -> Iterator[Choice]:
        """Offer the next statement on the running topic, or lead on to the next topic."""
        parry, topics = self.parry, self.parry.topics
        if not topics.current:
            return
        parry._last_concept = Concept()
        if topics.current != DELUSION:
            yield from self._offer("flare", self.script.flares[topics.current].lines)
            if (name := topics.following()) != DELUSION:
                topics.enter(name)
                yield from self._offer("hint", [self.script.flares[name].hint])
                return
            upset = parry.fear + parry.anger + parry.mistrust
            if topics.weak or max(parry.fear, parry.anger) > 17 or upset > 40:
                topics.current = ""
                yield from self._stock("change_subject")
                return
            topics.enter(DELUSION)
        yield from self._offer("story", self.script.story)
        # Asked again, he tells it once more in the words of its "more" lines, and then no more.
        retold = (
            replace(line, text=line.follow_ups["more"])
            for line in self.script.story
            if "more" in line.follow_ups
        )
        if self.raised:
            yield from self._offer("story", retold)
        topics.current = ""
        if self.raised:
            yield from self._stock("refuse")
        else:
            yield from self._stock("agreement", "story")

    def _with_intention(self, strategy: str, line: Line) -> tuple[str, str, Line]:
        """Let the highest active intention have its say, after an answer or in place of none."""
        parry = self.parry
        if strategy == "noncommittal":  # At a loss, he drifts towards what is on his mind.
            parry.mind.intend({"story": 2})
        name = parry.mind.act()
        if name == "story":
            # He opens the way to it with the lightest flare, unless he is on that way already.
            flares = self.script.flares
            if parry.topics.spent or not flares:
                return "interact", strategy, line
            parry.topics.enter(min(flares, key=lambda name: flares[name].weight))
        if name is None or (choice := next(self._stock(name), None)) is None:
            return "interact", strategy, line
        remark = choice[1].text
        if strategy == "noncommittal":
            return name, strategy, choice[1]
        parry._said.update([line.text, remark])
        return name, strategy, replace(line, text=f"{line.text} {remark}")
