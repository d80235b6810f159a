"""The machines of a trial, each of which starts afresh for every game."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from typica.agents.endpoint import ChatEndpoint
from typica.agents.talk import Talker, is_address, named_agent
from typica.base.errors import InputError
from typica.base.wording import quoted

Entrant = str | ChatEndpoint | Callable[[], Talker]

PERSONA = (
    "You are a witness in a Turing test, which the judge has agreed to take part in. Make the judge "
    "believe that you are a person. Write as people do in a text chat, in one or two short sentences."
)


@dataclass(frozen=True)
class Machine:
    source: ChatEndpoint | Callable[[], Talker]
    description: dict[str, Any]
    """What the records say of it. It never holds a key."""

    def witness(self, earlier: Sequence[tuple[str, str]]) -> "Witness":
        """Return a witness that has been through the `earlier` exchanges."""
        if isinstance(self.source, ChatEndpoint):
            return self._ask_model
        agent = self.source()
        for question, _ in earlier:
            agent.reply(question)
        return lambda _, question: agent.reply(question)

    def _ask_model(self, earlier: Sequence[tuple[str, str]], question: str) -> str:
        assert isinstance(self.source, ChatEndpoint)
        messages = [] if self.source.persona else [{"role": "system", "content": PERSONA}]
        for asked, answer in earlier:
            messages += [
                {"role": "user", "content": asked},
                {"role": "assistant", "content": answer},
            ]
        return self.source.complete([*messages, {"role": "user", "content": question}])


Witness = Callable[[Sequence[tuple[str, str]], str], str]
"""Answers a question, given the exchanges as the judge saw them."""


def entered(
    machines: Entrant | Sequence[Entrant] | Mapping[str, Entrant], endpoint: Mapping[str, Any]
) -> dict[str, Machine]:
    if isinstance(machines, Mapping):
        named = [(name, _machine(entrant, endpoint)[1]) for name, entrant in machines.items()]
    else:
        several = isinstance(machines, Sequence) and not isinstance(machines, str)
        entrants: Any = machines if several else [machines]
        named = [_machine(entrant, endpoint) for entrant in entrants]
    names = [name for name, _ in named]
    if not names:
        raise InputError("Name a machine: eliza, parry, or the address of a chat model.")
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two machines are called {quoted(twice)}. Enter each once.")
    return dict(named)


def _machine(entrant: Any, endpoint: Mapping[str, Any]) -> tuple[str, Machine]:
    if isinstance(entrant, str) and not is_address(entrant):
        name = entrant.lower()
        named_agent(name)
        return name, Machine(lambda: named_agent(name), {"agent": name})
    if isinstance(entrant, str):
        entrant = ChatEndpoint(entrant, **endpoint)
    if isinstance(entrant, ChatEndpoint):
        about = {"model": entrant.model, "persona": entrant.persona or PERSONA, **entrant.settings}
        name = entrant.model or entrant.url.removesuffix("/chat/completions")
        return name, Machine(entrant, about)
    if callable(entrant):
        name = getattr(entrant, "__name__", "machine").strip("<>").lower()
        return name, Machine(entrant, {"agent": name})
    if hasattr(entrant, "reply"):
        name = type(entrant).__name__.lower()
        return name, Machine(lambda: _copied(entrant), {"agent": name})
    raise InputError(
        f"{quoted(entrant)} is no machine. Give a name, a ChatEndpoint, or a function that makes "
        "an agent with a reply method."
    )


def _copied(agent: Any) -> Talker:
    script = getattr(agent, "script", None)
    return deepcopy(agent, {id(script): script})  # A script never changes, so games can share it.
