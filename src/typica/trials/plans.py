"""A trial's design is stored before its first verdict, and holds for all that follow."""

import json
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from typica.base.errors import InputError
from typica.base.wording import listed
from typica.storage.records import VERDICT, Records, as_json

PLAN, START = "plan", "start"
MOST_SEATS = 2000


def check_count(name: str, value: Any, least: int = 1, most: int = MOST_SEATS) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value}.")
    return int(value)


def seats(role: str, count: int) -> list[str]:
    return [f"{role} {number}" for number in range(1, count + 1)]


def stored_plan(records: Records) -> dict[str, Any]:
    if not (plans := records.read(PLAN)):
        raise InputError(f"{records.path}: no trial was begun in this file. Run one first.")
    return plans[-1].body


def settle_plan(records: Records, design: Mapping[str, Any], size: Mapping[str, int]) -> None:
    """Store the plan, or check it against the stored one. Only the size may change, upwards."""
    plan, earlier = json.loads(as_json({**design, **size})), records.read(PLAN)
    before = earlier[-1].body if earlier else plan
    changed = [name for name in design if before.get(name) != plan[name]]
    changed += [name for name in size if plan[name] < before[name]]
    if changed and not (records.read(VERDICT) or records.read(START)):
        for record in records.read():  # Nobody has played yet, so the design is still open.
            records.withdraw(record)
    elif changed:
        raise InputError(
            f"{records.path}: this trial was begun with other settings for {listed(changed)}. "
            "Give the same ones to go on with it, or name a new file with --records."
        )
    if not earlier or plan != before:
        records.add(PLAN, "", plan)


def growth_remarks(records: Records) -> list[str]:
    first = next(iter(records.read(VERDICT)), None)
    if first is None or not records.read(PLAN, after=first.id):
        return []
    return ["The trial was enlarged after verdicts came in, which makes a chance finding likelier."]
