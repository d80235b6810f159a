"""What the commands that talk share: the options for a chat model, and the terminal conversation."""

import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cyclopts import Parameter

from typica.base.errors import InputError
from typica.base.files import atomic_output
from typica.base.wording import printable
from typica.cli.console import note, note_saved


@Parameter(name="*", group="A model at an address")
@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """The keywords of `agents.ChatEndpoint`.

    Parameters
    ----------
    model
        The model's name at that address.
    persona
        The system prompt.
    persona_file
        A text file that holds the system prompt.
    key_variable
        The environment variable that holds the key, if one is needed.
    timeout
        Seconds to wait for one answer.
    retries
        Further attempts after a time-out, a lost connection or a busy server.
    temperature
        The sampling temperature; by default the server's.
    max_tokens
        The longest answer; by default the server's.
    """

    model: str | None = None
    persona: str | None = None
    persona_file: Path | None = None
    key_variable: str = "TYPICA_API_KEY"
    timeout: float = 60.0
    retries: int = 3
    temperature: float | None = None
    max_tokens: int | None = None

    def keywords(self) -> dict[str, Any]:
        from typica.io.text import read_text

        keywords = dict(vars(self))
        if path := keywords.pop("persona_file"):
            if self.persona is not None:
                raise InputError("Give --persona or --persona-file, not both.")
            keywords["persona"] = read_text(path).strip()
        return keywords


AS_SERVED = Endpoint()


def chat(first: Any, second: Any, *, turns: int, trace: bool, save: Path | None) -> None:
    """Print a conversation of `first` with `second`, or with the user if there is none."""
    from typica.agents.talk import converse

    names = {id(agent): _name(agent) for agent in (first, second)}
    if _name(first) == _name(second):
        names[id(second)] += " 2"
    if "parry" in names.values():
        note("PARRY is a historical model and a fictional character, not a picture of patients.")
    said: list[str] = []
    try:
        for speaker, text in converse(first, second, turns) if second else _with_user(first):
            name = names[id(speaker)]
            lines = "\n".join(map(printable, text.splitlines()))
            said.append(f"{name}: {lines}".replace("\n", "\n" + " " * (len(name) + 2)))
            if speaker or not sys.stdin.isatty():
                print(said[-1], flush=True)
            if trace and (state := getattr(speaker, "trace", None)):
                print(textwrap.indent(str(state), "    | "), flush=True)
    finally:  # Ctrl-C or a failing model ends the conversation, and what was said is kept.
        if save and said:
            with atomic_output(save) as scratch:
                scratch.write_text("\n".join(said) + "\n", "utf-8", "backslashreplace")
            note_saved(conversation=save)


def _name(agent: Any) -> str:
    name = type(agent).__name__.lower()
    return {"nonetype": "you", "chatendpoint": "model"}.get(name, name)


def _with_user(agent: Any) -> Iterator[tuple[Any, str]]:
    if sys.stdin.isatty():
        note("Type a line and press Enter. Ctrl-D ends the conversation.")
        if hasattr(agent, "greeting"):
            yield agent, agent.greeting
    for text in _typed_lines():
        answer = agent.reply(text)
        yield from [(None, text), (agent, answer)]
        if getattr(agent, "ended", False):
            return


def _typed_lines() -> Iterator[str]:
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (It gives `input` line editing and a history.)
    elif hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(errors="replace")
    with suppress(EOFError):
        while True:
            yield input("you: " if sys.stdin.isatty() else "").lstrip("\ufeff").rstrip("\r")
