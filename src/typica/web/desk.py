"""Show an item, record a verdict: the page behind reviews, judges and operators."""

import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel
from starlette.responses import HTMLResponse

from typica.base.errors import InputError
from typica.report.blocks import Block
from typica.storage.records import VERDICT, Record, Records
from typica.web.guard import Who
from typica.web.pages import blocks_html, page_response

_LONGEST_TEXT = 5000


@dataclass(frozen=True)
class Choice:
    value: str
    label: str
    key: str
    """On the keyboard; `z` undoes, and the arrows move."""
    tone: Literal["alarm", "calm", "neutral"] = "neutral"


@dataclass(frozen=True)
class Field:
    """Asked for beside the choice: a whole number within `span`, or else text."""

    name: str
    label: str
    span: tuple[int, int] | None = None

    def checked(self, value: int | str | None) -> int | str:
        if self.span is None:
            if len(str(value)) > _LONGEST_TEXT:
                raise InputError(f"{self.label}: write at most {_LONGEST_TEXT:,} characters.")
            return str(value or "")
        if not isinstance(value, int) or not self.span[0] <= value <= self.span[1]:
            raise InputError(f"{self.label}: give a number from {self.span[0]} to {self.span[1]}.")
        return value


class Deck(ABC):
    """The items to judge. Its methods are called one at a time."""

    title: str
    subtitle: str = ""
    choices: Sequence[Choice]
    fields: Sequence[Field] = ()
    actions: Mapping[str, str] = MappingProxyType({})
    """Further buttons: the name that `act` gets, and the label."""
    revisable: bool = True
    """Whether one can move between items, change a verdict and undo."""

    @abstractmethod
    def items(self, who: str) -> Sequence[str]:
        """Return the lasting keys of the items for `who`, in order. The list may grow.

        The browser sees them, so they must give nothing away.
        """

    @abstractmethod
    def show(self, who: str, item: str) -> Sequence[Block]: ...

    @abstractmethod
    def ending(self, who: str) -> Sequence[Block]:
        """Return what is shown after the last item."""

    def facts(self, who: str, item: str) -> dict[str, Any]:
        """Return what to store with a verdict. The browser never sees it."""
        return {}

    def act(self, who: str, action: str) -> Sequence[Block]:
        raise NotImplementedError


class _Answer(BaseModel):
    item: str
    choice: str
    fields: dict[str, int | str] = {}


def desk_routes(deck: Deck, records: Records) -> APIRouter:
    """Return the page for `deck`. Each role's verdicts go to `records` under its own name."""
    desk, routes = _Desk(deck, records), APIRouter()
    routes.get("/")(desk.page)
    routes.get("/card")(desk.card)
    routes.post("/verdict")(desk.verdict)
    routes.post("/undo")(desk.undo)
    routes.post("/actions/{action}")(desk.act)
    return routes


class _Desk:
    def __init__(self, deck: Deck, records: Records) -> None:
        self.deck, self.records, self.lock = deck, records, threading.RLock()
        self._said: dict[str, list[Record]] = {}

    def page(self) -> HTMLResponse:
        return page_response("desk", self.deck.title, deck=self.deck)

    def card(self, who: Who, position: int | None = None) -> dict[str, Any]:
        """Return the item at `position`, by default the first that has no verdict."""
        with self.lock:
            items, said = self.deck.items(who), self._standing(who)
            if position is None or not self.deck.revisable:
                position = _next_open(items, said, 0)
            position = min(max(position, 0), len(items))
            item = items[position] if position < len(items) else None
            body = said.get(item, {})
            return {
                "item": item,
                "position": position,
                "count": len(items),
                "html": blocks_html(
                    self.deck.ending(who) if item is None else self.deck.show(who, item)
                ),
                "choice": body.get("choice"),
                "fields": {field.name: body.get(field.name) for field in self.deck.fields},
                "tally": Counter(said[key]["choice"] for key in items if key in said),
            }

    def verdict(self, who: Who, answer: _Answer) -> dict[str, Any]:
        with self.lock:
            deck, items = self.deck, self.deck.items(who)
            if answer.item not in items:
                raise InputError("There is no such item. Reload the page.")
            if answer.choice not in [choice.value for choice in deck.choices]:
                raise InputError("There is no such choice. Reload the page.")
            position = items.index(answer.item)
            if not deck.revisable and position != _next_open(items, self._standing(who), 0):
                return self.card(who)  # Sent twice, or from a stale tab: the first one stands.
            fields = {
                field.name: field.checked(answer.fields.get(field.name)) for field in deck.fields
            }
            body = {**deck.facts(who, answer.item), **fields, "choice": answer.choice}
            history = self._history(who)
            history.append(self.records.add(VERDICT, answer.item, body, who))
            following = _next_open(items, self._standing(who), position)
            return self.card(who, following if following < len(items) else None)

    def undo(self, who: Who) -> dict[str, Any]:
        with self.lock:
            items, history = self.deck.items(who), self._history(who)
            last = next((record for record in reversed(history) if record.item in items), None)
            if last is None or not self.deck.revisable:
                raise InputError("There is nothing to undo.")
            self.records.withdraw(last)
            history.remove(last)
            return self.card(who, items.index(last.item))

    def act(self, who: Who, action: str) -> dict[str, str]:
        if action not in self.deck.actions:
            raise HTTPException(404)
        with self.lock:
            return {"html": blocks_html(self.deck.act(who, action))}

    def _history(self, who: str) -> list[Record]:
        history = self._said.setdefault(who, [])
        history += self.records.read(VERDICT, who=who, after=history[-1].id if history else 0)
        return history

    def _standing(self, who: str) -> dict[str | None, dict[str, Any]]:
        return {record.item: record.body for record in self._history(who)}


def _next_open(items: Sequence[str], said: Mapping[Any, Any], start: int) -> int:
    return next((i for i in range(start, len(items)) if items[i] not in said), len(items))
