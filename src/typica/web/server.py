"""Starting and stopping a server for a set of routes."""

import ipaddress
import secrets
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self

import uvicorn
from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.web.guard import Guard

LOOPBACK = "127.0.0.1"


class Server:
    """Serve `routes`, from a thread, to those who hold a link. Use it in a `with` block.

    A route that raises `InputError` answers 400 with the message as plain text.

    Parameters
    ----------
    port : int
        0 takes a free one.
    host : str
        The address to listen on. Anything but loopback lets other machines in, unencrypted.
    names : sequence of str
        Further host names to answer to. Links use the first.
    """

    def __init__(
        self, *routes: APIRouter, port: int = 0, host: str = LOOPBACK, names: Sequence[str] = ()
    ) -> None:
        app = FastAPI(openapi_url=None)
        for router in routes:
            app.include_router(router)
        for error in InputError, HTTPException, RequestValidationError:
            app.add_exception_handler(error, _in_plain_words)
        self._socket = _listen(host, port)
        address, self.port = self._socket.getsockname()[:2]
        everywhere = ipaddress.ip_address(address).is_unspecified
        own = socket.gethostname() if everywhere else f"[{host}]" if ":" in host else host
        self.name = [*names, own][0]
        self._guard = Guard(app, [*names, own, LOOPBACK, "localhost", "[::1]"])
        config = uvicorn.Config(
            self._guard,
            log_config=None,
            access_log=False,  # Paths hold tokens.
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[self._socket]], daemon=True)

    def link(self, who: str = "", token: str | None = None) -> str:
        """Return a link for the role `who`. Give a stored `token` to keep it over a restart.

        Do that before the `with` block: pages that were left open call as soon as it begins.
        """
        token = token or new_token()
        self._guard.admit(token, who)
        return f"http://{self.name}:{self.port}/{token}/"

    def wait(self, until: Callable[[], bool] = lambda: False) -> None:
        """Serve until Ctrl-C, or until the condition holds."""
        with suppress(KeyboardInterrupt):
            while self._thread.is_alive() and not until():
                time.sleep(0.1)

    def __enter__(self) -> Self:
        self._thread.start()
        while self._thread.is_alive() and not self._server.started:
            time.sleep(0.005)
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()


def new_token() -> str:
    return secrets.token_hex(16)


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"A port lies between 0 and 65535, and {port} does not.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port} of {quoted(host)} ({error.strerror}). Choose another."
        ) from None
    # Connections inherit this; without it each answer waits 40 ms for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _in_plain_words(_: Request, error: Exception) -> PlainTextResponse:
    if isinstance(error, HTTPException):
        return PlainTextResponse(error.detail, error.status_code)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return PlainTextResponse(f"{first['loc'][-1]!r}: {first['msg']}.", 422)
    return PlainTextResponse(str(error).encode(errors="replace"), 400)
