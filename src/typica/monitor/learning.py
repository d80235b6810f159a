"""`typica.learn`: choose the kind, and let it learn."""

import importlib
import os
from collections.abc import Iterable, Mapping
from typing import Any

from typica.base.errors import InputError, one_of
from typica.base.files import PathLike
from typica.calibration import check_rate
from typica.io.chunk import ReadOptions
from typica.monitor.kind import Examples
from typica.monitor.monitor import Monitor

KINDS = ("images", "logs", "sessions", "documents", "curves", "series", "table")
"""Packages under `monitor`, in the order in which they may claim the examples."""


def learn(
    good: Any,
    kind: str | None = None,
    false_alarms: float = 0.01,
    *,
    ignore: str | Iterable[str] = (),
    id: str | None = None,
    type: Mapping[str, str] | None = None,
    by: str | None = None,
    time: str | None = None,
    session: str | None = None,
    detector: Any = None,
    backbone: PathLike | None = None,
    align: bool = False,
    drop_suspects: bool = False,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Monitor:
    """Learn what normal looks like from good examples alone.

    Parameters
    ----------
    good : path, glob, folder, list of these, pandas or Polars frame, or NumPy array
    kind : str, optional
        The kind of data; by default it is told from the examples.
    false_alarms : float
        The share of good items that `check` may flag.
    ignore : str or list of str
        Columns to leave out.
    id, time : str, optional
        The columns that name a row and give its time.
    type : dict, optional
        Column name to "number", "category", "boolean", "date", "text", "id" or "time".
    by : str, optional
        Learn a separate normal for each value of this column.
    session : str, optional
        For logs: a regular expression that finds the key of a line's session.
    detector : str or estimator, optional
        A detector of `typica.oneclass` to use in place of the default.
    backbone : str or path, optional
        For photos: the pretrained network, by its name on huggingface.co or its folder.
    align : bool
        For photos of parts in a fixture: register them, so that place matters too.
    drop_suspects : bool
        Leave out the good items that look unlike the rest.
    seed : int
        Decides how items are held out for calibration.
    encoding, sheet, header, decimal, day_first : optional
        Settle what a file leaves open: its text encoding, its sheet, whether it has a header,
        its decimal mark ("." or ","), and whether 01/02/2024 starts with the day.

    Examples
    --------
    >>> pump = {"pressure": [2.1, 2.4, 2.2, 2.9, 2.6, 3.0, 2.5, 2.7, 2.3, 2.8]}
    >>> learn(pump).check({"pressure": [2.5, 9.4]}).table["reason"].to_list()
    [None, 'pressure 9.4 is far above the usual 2.1 to 3']
    """
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    examples = Examples(
        good,
        ReadOptions(encoding, sheet, header, decimal, day_first),
        false_alarms=check_rate(false_alarms),
        ignore=[ignore] if isinstance(ignore, str) else list(ignore),
        id=id,
        types=type or {},
        by=by,
        time=time,
        session=session,
        detector=detector,
        backbone=backbone,
        align=align,
        drop_suspects=drop_suspects,
        seed=seed,
    )
    examples.head_only = all(map(os.path.isfile, examples.files))
    kind, why = _choose_kind(kind, examples)
    if kind != "table":  # Only a table can be sampled as it streams by.
        examples.head_only = False
        if "table" in vars(examples) and not examples.table.complete:
            del examples.table
    if kind != "images":
        examples.refuse(kind, "backbone", "align")
    return Monitor(_package(kind).learn(examples), examples.false_alarms, why, examples.files)


def _package(kind: str) -> Any:
    return importlib.import_module(f"typica.monitor.{kind}")


def _choose_kind(kind: str | None, examples: Examples) -> tuple[str, str]:
    """Return the kind and, unless the user named it, why it is that one."""
    if kind is None:
        claims = ((name, _package(name).claims(examples)) for name in KINDS)
        return next((name, why) for name, why in claims if why is not None)
    return one_of(kind, KINDS, "kind"), ""
