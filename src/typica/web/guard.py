"""Who may ask what. Every request passes here first.

The token is the first part of the path, so pages use relative addresses. A cookie would also go to
every other port of this machine, and could not keep two roles apart in one browser.
"""

import hashlib
from collections.abc import Collection
from typing import Annotated

from fastapi import Depends
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BODY_BYTES = 256 * 2**10

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    # Not no-referrer, under which browsers send "null" as the Origin of a page's own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def _who(connection: HTTPConnection) -> str:
    return connection.scope["typica.who"]


Who = Annotated[str, Depends(_who)]
"""As a route's parameter: the role to which the link in use was given."""


class Guard:
    """Admit requests that name one of `hosts`, come from our own pages and carry a token."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self.app, self.hosts = app, {host.lower() for host in hosts}
        self._roles: dict[bytes, str] = {}

    def admit(self, token: str, who: str) -> None:
        self._roles[_digest(token)] = who

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        token, slash, _ = scope["path"][1:].partition("/")
        who = self._roles.get(_digest(token))
        answer: ASGIApp | None = self._refusal(Headers(scope=scope), who)
        if answer is None and not slash:
            answer = RedirectResponse(f"/{token}/")
        scope = {**scope, "root_path": f"/{token}", "typica.who": who}
        await (answer or self.app)(scope, receive, send_guarded)

    def _refusal(self, headers: Headers, who: str | None) -> Response | None:
        host = headers.get("host", "").lower()
        # The port is free to differ, so that the page can be reached through a tunnel.
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if name not in self.hosts:
            return PlainTextResponse("This server does not go by that name.", 403)
        if headers.get("origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if who is None:
            return PlainTextResponse("Open the whole link that typica printed.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("State the length of the request.", 411)
        if int(headers.get("content-length", 0)) > MOST_BODY_BYTES:
            return PlainTextResponse(f"A request holds at most {MOST_BODY_BYTES:,} bytes.", 413)
        return None


def _digest(token: str) -> bytes:
    # The time that a look-up by digest takes says nothing about the token.
    return hashlib.sha256(token.encode(errors="replace")).digest()
