"""The pages of the imitation game. A page asks for its seat's whole view, again and again."""

from contextlib import AbstractContextManager
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.responses import HTMLResponse, JSONResponse

from typica.base.errors import InputError
from typica.trials.imitation import ImitationGame
from typica.trials.imitation.pacing import LONGEST_MESSAGE
from typica.trials.imitation.trial import LONGEST_REASON
from typica.web.guard import Who
from typica.web.pages import page_response
from typica.web.seats import Seated, seated


class _Message(BaseModel):
    game: int
    turn: int
    texts: dict[str, str]


class _Verdict(BaseModel):
    game: int
    choice: str
    confidence: int
    reason: str = ""


def serving(trial: ImitationGame, **where: Any) -> AbstractContextManager[Seated]:
    """Serve `trial` in a `with` block. The keywords are `host`, `port` and `names`."""
    routes = APIRouter()

    @routes.get("/")
    def page(who: Who) -> HTMLResponse:
        limits = {"longest": LONGEST_MESSAGE, "longest_reason": LONGEST_REASON}
        judging = who in trial.judges
        return page_response("imitation", "Imitation game", trial=trial, judging=judging, **limits)

    @routes.get("/view")
    def view(who: Who) -> JSONResponse:
        return JSONResponse(trial.view(who))

    @routes.post("/join")
    def join(who: Who) -> JSONResponse:
        return JSONResponse(trial.join(who))

    @routes.post("/say")
    def say(who: Who, message: _Message) -> JSONResponse:
        if trial.view(who)["game"] != message.game:
            raise InputError("That game is over, so this was not sent.")
        if who in trial.judges:
            return JSONResponse(trial.ask(who, message.texts, message.turn))
        return JSONResponse(trial.answer(who, message.texts.get("judge", ""), message.turn))

    @routes.post("/verdict")
    def verdict(who: Who, given: _Verdict) -> JSONResponse:
        seen = trial.view(who)
        if who in trial.judges and (seen["game"] != given.game or "chats" not in seen):
            return JSONResponse(seen)  # Sent twice, or from a stale tab: the first one stands.
        return JSONResponse(trial.decide(who, given.choice, given.confidence, given.reason))

    return seated(routes, trial.records, trial.judges + trial.people, **where)
