"""Transcripts from text files or from an imitation game, with all that is not speech taken out."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.wording import listed, quoted
from typica.io.sources import list_files
from typica.io.text import display_name, read_text

PEOPLE = "(people)"
MOST_CHARACTERS = 1_000_000

_TIME = r"[\[(]?(?:[\d./-]{8,10},?[ T])?\d{1,2}:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[AaPp][Mm])?[\])]?"
_SPEECH = re.compile(
    rf"(?:{_TIME} *-? *)?[*_]*([^\W\d_][\w .'-]{{0,30}}?)[*_]* *(?:{_TIME} *)?[:：][*_]*(?!//)(.*)"
)
_ASKERS = re.compile(r"(interviewer|judge|doctor|dr|psychiatrist|therapist|you|user|q|question)\b")
_ANSWERERS = re.compile(r"(patient|witness|subject|interviewee|assistant|a|answer)\b")
_UNSEEN = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\x00")  # A terminal's colours, and padding.
_TRACE = "    | "  # What `typica chat --trace` puts before the state.


class Transcript(NamedTuple):
    name: str
    source: str
    """The program's name, or `PEOPLE`."""
    exchanges: list[tuple[str, str]]


def gather(people: Any, programs: Any) -> tuple[list[Transcript], list[str]]:
    """Return the transcripts, and the files that they came from."""
    files: list[str] = []
    transcripts = _group(PEOPLE, people, files)
    if isinstance(programs, Mapping):
        named = list(programs.items())
    else:
        places = [programs] if isinstance(programs, str | os.PathLike) else programs
        named = [(_program_name(place), place) for place in places]
    for name, given in named:
        transcripts += _group(name, given, files)
    twice = [file for file, count in Counter(map(os.path.realpath, files)).items() if count > 1]
    if twice:
        raise InputError(f"{twice[0]}: this transcript is given twice. Keep each in one group.")
    return transcripts, files


def from_games(path: PathLike) -> list[Transcript]:
    """Return each witness's conversation in the judged games of an imitation trial."""
    from typica.trials.imitation.game import PERSON
    from typica.trials.imitation.results import ImitationResults

    return [
        Transcript(
            f"game {game.name} {side}",
            PEOPLE if kind == PERSON else game.machine,
            game.conversation(side),
        )
        for game in ImitationResults(path).judged
        for side, kind in game.sides.items()
    ]


def _program_name(place: Any) -> str:
    if not isinstance(place, str | os.PathLike):
        raise InputError("Give programs' transcripts in a dict, by the name of each program.")
    path = Path(place).absolute()
    name = path.name if path.is_dir() else re.sub(r"[\W\d_]+$", "", path.stem)
    return display_name(name or path.parent.name)


def _group(source: str, given: Any, files: list[str]) -> list[Transcript]:
    transcripts = []
    for number, entry in enumerate([given] if isinstance(given, str | os.PathLike) else given, 1):
        if isinstance(entry, str | os.PathLike):
            found = list_files(entry, {".txt", ".md", ".text"})
            files += found
            transcripts += [Transcript(Path(display_name(f)).name, source, read(f)) for f in found]
        elif entry and all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in entry):
            exchanges = [(str(question), str(answer)) for question, answer in entry]
            transcripts.append(Transcript(f"{source} {number}", source, exchanges))
        else:
            raise InputError(f"Transcript {number} of {source} is no list of (question, answer).")
    return transcripts


def read(path: str) -> list[tuple[str, str]]:
    """Return the questions and answers in a file of lines such as "Doctor: How are you?"."""
    name, text = display_name(path), read_text(path)
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{name}: a transcript holds at most {MOST_CHARACTERS:,} characters.")
    text = _UNSEEN.sub("", text)
    lines = [" ".join(line.split()) for line in text.splitlines() if not line.startswith(_TRACE)]
    speech = [_SPEECH.fullmatch(line) for line in lines]
    labels = [match[1].strip().casefold() if match else "" for match in speech]
    asker, answerer = _speakers([label for label in labels if label], name)
    turns: list[tuple[str, list[str]]] = []
    for line, match, label in zip(lines, speech, labels, strict=True):
        if match and label in (asker, answerer):
            if not turns or turns[-1][0] != label:
                turns.append((label, []))
            line = match[2]
        if turns and any(map(str.isalnum, line if label not in (asker, answerer) else "x")):
            turns[-1][1].append(line.strip())
    said = [" ".join(parts).strip() for _, parts in turns[turns[0][0] != asker :]]
    if len(said) < 2:
        raise InputError(
            f"{name}: {quoted(answerer)} never answers {quoted(asker)}. Check the file."
        )
    return list(zip(said[::2], said[1::2], strict=False))


def _speakers(labels: Sequence[str], name: str) -> tuple[str, str]:
    """Return the interviewer's label and the other's. Labels used once may be a title or speech."""
    counts = Counter(reversed(labels)).most_common()
    if len(counts) < 2:
        raise InputError(
            f"{name}: two speakers are needed. Begin each line with its speaker and a colon, "
            "as in 'Interviewer: How are you?'."
        )
    if len(counts) > 2 and counts[2][1] > 1:
        found = listed([quoted(label) for label, count in counts if count > 1])
        raise InputError(f"{name}: it has the speakers {found}. Keep two, spelled one way each.")
    first, second = sorted((label for label, _ in counts[:2]), key=labels.index)
    asks = [bool(_ASKERS.match(label)) - bool(_ANSWERERS.match(label)) for label in (first, second)]
    lettered = {first, second} == {"a", "b"}
    return (second, first) if asks[1] > asks[0] and not lettered else (first, second)


def tidied(text: str) -> str:
    """Even out typing, as the relay in Colby's test did: case, spaces, quotes and the last stop."""
    text = " ".join(text.translate({0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'}).split())
    text = text.lower() if text.isupper() and len(text) > 3 else text
    text = re.sub(r" +(?=[,.!?](?: |$))", "", text)
    text = re.sub(r"(^|[.!?] )\w|\bi\b(?![.-]\w)", lambda match: match[0].upper(), text)
    return text + "." * text[-1:].isalnum() or "…"
