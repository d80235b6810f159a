"""How a table holds curves: one in each row, one in each column, or one point in each row."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import counted, listed, quoted
from typica.io.chunk import Chunk, is_made_up, match_names
from typica.io.roles import name_words
from typica.io.table import Table
from typica.modes.curves import Floats

CURVE_WORDS = frozenset(
    {"curve", "stroke", "beat", "heartbeat", "shot", "sweep", "spectrum", "waveform", "trace"}
)
SUBJECT_WORDS = frozenset(
    {"subject", "patient", "child", "cycle", "run", "trial", "sample", "specimen", "day"}
)
CLOCK = r"^(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?$"

_TIME_WORDS = (
    *("t", "time", "timestamp", "datetime", "zeit", "ms", "seconds", "wavelength", "wavenumber"),
    *("frequency", "argvals", "age", "minute", "hour", "step", "visit", "week", "month", "day"),
    *("date", "year", "angle", "position", "depth", "distance", "x"),
)
_PLACE = re.compile(r"(\D*?)([+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?)(\D*)")
_MOST_CHANNELS = 32
_FEWEST_COLUMN_CURVES = 5


@dataclass
class Form:
    """Which columns of a table mean what."""

    layout: Literal["wide", "long", "columns"]
    columns: list[str]
    """Those that hold values; in wide form, by position and then by channel."""
    channels: list[str]
    id: str | None = None
    time: str | None = None
    by: str | None = None
    positions: Floats | None = None
    """In wide form, where the header gives them."""
    unused: list[str] = field(default_factory=list)
    scale: str = ""
    """'clock' for times of day, held in hours; 'dates' for time stamps, held in `unit`."""
    unit: str = ""
    from_start: bool = False
    """Whether each curve's time counts from its own first point."""

    @property
    def axis_name(self) -> str:
        if self.from_start:
            return f"{self.unit or self.time} from the start"
        return self.time or self.unit


def words_of(name: str) -> list[str]:
    return [word for word in name_words(name) if word not in ("", "#")]


def time_column(names: Sequence[str]) -> str | None:
    """Return the column whose name most suggests a curve's axis."""
    firsts = {(words_of(name) or [""])[0]: name for name in reversed(names)}
    return next((firsts[word] for word in _TIME_WORDS if word in firsts), None)


def header_runs(names: Sequence[str]) -> dict[tuple[str, str], dict[float, str]]:
    """Group the names that hold a number by what stands before and after it; longest first."""
    runs: dict[tuple[str, str], dict[float, str]] = defaultdict(dict)
    for name in names:
        if ":" in name and (clock := re.match(CLOCK, name)):
            hours = sum(float(part or 0) / 60**i for i, part in enumerate(clock.groups()))
            runs["", ":"][hours] = name
        elif (found := _PLACE.fullmatch(name)) and not is_made_up(name):
            position = float(found[2].replace(",", "."))
            if abs(position) < 1e100:
                runs[found[1].lower(), found[3].lower()][position] = name
    return dict(sorted(runs.items(), key=lambda run: -len(run[1])))


def find_form(
    parts: Sequence[Chunk],
    id: str | None = None,
    time: str | None = None,
    by: str | None = None,
    ignore: Sequence[str] = (),
) -> Form:
    """Tell the form from the first of `parts`, which holds one chunk for each file."""
    table = Table([parts[0]])
    id, time, by = (
        None if name is None else table.find(name, option)
        for name, option in [(id, "--id"), (time, "--time"), (by, "--by")]
    )
    taken = {id, time, by, *(table.find(name, "--ignore") for name in ignore)}
    names = [name for name in table.names if name not in taken]
    lead = time or time_column(names[:1])
    runs = header_runs(names)
    form = None
    if lead and not id and len(parts) == 1 and not any(key[0] == "" for key in runs):
        form = _by_columns(table, lead, [name for name in names if name != lead])
    if form is None and time is None and not (lead and len(parts) > 1 and len(names) < 8):
        form = _wide_by_header(runs, len(names))
    if form is None and len(names) <= _MOST_CHANNELS:
        form = _long(table, names, id, time, several_files=len(parts) > 1)
    if form is None:
        numeric = _numeric(table, names)
        if len(numeric) < 3 or time is not None:
            raise InputError(
                f"{table.name}: found no curves. Give one curve in each row, under a header of "
                "positions, or the columns id, t and value; --id and --time name other ones."
            )
        form = Form("wide", numeric, [""])
    form.by, used = by, {*form.columns, form.id, form.time}
    spare = [name for name in names if name not in used and table.type_of(name) != "empty"]
    if form.layout == "wide":
        form.id = id or _naming_column(table, spare)
    form.unused = [name for name in spare if name != form.id]
    return form


def form_like(known: Form, chunk: Chunk) -> Form:
    """Find the form of new curves, which need not be laid out as the `known` ones were."""
    present = chunk.frame.columns
    wanted = [*known.columns, *filter(None, [known.time, known.id, known.by])]
    found = match_names(wanted, present)
    if known.by is not None and known.by not in found:
        raise InputError(f"{chunk.name}: the column {quoted(known.by)} is missing. Add it.")
    id, time, by = (found.get(name or "") for name in (known.id, known.time, known.by))
    others = [name for name in present if name not in found.values()]
    if known.layout == "columns" and time:
        columns = _numeric(Table([chunk]), [name for name in present if name != time])
        return replace(known, columns=columns, time=time)
    if known.columns and all(name in found for name in known.columns) and (time or not known.time):
        if known.layout == "long":
            id = id or _id_column(Table([chunk]), others, guess=known.id is not None)
        # More positions in the header mean longer curves, which must not be cut to fit.
        if known.layout == "long" or (chunk.named and not header_runs(others)):
            columns = [found[name] for name in known.columns]
            return replace(known, columns=columns, id=id, time=time, by=by)
    if known.layout == "long" and time:
        missing = listed([quoted(name) for name in known.columns if name not in found])
        raise InputError(f"{chunk.name}: the good curves had {missing}, and this lacks it. Add it.")
    form = find_form([chunk], id, None, by, [found.get(n, n) for n in known.unused if n in present])
    if len(form.channels) != len(known.channels):
        raise InputError(
            f"{chunk.name}: its curves have {counted(len(form.channels), 'channel')}, and the "
            f"good ones had {len(known.channels)}. Give the same columns."
        )
    if form.layout == "wide" and form.positions is None:
        form.positions = positions_like(known, len(form.columns), chunk.name)
    return replace(form, from_start=known.from_start, unit=known.unit)


def positions_like(known: Form, count: int, where: str) -> Floats | None:
    """Place `count` values that came with no positions."""
    if known.positions is None or len(known.positions) == count:
        return known.positions
    if np.array_equal(known.positions, np.arange(len(known.positions))):
        return None
    raise InputError(
        f"{where}: its curves have {count} values and no positions, and the good ones had "
        f"{len(known.positions)}. Add a header with the position of each value."
    )


def _wide_by_header(runs: dict[tuple[str, str], dict[float, str]], width: int) -> Form | None:
    if not runs:
        return None
    (before, after), longest = next(iter(runs.items()))
    alike = {key: run for key, run in runs.items() if run.keys() == longest.keys()}
    if len(longest) < 3 or 2 * len(longest) * len(alike) < width or (before and len(longest) < 6):
        return None
    positions = sorted(longest)
    names = [(key[0] + key[1]).strip(" _-.") for key in alike] if len(alike) > 1 else [""]
    clock = after == ":"
    return Form(
        "wide",
        [run[position] for position in positions for run in alike.values()],
        names,
        positions=np.array(positions),
        scale="clock" * clock,
        unit="" if clock or len(alike) > 1 else after.strip(" _()[]"),
    )


def _by_columns(table: Table, time: str, names: list[str]) -> Form | None:
    if len(names) < _FEWEST_COLUMN_CURVES or table.type_of(time) != "number":
        return None
    steps, numeric = np.diff(_finite(table, time)), _numeric(table, names)
    if len(steps) < 3 or len(numeric) < _FEWEST_COLUMN_CURVES:
        return None
    return Form("columns", numeric, [""], time=time) if _one_way(steps) else None


def _finite(table: Table, name: str) -> Floats:
    return np.clip(table.numbers(name).values, -1e300, 1e300)


def _one_way(steps: Floats) -> bool:
    return bool((steps > 0).all() or (steps < 0).all())


def _long(
    table: Table, names: list[str], id: str | None, time: str | None, several_files: bool
) -> Form | None:
    if id is None:
        named = time or time_column(names)
        others = [name for name in names if name != named]
        id = _id_column(table, others, guess=not several_files and bool(named or len(names) <= 3))
    names = [name for name in names if name != id]
    time = time or (time_column(names) if len(names) > 1 else None)
    if id is None and not (time and (several_files or len(names) <= 2)):
        return None
    if id is not None and time is None and not _repeats(table.text(id)):
        return None
    numeric = _numeric(table, [name for name in names if name != time])
    if time is None and id is not None and len(numeric) > 1:
        steps = np.diff(_finite(table, numeric[0]))[_same_as_next(table.text(id))]
        if _one_way(steps):
            time = numeric.pop(0)
    # Row numbers, as pandas and R save them.
    numeric = [name for name in numeric if not (name == "column 1" and table.parts[0].named)]
    if not numeric:
        return None
    scale = ""
    if time is not None and table.type_of(time) != "number":
        clock = table.text(time).drop_nulls().str.contains(CLOCK).all()
        if not clock and table.type_of(time) != "date":
            raise InputError(
                f"{table.name}: column {quoted(time)} holds neither numbers nor times. "
                "Name the curves' axis with --time."
            )
        scale = "clock" if clock else "dates"
    return Form("long", numeric, numeric, id, time, scale=scale)


def _id_column(table: Table, names: Sequence[str], guess: bool) -> str | None:
    for words in CURVE_WORDS, {"id"}, SUBJECT_WORDS:
        for name in names:
            if not words.isdisjoint(words_of(name)) and _repeats(table.text(name)):
                return name
    for name in names[:2] if guess else ():
        whole = table.type_of(name) != "number" or not (_finite(table, name) % 1 > 0).any()
        if whole and _repeats(table.text(name)) and _same_as_next(table.text(name)).mean() > 0.5:
            return name
    return None


def _repeats(cells: pl.Series) -> bool:
    return 0 < cells.drop_nulls().n_unique() <= 0.7 * len(cells)


def _same_as_next(cells: pl.Series) -> np.ndarray:
    return np.diff(cells.forward_fill().rle_id().to_numpy()) == 0


def _numeric(table: Table, names: Sequence[str]) -> list[str]:
    """Return the columns of numbers; in a run of these, an empty one is a gap."""
    types = [table.type_of(name) for name in names]
    places = [i for i, kind in enumerate(types) if kind == "number"] or [0]
    inner = range(places[0], places[-1]) if len(places) > _MOST_CHANNELS else ()
    return [
        name
        for i, (name, kind) in enumerate(zip(names, types, strict=True))
        if kind == "number" or (kind == "empty" and i in inner)
    ]


def _naming_column(table: Table, names: Sequence[str]) -> str | None:
    distinct = [name for name in names if table.text(name).n_unique() > 0.7 * len(table)]
    named = [name for name in distinct if not is_made_up(name)]
    return next(iter([n for n in distinct if "id" in words_of(n)] or named or distinct), None)
