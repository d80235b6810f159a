"""A link for each seat of a trial, which stays the same when the trial is stopped and resumed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from fastapi import APIRouter

from typica.base.errors import InputError
from typica.storage.records import Records
from typica.web.server import LOOPBACK, Server, new_token

_LINKS = "links"
_SINGLE_LINK = "link"  # Files of games from format 1 hold one such record for each person.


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
    with records.opening():
        before = {seat: own.body["token"] for seat, own in records.latest(_SINGLE_LINK).items()}
        last_port = 0
        for record in records.read(_LINKS):
            before, last_port = before | record.body["tokens"], int(record.body["port"])
    try:
        server = Server(routes, port=port or last_port, host=host, names=names)
    except InputError:
        if port or not last_port:
            raise
        server = Server(routes, host=host, names=names)
    tokens = {seat: before.get(seat) or new_token() for seat in seats}
    links = {seat: server.link(seat, token) for seat, token in tokens.items()}
    with server:
        if server.port != last_port or tokens.keys() - before.keys():
            records.add(_LINKS, "", {"port": server.port, "tokens": tokens})
        yield Seated(server, links)
