"""The drift detector's verdict on a batch, in the user's column names."""

from typica.base.wording import listed, percent, shortened
from typica.calibration.tail import Floats
from typica.monitor.table.normal import TableNormal
from typica.oneclass.drift.batch import movement

_MOST_ROWS, _MOST_CELLS = 2000, 200_000


def moved_in_words(
    normal: TableNormal, position: int, new: Floats, places: Floats, doubt: float
) -> str | None:
    """Say how a group's shuffled `new` rows have moved from its good rows, if they have."""
    group, features = normal.groups[position], normal.schema.features
    size = max(100, min(_MOST_ROWS, _MOST_CELLS // len(features)))
    good = group.good[: size * 3 // 2]
    moved = movement(good, new[:size], places[:size], normal.schema.categorical, doubt)
    if moved is None:
        return None
    names = listed([features[column].name for column in moved.columns])
    if moved.change == "relation":
        how = f"how {names} " + ("go together" if moved.columns[1:] else "goes with the rest")
    else:
        mix = any(features[column].levels is not None for column in moved.columns)
        how = f"the {'mix' if mix else moved.change} of {names}"
    where = f" for {shortened(group.label)}" if group.label else ""
    when = f", in about the last {percent(moved.tail)} of the rows" if moved.tail else ""
    return f"The process has moved{where}{when}. The clearest change is in {how}."
