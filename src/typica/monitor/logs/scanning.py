"""One pass over a log's bytes: where its records are, and each one's time, shape and numbers.

A shape is the sequence of a message's words, with one mark for each run of values. Every block
ends with a line feed, so looking one byte past a piece of a line is always safe.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel
from typica.monitor.logs.vocabulary import LEVEL, MONTH, NAMING, PLAIN, UNIT, VALUE, word_table

Array = NDArray[Any]

LINE, START, END, STOP, DATE, CLOCK, TIME_END, FIELD, NEW_DATE = range(9)
"""Columns of a record: its line from 0; where that line starts and ends; where the whole record
stops; where its date and clock start and its time ends, or -1; the field that holds the clock;
whether the date is written otherwise than the one before."""
WORD, VARIABLE, STEM, TRACE = range(4)
"""Kinds of piece. A stem is the letters of a word like eth0; a trace is an exception's name."""

MOST_PIECES = 96
MOST_NUMBERS = 16
RUN = 8
"""A number's place is its piece's position times this, plus its position in the run of values."""

_MOST_LINES = 2000  # Of one record.
_TIME_REACH, _MOST_TIME_BYTES = 120, 48
_LETTER, _DIGIT, _DOT, _SLASH, _AT, _OTHER, _NOT_HEX = (1 << bit for bit in range(7))
_CLASS = np.full(256, _LETTER | _NOT_HEX, np.uint8)
_CLASS[:128] = _OTHER | _NOT_HEX
for _bytes, _class in [
    (bytes(range(33)) + b"=,:;()[]{}\"'`|<>&?", 0),
    (bytes(range(65, 91)) + bytes(range(97, 123)), _LETTER | _NOT_HEX),
    (b"abcdefABCDEF", _LETTER),
    (b"0123456789", _DIGIT),
    (b".", _DOT | _NOT_HEX),
    (b"/\\", _SLASH | _NOT_HEX),
    (b"@", _AT | _NOT_HEX),
]:
    _CLASS[list(_bytes)] = _class
_WORDS = word_table()
_CAUSED, _ERROR, _EXCEPTION, _TRACEBACK, _DURING, _ABOVE = (
    np.frombuffer(text, np.uint8)
    for text in b"Caused by|Error|Exception|Traceback (|During handling|The above e".split(b"|")
)

# Without Numba's runtime, a call counts no references to the arrays that it takes.
_inner, _inlined = kernel(_nrt=False), kernel(_nrt=False, forceinline=True)


@_inlined
def _is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@_inlined
def _integer(data: Array, i: int) -> tuple[float, int]:
    value = 0.0
    while _is_digit(data[np.uintp(i)]):  # An unsigned index needs no check of its sign.
        value, i = 10 * value + (data[np.uintp(i)] - 48), i + 1
    return value, i


@_inlined
def _word_slot(data: Array, start: int, end: int) -> int:
    """Return the word's row in the table, or an empty row."""
    if end - start > 12:
        return 1023
    key = 0
    for i in range(start, end):
        key = (key * 131 + (data[np.uintp(i)] | 32)) & (2**48 - 1)
    slot = key % 1021
    while _WORDS[slot, 0] != key and _WORDS[slot, 0] != 0:
        slot = (slot + 1) % 1021
    return slot


@_inner
def _has(data: Array, at: int, text: Array) -> bool:
    for k in range(len(text)):  # noqa: SIM110
        if at < 0 or data[at + k] != text[k]:
            return False
    return True


@_inner
def _date_start(data: Array, low: int, clock: int) -> int:
    end = clock - 1
    if end <= low or data[end] not in (32, 84, 58, 45, 95):  # One of " T:-_".
        return clock
    while end > low and data[end - 1] in (32, 44):
        end -= 1
    start, seen = end, 0
    while start > max(low, end - 12) and _CLASS[data[start - 1]]:
        start -= 1
        seen |= _CLASS[data[start]]
    if not seen & _DIGIT:
        return clock
    if seen != _DIGIT or end - start in (6, 8):
        return start
    at = start  # A bare number is a day or a year only beside the name of a month.
    for step in range(3):
        while at > low and data[at - 1] in (32, 44):
            at -= 1
        stop = at
        while at > low and _CLASS[data[at - 1]]:
            at -= 1
        if stop - at >= 3 and _WORDS[_word_slot(data, at, at + 3), 1] == MONTH:
            return max(low, at - 3) if step == 0 and end - start == 4 else at
    return clock


@_inlined
def _fraction(data: Array, i: int) -> tuple[float, int]:
    if not (data[i] in (46, 44, 58) and _is_digit(data[i + 1])):
        return 0.0, i
    value, scale, end = 0.0, 1.0, i + 1
    while _is_digit(data[end]):
        if end - i <= 22:  # Later digits change nothing, and would overflow.
            value, scale = 10 * value + (data[end] - 48), 10 * scale
        end += 1
    return value / scale, end


@_inner
def _find_time(data: Array, start: int, end: int, lead: int) -> tuple[float, int, int, int, int]:
    """Return the seconds, where date and clock start, where the time ends, and the clock's field."""
    i, field = start, 0
    while i < min(end, start + _TIME_REACH) and field <= lead:
        if not _is_digit(data[i]):
            field += i > start and data[i] <= 32 and data[i - 1] > 32
            i += 1
            continue
        first, after = _integer(data, i)
        width, alone = after - i, i == start or not _CLASS[data[i - 1]]
        if width <= 2 and data[after] == 58:
            minutes, middle = _integer(data, after + 1)
            if data[middle] == 58 and first < 24 and minutes < 60 and 1 < middle - after <= 3:
                seconds, stop = _integer(data, middle + 1)
                if seconds <= 60 and 1 < stop - middle <= 3:
                    fraction, stop = _fraction(data, stop)
                    at = stop + (data[stop] == 32)
                    if data[at] in (65, 80) and data[at + 1] == 77 and not _CLASS[data[at + 2]]:
                        first, stop = first % 12 + 12 * (data[at] == 80), at + 2
                    elif data[at] in (43, 45):
                        zone, last = _integer(data, at + 1)
                        if last - at == 3 and data[last] == 58:
                            more, last = _integer(data, last + 1)
                            zone = 100 * zone + more
                        if 5 <= last - at <= 6 and zone <= 1400:
                            minutes -= (44.0 - data[at]) * (zone // 100 * 60 + zone % 100)
                            stop = last
                    stop += data[stop] == 90
                    seconds += 3600 * first + 60 * minutes + fraction
                    return seconds, _date_start(data, start, i), i, stop, field
        elif alone and data[i] in (49, 50) and width in (10, 13, 16, 19):  # Since 1970.
            fraction, stop = _fraction(data, after) if data[after] == 46 else (0.0, after)
            if not _CLASS[data[stop]]:
                return (first + fraction) / 10.0 ** (width - 10), i, i, stop, field
        elif i == start and width in (6, 8) and data[after] in (32, 84, 45):
            clock, stop = _integer(data, after + 1)
            if stop - after == 7 and clock < 240_000:
                seconds = clock // 10_000 * 3600 + clock // 100 % 100 * 60 + clock % 100
                return seconds, i, after + 1, stop, field + 1
        i = after
    return np.nan, -1, -1, -1, -1


@_inner
def _exception_name(data: Array, start: int) -> tuple[int, int]:
    """Return the span of the exception that a line of a trace names; it is empty for none."""
    start += 11 * (_has(data, start, _CAUSED) and data[start + 9] == 58 and data[start + 10] == 32)
    end = start
    while _CLASS[data[end]]:
        end += 1
    named = _has(data, end - 5, _ERROR) or _has(data, end - 9, _EXCEPTION)
    return start, end if named and data[end] in (58, 10, 13) else start


@kernel
def find_records(data: Array, ends: Array, lead: int, indents: bool) -> tuple[Array, Array]:
    """Return records and their seconds, given the line feeds; times stand up to field `lead`."""
    records, times = np.empty((len(ends), 9), np.int64), np.empty(len(ends))
    count, start, indented, last_date, last_clock = 0, 0, False, -1, -1
    for line, end in enumerate(ends):
        first, last, after_indent = start, end, indented
        while first < end and data[first] <= 32:
            first += 1
        while last > first and data[last - 1] <= 32:
            last -= 1
        if first < end:
            seconds, date, clock, stop, field = _find_time(data, first, last, lead)
            indented, follows = indents and first > start and clock < 0, False
            if count and clock < 0 and line - records[count - 1, LINE] < _MOST_LINES:
                name, name_end = _exception_name(data, first)
                in_trace = records[count - 1, STOP] > records[count - 1, END]
                follows = indented or (name_end > name and (lead >= 0 or in_trace or name > first))
                follows |= after_indent and data[first] in (125, 93, 41)
                follows |= _has(data, first, _TRACEBACK) | _has(data, first, _DURING)
                follows |= _has(data, first, _ABOVE)
                follows |= after_indent and lead >= 0 and _is_dotted(data, first)
            if follows:
                records[count - 1, STOP] = last
            else:
                same = last_date >= 0 and clock - date == last_clock - last_date
                for k in range(clock - date if same else 0):
                    same &= data[date + k] == data[last_date + k]
                if clock >= 0:
                    last_date, last_clock = date, clock
                records[count, LINE], records[count, START] = line, first
                records[count, END] = records[count, STOP] = last
                records[count, DATE], records[count, CLOCK] = date, clock
                records[count, TIME_END], records[count, FIELD] = stop, field
                records[count, NEW_DATE] = clock >= 0 and not same
                times[count] = seconds
                count += 1
        start = end + 1
    return records[:count], times[:count]


@_inner
def _is_dotted(data: Array, start: int) -> bool:
    """Say whether a line opens like `socket.timeout:` or `KeyboardInterrupt` does."""
    while _CLASS[data[start]]:
        start += 1
    return data[start] in (58, 10, 13)


@_inlined
def _number(data: Array, start: int, end: int) -> float:
    """Return the value of a piece such as -3.5 or 20ms, in base units; NaN for any other."""
    first = start + (data[start] == 45)
    value, i = _integer(data, first)
    if i == first or i - first > 15 or (data[first] == 48 and i - first > 1):
        return np.nan
    if i < end and data[i] == 46:
        fraction, i = _fraction(data, i)
        value += fraction
    if i < end:
        slot = _word_slot(data, i, end)
        value *= _WORDS[slot, 2] if _WORDS[slot, 1] == UNIT else np.nan
    return -value if first > start else value


@_inlined
def _in_address(data: Array, pair: int) -> bool:
    """Say whether two hexadecimal letters stand beside another pair, as in FF:F2:9F."""
    if data[pair + 2] == 58 and _CLASS[data[pair + 3]] and _CLASS[data[pair + 4]]:
        return data[pair + 5] == 58
    return pair > 3 and data[pair - 1] == 58 and data[pair - 4] == 58


@_inlined
def _mixed(key: int, value: int) -> int:
    key = (key ^ value) * 0x100000001B3
    return key ^ (key >> 29)


@kernel
def find_shapes(data: Array, records: Array, header: bool, host: bool) -> tuple[Array, ...]:
    """Return each record's shape, the distinct shapes with their pieces, and the numbers.

    A shape's row holds its key, its first record and the range of its pieces; a piece's its kind
    and span; a number's its record, place and span. Of a `header`, which is all up to the time and
    with `host` one field more, only levels and words of trouble count.
    """
    count = len(records)
    which, shapes = np.empty(count, np.int32), np.empty((count, 4), np.int64)
    pieces = np.empty((min(count * MOST_PIECES, len(data)) + MOST_PIECES, 3), np.int32)
    numbers = np.empty((min(count * MOST_NUMBERS, len(data) // 2) + 1, 4), np.int32)
    values = np.empty(len(numbers))
    table = np.zeros(2 * count + 1, np.int32)
    shape_count = piece_count = number_count = 0
    for record in range(count):
        i, end, stop = records[record, START], records[record, END], records[record, STOP]
        time_start, time_end = records[record, DATE], records[record, TIME_END]
        message = time_end if header else -1
        if host and message >= 0:
            while message < end and data[message] <= 32:
                message += 1
            while data[message] > 32:
                message += 1
        key, used, numbers_before = 0, piece_count, number_count
        run, naming, number_end, words = 0, False, -9, 0
        while i < end and used - piece_count < MOST_PIECES - 8:
            if i == time_start:
                i = time_end
            sort = _CLASS[data[np.uintp(i)]]
            if not sort or (sort & _DOT and data[i + 1] != 47):
                i += 1
                continue
            start, seen = i, 0
            while sort and not (sort & _DOT and data[i + 1] == 46):
                seen, i = seen | sort, i + 1
                sort = _CLASS[data[np.uintp(i)]]
            last = i - (data[i - 1] == 46)
            if last - start == 1 and data[start] == 45:
                continue
            kind, meaning, slot = VARIABLE, float(PLAIN), 0
            if seen & _DIGIT:
                if seen & ~_NOT_HEX == _LETTER | _DIGIT and (seen & _NOT_HEX or last - start < 4):
                    stem = start
                    while _CLASS[data[stem]] & _LETTER:
                        stem += 1
                    if stem - start > 1 and last - stem <= 4 and _integer(data, stem)[1] == last:
                        kind, last = STEM, stem
            elif not (
                seen & _AT
                or (seen & _SLASH and (seen & _DOT or _CLASS[data[start]] & _SLASH))
                or (not seen & _NOT_HEX and last - start >= 8)
                or (not seen & _NOT_HEX and last - start == 2 and _in_address(data, start))
            ):
                slot = _word_slot(data, start, last)
                meaning = _WORDS[slot, 1]
                if meaning != VALUE and not (meaning == MONTH and data[start] < 97):
                    kind = WORD
            if start < message and meaning < LEVEL:
                continue
            if meaning == UNIT and start == number_end + 1:
                if number_count > numbers_before and numbers[number_count - 1, 3] == number_end:
                    values[number_count - 1] *= _WORDS[slot, 2]
                    numbers[number_count - 1, 3] = last
                continue
            if kind == VARIABLE:
                if not run:
                    key, pieces[used, 0], pieces[used, 1] = _mixed(key, 1), kind, start
                    used += 1
                pieces[used - 1, 2] = last
                value = _number(data, start, last)
                if value == value:
                    number_end = last
                    # Ports, parts of a time and the 12 of cron[12] name things and measure nothing.
                    if start > 1 and data[start - 1] in (58, 91):
                        naming |= (
                            _CLASS[data[start - 2]] & (_DIGIT if data[start - 1] == 58 else 255) > 0
                        )
                    naming |= data[i] == 58 and _is_digit(data[i + 1])
                    if not naming and run < RUN and number_count - numbers_before < MOST_NUMBERS:
                        numbers[number_count, 0] = record
                        numbers[number_count, 1] = (used - 1 - piece_count) * RUN + run
                        numbers[number_count, 2], numbers[number_count, 3] = start, last
                        values[number_count] = value
                        number_count += 1
                run, naming = run + 1, False
                continue
            if meaning == LEVEL and not words:  # What stands before the level is still header.
                key, used, number_count = 0, piece_count, numbers_before
            for k in range(start, last):
                key = (key ^ data[np.uintp(k)]) * 0x100000001B3
            key = _mixed(key, 2 + kind)
            pieces[used, 0], pieces[used, 1], pieces[used, 2] = kind, start, last
            naming = meaning == NAMING or (
                last - start > 2
                and data[last - 1] | 32 == 100
                and (data[last - 2] == 73 or (data[last - 2] == 105 and data[last - 3] in (95, 46)))
            )  # Or it ends like userId and user_id.
            used, run, words = used + 1, 0, words + 1
        i, names = end, 0
        while i < stop and names < 4:
            if data[i] == 10 and data[i + 1] > 32:
                start, last = _exception_name(data, i + 1)
                if last > start:
                    for k in range(start, last):
                        key = _mixed(key, data[k])
                    pieces[used, 0], pieces[used, 1], pieces[used, 2] = TRACE, start, last
                    used, names = used + 1, names + 1
            i += 1

        slot = (key >> 8 & 0x7FFFFFFF) % len(table)
        while table[slot] and shapes[table[slot] - 1, 0] != key:
            slot = (slot + 1) % len(table)
        if not table[slot]:
            shapes[shape_count, 0], shapes[shape_count, 1] = key, record
            shapes[shape_count, 2], shapes[shape_count, 3] = piece_count, used
            shape_count, piece_count = shape_count + 1, used
            table[slot] = shape_count
        which[record] = table[slot] - 1
    return (
        which,
        shapes[:shape_count],
        pieces[:piece_count],
        numbers[:number_count],
        values[:number_count],
    )


@kernel
def advance(seconds: Array, latest: float) -> tuple[Array, float, int]:
    """Return the gap before each time, or -1 for none; the latest time; and the jumps backwards.

    A line that is up to 5 minutes late leaves the latest time as it is. Beyond a second or two
    it counts as having no time, or a clock that was set back would look like a burst.
    """
    gaps, jumps = np.full(len(seconds), -1.0), 0
    for i, now in enumerate(seconds):
        if now == now:
            gaps[i] = max(now - latest, 0.0) if latest == latest else 0.0
            if latest - 300 <= now < latest - 2:
                gaps[i] = -1.0
            jumps += now < latest - 300
            if not latest - 300 <= now <= latest:
                latest = now
    return gaps, latest, jumps


@kernel
def written_times(data: Array, records: Array) -> Array:
    """Return the records' times as lines of ASCII."""
    lines, size = np.empty(len(records) * (_MOST_TIME_BYTES + 1), np.uint8), 0
    for record in range(len(records)):
        start = records[record, DATE]
        for i in range(start, min(records[record, TIME_END], start + _MOST_TIME_BYTES)):
            lines[size], size = data[i] if data[i] < 128 else 63, size + 1
        lines[size], size = 10, size + 1
    return lines[:size]
