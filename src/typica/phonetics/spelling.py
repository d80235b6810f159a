"""Which known name a new one was meant to be. This goes by rules, and loads no dictionary."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

_SHORTEST, _LONGEST = 4, 60
_SPELLED_ALIKE, _SOUNDING_ALIKE = 0.75, 0.6  # The least share of letters in common.
_MOST_COMPARED = 20

_SOUNDS = {
    r"^(?:kn|gn|pn)": "n",
    r"^wr": "r",
    r"^ps": "s",
    r"(?<=[aeiou])gh(?![aeiou])|(?<=m)b$|(?<=[^aeiou])e$": "",
    r"ph": "f",
    r"t?s?ch(?!r)|sh|[st]i(?=on)": "S",
    r"th": "t",
    r"dg(?=[eiy])|g(?=[eiy])": "j",
    r"c(?=[eiy])|z": "s",
    r"ch|ck|c|q": "k",
    r"x": "ks",
    r"(?<=[aeo])w(?![aeiou])|(?<=.)h": "",
    r"w": "v",
    r"dt|d$": "t",
    r"[aeiouy]+": "a",
}
_SOUND = re.compile("|".join(f"({pattern})" for pattern in _SOUNDS))
_SOUND_OF_GROUP = ["", *_SOUNDS.values()]
_DOUBLED = re.compile(r"(.)\1+")
_PARTS = re.compile(r"\d+|[^\W\d_]+|[+#<>=]|(?<!\w)-(?=\d)|-$")


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def sound_key(word: str) -> str:
    """Reduce lower-case letters to a rough outline of their English sound.

    >>> sound_key("phoenix") == sound_key("feenicks"), sound_key("night") == sound_key("nite")
    (True, True)
    """
    return _DOUBLED.sub(r"\1", _SOUND.sub(lambda m: _SOUND_OF_GROUP[m.lastindex or 0], word))


class NearMisses:
    """Finds, among known names, the one that is spelled or sounds like a new name.

    Numbers, signs and one- or two-letter codes must agree: "Line D" is no slip for "Line A".

    >>> sites = NearMisses(["Phoenix", "München", "Line A"])
    >>> sites.meant("Feenix"), sites.meant("Muenchen"), sites.meant("Line D")
    ('Phoenix', 'München', None)
    """

    def __init__(self, known: Iterable[str]) -> None:
        self._names: dict[str, str] = {}
        self._similar: dict[tuple[str, str], list[str]] = {}
        self._answers: dict[str, str | None] = {}
        for name in known:
            parts = _parts(name)
            if (plain := "".join(parts)) and plain not in self._names:
                self._names[plain] = name
                for key in _keys(parts):
                    self._similar.setdefault(key, []).append(plain)

    def meant(self, name: str) -> str | None:
        if name not in self._answers:
            if len(self._answers) > 100_000:
                self._answers.clear()
            self._answers[name] = self._closest(_parts(name))
        return self._answers[name]

    def _closest(self, parts: list[str]) -> str | None:
        plain = "".join(parts)
        if plain in self._names:
            return self._names[plain]
        best, most = None, 0.0
        for key in _keys(parts):
            least = _SOUNDING_ALIKE if key[1][0] == "/" else _SPELLED_ALIKE
            for other in self._similar.get(key, [])[:_MOST_COMPARED]:
                likeness = SequenceMatcher(None, plain, other).ratio()
                if likeness >= least and likeness > most:
                    best, most = self._names[other], likeness
        return best


def _parts(name: str) -> list[str]:
    """Return the words, numbers and signs of a name, without case and accents."""
    found = _PARTS.findall(without_accents(name.casefold()))
    return [part + "." if part.isdigit() else part for part in found]


def _keys(parts: list[str]) -> Iterator[tuple[str, str]]:
    """Two names share a key when they sound alike, or dropping a letter from each makes them one."""
    plain = "".join(parts)
    codes = " ".join(part for part in parts if len(part) <= 2 or not part.isalpha())
    if _SHORTEST <= len(plain) <= _LONGEST:
        yield codes, "/" + "".join(map(sound_key, parts))
        for place in range(len(plain) + 1):
            yield codes, plain[:place] + plain[place + 1 :]
