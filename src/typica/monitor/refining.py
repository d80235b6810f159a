"""`Monitor.refine`: a new model that has learned from verdicts on findings."""

import os
from copy import copy
from typing import TYPE_CHECKING, Any

from typica.base.errors import InputError
from typica.base.wording import counted
from typica.calibration.conformal import SMALLEST_P
from typica.io.chunk import ReadOptions
from typica.io.sources import list_files
from typica.monitor.kind import Request
from typica.monitor.table.normal import TableNormal
from typica.monitor.table.relearning import relearn_table
from typica.monitor.verdicts import Inspected, given_cases, is_review_file, stored_cases

if TYPE_CHECKING:
    from typica.monitor.monitor import Monitor


def refine(monitor: "Monitor", verdicts: Any, new: Any = None, **options: Any) -> "Monitor":
    """Return a new monitor: dismissed items join the good ones, and faults shape the score.

    Parameters
    ----------
    verdicts : path, dict, table or sequence
        The file that `typica review` wrote; a dict from item to "fault", "fine" or "unsure"; a
        table with the columns `item` and `verdict`; or one verdict, or None, for each item.
        True stands for "fault" and False for "fine".
    new : optional
        The data that was checked. A review's file holds its rows, and needs none.
    **options
        `encoding`, `sheet`, `header`, `decimal` and `day_first`, for reading `new`.

    Examples
    --------
    >>> import typica
    >>> monitor = typica.learn({"pressure": [2.1, 2.4, 2.2, 2.9, 2.6, 3.0, 2.5, 2.7, 2.3, 2.8]})
    >>> new = {"pressure": [9.4, -7.0]}
    >>> monitor.refine(["fine", "fault"], new).check(new).table["flagged"].to_list()
    [False, True]
    """
    normal = monitor.normal
    if not isinstance(normal, TableNormal):
        raise InputError(
            f"Only models of tables learn from verdicts, and this one is of the kind {normal.kind!r}. "
            "Add the dismissed items to the good examples and run 'typica learn' again."
        )
    if is_review_file(verdicts):
        cases = stored_cases(verdicts)
    elif new is not None:
        request = Request(new, ReadOptions(**options), SMALLEST_P)
        cases = given_cases(verdicts, Inspected(normal, request))
    else:
        list_files(verdicts, None)  # A misspelt name is the likelier slip.
        raise InputError(
            "These verdicts only name their items. Also give the data that was checked."
        )

    settled = [case for case in cases if case.verdict != "unsure"]
    usable = [case for case in settled if case.cells is not None]
    unusable = (
        f"{counted(len(settled) - len(usable), 'verdict')} on rows that are malformed, empty or of "
        "an unknown group could not be used; such rows are always flagged."
    )
    if not usable:
        cause = unusable if settled else "No finding is marked as a fault or as fine."
        raise InputError(f"There is nothing to learn from. {cause}")
    refined = copy(monitor)
    refined.normal = relearn_table(normal, usable)
    refined.normal.notes += [unusable] * (len(usable) < len(settled))
    read = [
        *list_files(new, None),
        *([verdicts] if isinstance(verdicts, str | os.PathLike) else []),
    ]
    refined._inputs, refined._files = [*monitor._inputs, *map(os.path.abspath, read)], []
    return refined
