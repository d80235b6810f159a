"""A link for each seat of a trial, which stays the same when the trial is stopped and resumed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from fastapi import APIRouter

from typica.base.errors import InputError
from typica.storage.records import Records
from typica.web.server import LOOPBACK, Server, new_token

_LINKS = "links"


class Seated(NamedTuple):
    server: Server
    links: dict[str, str]
    """By seat."""


@contextmanager
def seated(
    routes: APIRouter,
    records: Records,
    seats: Sequence[str],
    *,
    host: str = LOOPBACK,
    port: int = 0,
    names: Sequence[str] = (),
) -> Iterator[Seated]:
    """Serve `routes`. Port 0 takes the trial's last port if that is free, or else any."""
    stored = records.read(_LINKS)
    before: dict[str, Any] = stored[-1].body if stored else {"port": 0, "tokens": {}}
    try:
        server = Server(routes, port=port or before["port"], host=host, names=names)
    except InputError:
        if port or not before["port"]:
            raise
        server = Server(routes, host=host, names=names)
    with server:
        tokens = {seat: before["tokens"].get(seat) or new_token() for seat in seats}
        if (now := {"port": server.port, "tokens": tokens}) != before:
            records.add(_LINKS, "", now)
        yield Seated(server, {seat: server.link(seat, token) for seat, token in tokens.items()})
