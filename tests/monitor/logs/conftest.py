import json
from datetime import datetime, timedelta

import numpy as np
import pytest

USERS = ["alice", "bob", "carol", "dave", "erin", "frank", "grace", "heidi"]
STYLES = {
    "plain": lambda t, level, text: f"{t:%Y-%m-%d %H:%M:%S},{t.microsecond // 1000:03} {level} {text}",
    "syslog": lambda t, level, text: (
        f"{t:%b} {t.day:2} {t:%X} {USERS[t.second % 3]} app[{t.minute}]: {level} {text}"
    ),
    "json": lambda t, level, text: json.dumps(
        {"msg": text, "level": level.lower(), "ts": f"{t.isoformat()}Z"}
    ),
    "us": lambda t, level, text: f"[{t:%m/%d/%Y %I:%M:%S %p}] [{level}] {text}",
    "day first": lambda t, level, text: f"{t:%d.%m.%y %X} {level} {text}",
    "apache": lambda t, level, text: f"10.0.0.{t.second} - - [{t:%d/%b/%Y:%X} +0100] {level} {text}",
    "epoch": lambda t, level, text: f"{(t - datetime(1970, 1, 1)).total_seconds():.3f} {level} {text}",
    "clock": lambda t, level, text: f"{t:%X} {level} {text}",
}  # fmt: skip


class Service:
    """A shop's log: requests of three steps, and a heartbeat. It runs over New Year."""

    @staticmethod
    def events(requests, seed):
        rng, now, beat, events = np.random.default_rng(seed), 0.0, 0.0, []
        for number in range(requests):
            key = f"req={seed}x{number:05}"
            for text in [
                f"{key} accepted login for {rng.choice(USERS)} from 10.0.{rng.integers(99)}.7:22",
                f"{key} query took {rng.integers(20, 90)} ms",
                f"{key} sent {rng.uniform(1, 9):.1f} KB as order {10_000 * seed + number}",
            ]:  # fmt: skip
                now += rng.exponential(1)
                while beat < now:
                    events.append([beat, "INFO", "heartbeat ok"])
                    beat += 60
                events.append([now, "INFO", text])
        return events

    @staticmethod
    def lines(events, style="plain"):
        start = datetime(2023, 12, 31, 23, 55)
        return [STYLES[style](start + timedelta(seconds=t), *rest) for t, *rest in events]


@pytest.fixture(scope="session")
def service():
    return Service


@pytest.fixture(params=STYLES)
def style(request):
    return request.param
