"""Agents by name, and conversations between two of them."""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any, Protocol

from typica.base.errors import InputError, did_you_mean
from typica.base.files import PathLike
from typica.base.wording import quoted

BUILT_IN = ("eliza", "parry", "parry-weak", "parry-mild", "parry-strong", "parry-random")
OPENING = "Hello. What brings you here?"


class Talker(Protocol):
    def reply(self, text: str) -> str: ...


def is_address(name: str) -> bool:
    return "://" in name


def named_agent(
    name: str, *, script: PathLike | None = None, strength: str | None = None, **endpoint: Any
) -> Talker:
    """Return a built-in agent, or the model at an address, which gets the keywords `endpoint`."""
    if is_address(name):
        from typica.agents.endpoint import ChatEndpoint

        if script is not None:
            raise InputError("A script is for parry and eliza. Give a model a --persona instead.")
        return ChatEndpoint(name, **endpoint)
    kind, _, version = name.lower().partition("-")
    if name.lower() not in BUILT_IN:
        raise InputError(
            f"There is no agent {quoted(name)}.{did_you_mean(name.lower(), BUILT_IN)} Use one of "
            f"{', '.join(BUILT_IN)}, or a model's address such as http://127.0.0.1:8080/v1."
        )
    if kind == "eliza":
        from typica.agents.eliza import Eliza

        return Eliza(script)
    from typica.agents.parry import Parry

    return Parry(version or strength or "mild", script=script)


def own_script(name: str) -> str:
    """Return the text of the script that comes with a built-in agent."""
    if is_address(name):
        raise InputError("Only parry and eliza have a script.")
    kind = type(named_agent(name)).__name__.lower()
    return (files("typica.agents") / kind / "script.toml").read_text("utf-8")


def converse(first: Talker, second: Talker, turns: int = 15) -> Iterator[tuple[Talker, str]]:
    """Yield each speaker and line while `second` opens and `first` answers up to `turns` times."""
    if turns < 1:
        raise InputError(f"Give 1 or more turns, not {turns}.")
    text = getattr(second, "greeting", OPENING)
    for turn in range(turns):
        if turn:
            text = second.reply(text)
        yield second, text
        if getattr(second, "ended", False):
            return
        text = first.reply(text)
        yield first, text
        if getattr(first, "ended", False):
            return
