"""What a line says, apart from when: is its message new, and are its numbers usual?"""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from typica.base.wording import listed, number, quoted, shortened
from typica.monitor.logs.merging import OPEN, Templates, Tokens, text_of
from typica.monitor.logs.ranges import Ranges
from typica.monitor.logs.reader import TRACED, VALUE, Events, Records, Shape
from typica.monitor.logs.scanning import RUN, Array
from typica.monitor.logs.vocabulary import ALARMS, SEVERITIES, UNITS

_LEVEL_REACH = 6  # Tokens from the start in which a level stands.
_MOST_REMEMBERED = 100_000


class Reading(NamedTuple):
    """Per record: its template or -1, and the evidence of its message and of its numbers."""

    ids: Array
    message: Array
    value: Array
    blamed: Array
    ranges: Array


class Content:
    def __init__(self, templates: Templates, ranges: Ranges) -> None:
        self.templates, self.ranges = templates, ranges

    @classmethod
    def of(cls, shapes: Sequence[Shape], events: Events) -> tuple["Content", Array]:
        """Learn from good records; also return the template of each."""
        templates, ids = Templates.of(shapes, np.bincount(events.shapes))
        ids = ids[events.shapes]
        return cls(templates, Ranges.of(events, ids, templates.counts)), ids

    def __getstate__(self) -> dict[str, Any]:
        return {"templates": self.templates, "ranges": self.ranges}

    @cached_property
    def _words(self) -> set[str]:
        return {token.lower() for tokens in self.templates.tokens for token in tokens}

    @cached_property
    def _level_nats(self) -> Array:
        """How seldom a good line is at least so severe, for each severity."""
        levels = [_level(tokens)[0] for tokens in self.templates.tokens]
        lines = np.cumsum(np.bincount(levels, self.templates.counts, 4)[::-1])[::-1]
        return np.log((lines[0] + 1) / (lines + 1))

    def weigh(self, tokens: Tokens) -> tuple[int, float]:
        """Return a shape's template, or -1 and how odd its level and its words are."""
        if (template := self.templates.match(tokens)) >= 0:
            return template, 0.0
        words = {token.lower() for token in tokens if token != VALUE}
        unseen, severity = words - self._words, _level(tokens)[0]
        trouble = {w for w in words if w in ALARMS or SEVERITIES.get(w, 0) > 1 or w[0] == TRACED}
        level = severity + math.log1p(self._level_nats[severity])
        alarm = min(len(trouble) + len(trouble & unseen), 4)
        return -1, 2 + level + alarm + 2 * len(unseen) / (len(words) + 1)

    def read(self, events: Events, weighed: Sequence[tuple[int, float]]) -> Reading:
        """Judge records, given what `weigh` says of each shape."""
        templates, oddness = np.array(weighed, float).reshape(-1, 2).T
        ids = templates.astype(np.int32)[events.shapes]
        return Reading(ids, oddness[events.shapes], *self.ranges.evidence(events, ids))

    def read_good(self, shapes: Sequence[Shape], events: Events) -> Reading:
        weighed = [(-1, 0.0)] * len(shapes)
        for shape in np.flatnonzero(np.bincount(events.shapes)).tolist():
            weighed[shape] = self.weigh(shapes[shape].tokens)
        return self.read(events, weighed)

    def why_new(self, tokens: Tokens) -> str:
        severity, level = _level(tokens)
        unseen = [t for t in tokens if t not in (VALUE, level) and t.lower() not in self._words]
        unseen = sorted(
            dict.fromkeys(unseen), key=lambda t: not (t.lower() in ALARMS or t[0] == TRACED)
        )
        words = listed([quoted(t.lstrip(TRACED).removesuffix(VALUE), 40) for t in unseen], 3)
        new = f"new {level} message" if severity else "new message"
        return f"{new}, with the unseen {words}" if words else new

    def why_value(self, records: Records, reading: Reading, record: int) -> str:
        which = reading.blamed[record]
        _, place, start, stop = records.numbers[which].tolist()
        written, value = records.span(start, stop), records.events.values[which]
        unit = re.sub(r"^[-0-9.]+", "", written)
        low, high = self.ranges.table[reading.ranges[which], :2]
        scale = UNITS.get(unit.strip().lower(), 1)
        usual = " to ".join(
            dict.fromkeys(number(end / scale, (high - low) / scale) for end in (low, high))
        )
        tokens = ("", *self.templates.tokens[reading.ids[record]])
        name = tokens[place // RUN] if tokens[place // RUN] not in ("", OPEN) else "value"
        side = "above" if value > high else "below"
        far = "far " * bool(reading.value[record] > 1)
        return f"{shortened(name)} {written} is {far}{side} the usual {usual}{unit}"


class Interpreter:
    """Applies a `Content` to the blocks of one check, remembering the shapes that it has met."""

    def __init__(self, content: Content) -> None:
        self.content = content
        self._met: dict[int, tuple[tuple[int, float], str, str]] = {}

    def read(self, records: Records) -> Reading:
        content = self.content
        if len(self._met) > _MOST_REMEMBERED:
            self._met.clear()
        for which, key in enumerate(records.keys):
            if key not in self._met:
                shape = records.shape(which)
                template, oddness = content.weigh(shape.tokens)
                text = text_of(shape) if template < 0 else content.templates.texts[template]
                why = content.why_new(shape.tokens) if template < 0 else ""
                self._met[key] = (template, oddness), text, why
        return content.read(records.events, [self._met[key][0] for key in records.keys])

    def template(self, records: Records, shape: int) -> str:
        return self._met[records.keys[shape]][1]

    def new_messages(self, records: Records) -> list[tuple[str, int]]:
        """Return the messages of records just read that match no template, with their counts."""
        met, counts = map(self._met.__getitem__, records.keys), np.bincount(records.events.shapes)
        return [(text, n) for (_, text, why), n in zip(met, counts.tolist(), strict=True) if why]

    def why_new(self, records: Records, record: int) -> str:
        return self._met[records.keys[records.events.shapes[record]]][2]


def _level(tokens: Tokens) -> tuple[int, str]:
    word = next((token for token in tokens[:_LEVEL_REACH] if token.lower() in SEVERITIES), "")
    return SEVERITIES.get(word.lower(), 0), word
