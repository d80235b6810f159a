"""The one loop that learning, checking and streaming all run: a row in, its strangeness out.

A signal is a channel, or what is left of one once its partners are accounted for, less its cycle.
Its features are trailing means against the good level, the same means against slow references,
the surprise of each step, the recent size of that surprise, and runs of equal or absent values.
"""

import numpy as np

from typica.base.kernel import kernel
from typica.calibration.tail import Floats
from typica.monitor.series import layout as at
from typica.monitor.series.layout import HUGE, USUAL, WINDOWS

_LATE_STEPS = 16  # A row further back in time than this starts a new run.
_DAY = 86_400.0

# Without Numba's runtime, a call counts no references to the arrays that it takes.
_inner, _inlined = kernel(_nrt=False), kernel(_nrt=False, forceinline=True)


@kernel
def track(
    rows: Floats, groups: Floats, traits: Floats, profiles: Floats, memory: Floats, results: Floats
) -> None:
    """Fill `results` for `rows`, which are in time order, and move `memory` and `groups` on."""
    features = np.empty((len(traits), at.FEATURES + 3))
    for i in range(len(rows)):
        g = int(rows[i, at.GROUP])
        first, end = int(groups[g, at.FIRST_SIGNAL]), int(groups[g, at.END_SIGNAL])
        time = groups[g, at.LAST_TIME] if np.isnan(rows[i, at.TIME]) else rows[i, at.TIME]
        steps = _pass_time(groups, g, rows[i, at.TIME])
        age = groups[g, at.AGE]
        strangest = 0.01  # So that rows with nothing to show all tie.
        for s in range(first, end):
            reading = 0.0
            for term in range(at.MOST_TERMS):
                if traits[s, at.WEIGHTS + term] != 0:
                    value = rows[i, at.VALUES + int(traits[s, at.CHANNELS + term])]
                    value = HUGE if value > HUGE else -HUGE if value < -HUGE else value
                    reading += traits[s, at.WEIGHTS + term] * value
            base = memory[s, at.ADAPTED]
            if traits[s, at.PERIOD]:
                base += _cycle(traits, s, profiles, time, rows[i, at.CLOCK_SHIFT], reading - base)
            allowed = drift_allowed(traits[s, at.TREND], traits[s, at.WANDER], age)
            _advance(traits, memory, features, s, reading, reading - base, steps, allowed)
            worst = 0.0
            for f in range(at.FEATURES):
                score = _score(traits, s, f, features[s, f], allowed)
                worst = score if score > worst else worst
            features[s, -3], features[s, -2], features[s, -1] = worst, base, allowed
            strangest = max(strangest, worst)

        strangest /= groups[g, at.MARGIN]
        results[i, at.STRANGENESS], results[i, at.ROW_AGE] = strangest, age
        results[i, at.INCIDENT] = 0
        if strangest >= groups[g, at.THRESHOLD] * (1 - 1e-9):
            limit = min(strangest, groups[g, at.THRESHOLD]) * groups[g, at.MARGIN] * (1 - 1e-9)
            _blame(traits, features, first, end, limit, results, i)
        if strangest > groups[g, at.THRESHOLD] or rows[i, at.FAULT]:
            if groups[g, at.QUIET] >= at.QUIET_ROWS:
                groups[0, at.INCIDENT_COUNT] += 1
                groups[g, at.CURRENT_INCIDENT] = groups[0, at.INCIDENT_COUNT]
            groups[g, at.QUIET], results[i, at.INCIDENT] = 0, groups[g, at.CURRENT_INCIDENT]
            continue
        groups[g, at.QUIET] += 1
        if groups[g, at.ADAPT_RATE] and groups[g, at.QUIET] > at.QUIET_ROWS and steps >= 0:
            for s in range(first, end):
                # Against the centre of the longest mean, which skew does not pull aside.
                off = features[s, at.LEVEL] - traits[s, at.CENTRE + int(traits[s, at.DEPTH]) - 1]
                if not np.isnan(off):
                    _shift(memory, s, groups[g, at.ADAPT_RATE] * off)


@kernel
def trace(readings: Floats, values: Floats, steps: Floats, traits: Floats, every: int) -> Floats:
    """Return the features of one signal at every so many rows; `values` lack the cycle."""
    memory, features = np.zeros((1, at.MEMORY)), np.empty((1, at.FEATURES))
    kept = np.empty((at.FEATURES, (len(values) + every - 1) // every))
    signal = np.int64(0)  # For a literal 0, `_advance` would be compiled a second time.
    for i in range(len(values)):
        _advance(traits, memory, features, signal, readings[i], values[i], steps[i], 0.0)
        column = i // every
        if i == column * every:
            for f in range(at.FEATURES):
                kept[f, column] = features[0, f]
        for f in range(at.STUCK, at.FEATURES):
            if features[0, f] > kept[f, column]:
                kept[f, column] = features[0, f]
    return kept


@kernel
def drift_allowed(trend: float, wander: float, age: float) -> float:
    """How far a level may have moved `age` spans of good data after their end."""
    return trend * age + wander * np.sqrt(age)


@kernel
def clocks_go_back(earlier: float, later: float, step: float) -> bool:
    """Say whether the second of two local times follows the first at the end of summer time."""
    sunday_night = (later + 4 * _DAY) % (7 * _DAY) < 4 * 3600
    whole_hour = later % 3600 <= step and 3600 - 2 * step <= earlier - later <= 3600
    return sunday_night and whole_hour


@_inlined
def _pass_time(groups: Floats, g: int, time: float) -> float:
    """Return the steps since the last row: infinite for a new run, negative for a late row."""
    opening, groups[g, at.OPENING] = groups[g, at.OPENING], 0
    step, span, last = groups[g, at.STEP], groups[g, at.SPAN], groups[g, at.LAST_TIME]
    steps = (time - last) / step
    if np.isnan(steps):
        steps = -np.inf if opening else 1.0
    elif steps < 0 and not opening:
        if groups[g, at.DATED] and clocks_go_back(last, time, step):
            steps = 1.0
        elif steps >= -_LATE_STEPS:
            return -1.0
    if not np.isnan(time):
        groups[g, at.LAST_TIME] = time
    spans = steps / span
    if steps < 0:
        spans = (time - groups[g, at.END_TIME]) / step / span
        groups[g, at.AGE], steps, spans = 0.0, np.inf, spans if spans > 0.25 else 0.25
    # Nobody saw the machine run through a long gap, so it earns less room for drift.
    groups[g, at.AGE] += spans if spans < 1 else np.sqrt(spans)
    if steps > WINDOWS[-1]:
        groups[g, at.QUIET] = at.QUIET_ROWS
    return steps


@_inlined
def _cycle(
    traits: Floats, s: int, profiles: Floats, time: float, clock_shift: float, value: float
) -> float:
    """Return the cycle's part. After a clock change it may follow either clock, or the sun."""
    if np.isnan(time):
        return 0.0
    low, high, bins, first = np.inf, -np.inf, int(traits[s, at.BINS]), int(traits[s, at.FIRST_BIN])
    for reading in range(2 if clock_shift else 1):
        turns = (time + reading * clock_shift) / traits[s, at.PERIOD]
        place = (turns - np.floor(turns)) * bins
        left = profiles[first + int(place) % bins]
        part = left + (place - int(place)) * (profiles[first + (int(place) + 1) % bins] - left)
        low, high = min(low, part), max(high, part)
    value -= traits[s, at.CENTRE]
    return high if value > high else value if value > low else low


@_inlined
def _score(traits: Floats, s: int, f: int, value: float, allowed: float) -> float:
    """Return how many scales a feature lies from its centre; NaN where it has no value yet."""
    off = value - traits[s, at.CENTRE + f]
    scale = traits[s, at.ABOVE + f] if off > 0 else traits[s, at.BELOW + f]
    return (abs(off) - (allowed if f < at.CHANGE else 0.0)) / scale


@_inner
def _advance(
    traits: Floats,
    memory: Floats,
    features: Floats,
    s: int,
    reading: float,
    value: float,
    steps: float,
    allowed: float,
) -> None:
    for f in range(at.FEATURES):
        features[s, f] = np.nan
    features[s, at.LEVEL] = value
    if steps < 0:  # Everything remembered is later than this row, so it is judged alone.
        return
    if steps > WINDOWS[-1]:
        memory[s, at.REPEATS] = memory[s, at.EMPTIES] = memory[s, at.UNREST_COUNT] = 0
        memory[s, at.SIDE] = 0
    waited = memory[s, at.WAITED] = memory[s, at.WAITED] + steps
    if np.isnan(value):
        features[s, at.SILENT] = memory[s, at.EMPTIES] = memory[s, at.EMPTIES] + 1
        return
    repeated = reading == memory[s, at.LAST_READING] and reading != traits[s, at.IDLE]
    repeats = memory[s, at.REPEATS] + 1 if repeated else 1.0
    features[s, at.STUCK] = memory[s, at.REPEATS] = repeats
    memory[s, at.LAST_READING], memory[s, at.EMPTIES] = reading, 0
    if waited > 2.5:
        if _score(traits, s, at.LEVEL, value, allowed) > 4 * USUAL:
            return  # A wild value is no start for a history.
        for k in range(len(WINDOWS)):
            if waited > WINDOWS[k]:
                memory[s, at.COUNT + k] = memory[s, at.SLACK + k] = 0
    memory[s, at.WAITED] = 0
    _follow_steps(traits, memory, features, s, value, waited)
    _follow_levels(traits, memory, features, s, value, allowed)


@_inlined
def _follow_steps(
    traits: Floats, memory: Floats, features: Floats, s: int, value: float, waited: float
) -> None:
    """Measure how far the step from the last value is from what the steps before it foretold."""
    previous, lags = memory[s, at.PREVIOUS], int(traits[s, at.LAGS])
    step = value - previous
    memory[s, at.PREVIOUS] = value
    if waited > 1.5:
        memory[s, at.STEPS_KNOWN] = 0
        if waited > 2.5:
            memory[s, at.JUMPED] = 0
            return
        step /= waited
    foretold, unit = 0.0, traits[s, at.MEAN_STEP]
    if memory[s, at.STEPS_KNOWN] >= lags:
        unit = traits[s, at.MEAN_SURPRISE]
        for lag in range(lags):
            foretold += traits[s, at.ECHOES + lag] * memory[s, at.PAST_STEPS + lag]
    limit = traits[s, at.CENTRE + at.JUMP] + 1.5 * USUAL * traits[s, at.ABOVE + at.JUMP]
    if memory[s, at.JUMPED]:  # The way back from a spike is no second spike.
        over_it = value - memory[s, at.BEFORE_JUMP]
        step = over_it if abs(over_it - foretold) < abs(step - foretold) else step
    surprise = features[s, at.JUMP] = abs(step - foretold) / unit
    memory[s, at.JUMPED] = surprise > limit and not memory[s, at.JUMPED]
    if memory[s, at.JUMPED]:
        memory[s, at.BEFORE_JUMP], step = previous + foretold, foretold
    elif surprise > limit:  # The foretelling is lost, so it starts again from plain steps.
        memory[s, at.STEPS_KNOWN] = -1
    for lag in range(lags - 1, 0, -1):
        memory[s, at.PAST_STEPS + lag] = memory[s, at.PAST_STEPS + lag - 1]
    memory[s, at.PAST_STEPS] = step
    memory[s, at.STEPS_KNOWN] += 1

    count = memory[s, at.UNREST_COUNT] = memory[s, at.UNREST_COUNT] + 1
    for k in range(len(at.UNREST_WINDOWS)):
        mean, window = memory[s, at.UNREST_MEAN + k], at.UNREST_WINDOWS[k]
        mean += _weight(window, count) * (min(surprise, limit) - mean)
        if k:  # Once the short mean is back to normal, the long one need not linger.
            short, f = memory[s, at.UNREST_MEAN], at.UNREST
            far = abs(mean - 1) > abs(short - 1) + USUAL * traits[s, at.BELOW + f]
            mean = 1.0 if far and _score(traits, s, f, short, 0.0) < 1 else mean
        memory[s, at.UNREST_MEAN + k] = mean
        if count >= window:
            features[s, at.UNREST + k] = mean


@_inlined
def _follow_levels(
    traits: Floats, memory: Floats, features: Floats, s: int, value: float, allowed: float
) -> None:
    depth, side, farthest = int(traits[s, at.DEPTH]), 0.0, USUAL
    if memory[s, at.SIDE]:
        memory[s, at.MEAN] = value
        _forget_if_back(traits, memory, s, depth)
    for k in range(depth):
        count = memory[s, at.COUNT + k] = memory[s, at.COUNT + k] + 1
        mean = memory[s, at.MEAN + k]
        share = _weight(WINDOWS[k], count)
        mean = (1 - share) * mean + share * value
        memory[s, at.MEAN + k] = mean
        if count >= WINDOWS[k]:
            features[s, at.LEVEL + k] = mean
            score, centre = _score(traits, s, at.LEVEL + k, mean, allowed), traits[s, at.CENTRE + k]
            if k > 0 and score > farthest:
                side, farthest = np.sign(mean - centre), score
            if k > 1 and score > USUAL and not _upheld(memory, s, k, centre):
                features[s, at.LEVEL + k] = np.nan
        if at.CHANGE + k == at.JUMP:
            break

        # The reference stands still while the mean is far from it. Slack builds up meanwhile, as
        # fast as good data ever moved it, so a change counts until drift could explain it.
        reference = mean if count == 1 else memory[s, at.REFERENCE + k]
        sign, slack = np.sign(mean - reference), memory[s, at.SLACK + k]
        scales = at.ABOVE if sign > 0 else at.BELOW
        scale = traits[s, scales + at.CHANGE + k]
        apart, weight = abs(mean - reference), _weight(at.REFERENCE_LENGTH * WINDOWS[k], count)
        beyond = max(apart - slack, 0.0)
        if count > 2 * WINDOWS[k] and k < max(depth - 1, 1):
            if k < 2 or beyond < USUAL * scale or _upheld(memory, s, k, reference):
                features[s, at.CHANGE + k] = sign * beyond
            if k and beyond > farthest * scale:
                side, farthest = sign, beyond / scale
        if beyond > USUAL * scale:
            memory[s, at.SLACK + k] += weight * USUAL * scale
            if k == 0:  # So a spike hardly enters the longer means.
                value = reference + sign * (slack + USUAL * scale)
        else:
            reference += sign * min(slack, max(apart - scale, 0.0))
            reference += weight * (mean - reference)
            memory[s, at.SLACK + k] = 0
        memory[s, at.REFERENCE + k] = reference
    if not side:
        memory[s, at.CALM_LEVEL] = memory[s, at.REFERENCE + min(depth - 1, 1)]
    if side == 0 or memory[s, at.SIDE] == 0:
        memory[s, at.SIDE] = side


@_inlined
def _upheld(memory: Floats, s: int, k: int, usual: float) -> bool:
    """Say whether the next shorter mean is far from `usual` too, so that the fault still lasts."""
    return (memory[s, at.MEAN + k - 1] - usual) / (memory[s, at.MEAN + k] - usual) > 0.7


@_inlined
def _forget_if_back(traits: Floats, memory: Floats, s: int, depth: int) -> None:
    """When a short mean is clearly back where a fault began, clear the fault from the longer."""
    side, calm = memory[s, at.SIDE], memory[s, at.CALM_LEVEL]
    for k in range(depth - 1):
        mean = memory[s, at.MEAN + k]
        scale = max(traits[s, at.ABOVE + at.CHANGE + k], traits[s, at.BELOW + at.CHANGE + k])
        fallen = side * (memory[s, at.MEAN + k + 1] - mean) > 4 * scale
        if fallen and side * (mean - calm) < 2 * scale:
            level = min(max(calm, mean - 2 * scale), mean + 2 * scale)
            for j in range(depth):
                memory[s, at.REFERENCE + j], memory[s, at.SLACK + j] = level, 0.0
                if j > k:
                    memory[s, at.MEAN + j] = level
            memory[s, at.SIDE] = 0
            return


@_inlined
def _weight(window: int, count: float) -> float:
    """The newest row's share in an exponential mean, which starts as a plain one."""
    return 2 / (window + 1) if 2 * count > window else 1 / count


@_inner
def _shift(memory: Floats, s: int, amount: float) -> None:
    memory[s, at.ADAPTED] += amount
    for place in (at.PREVIOUS, at.BEFORE_JUMP, at.CALM_LEVEL):
        memory[s, place] -= amount
    for k in range(len(WINDOWS)):
        memory[s, at.MEAN + k] -= amount
        memory[s, at.REFERENCE + k] -= amount


@_inner
def _blame(
    traits: Floats, features: Floats, first: int, end: int, limit: float, results: Floats, i: int
) -> None:
    """Name the plainest cause: a channel before a relation, a short window before a long one."""
    for place in (at.SIGNAL, at.SECOND, at.THIRD):
        best, best_rank = -1, 0.0
        for s in range(first, end):
            related = traits[s, at.WEIGHTS + 1] != 0
            if features[s, -3] >= limit and (place == at.SIGNAL or not related):
                rank = 1 - 1 / (2 + np.log1p(features[s, -3])) + (not related)
                if rank > best_rank:
                    best, best_rank = s, rank
        results[i, place] = best
        if best >= 0:
            features[best, -3] = -1
    s = int(results[i, at.SIGNAL])
    for f in (at.STUCK, at.SILENT, 0, 1, 2, 3, 4, at.JUMP, 10, 11, 5, 6, 7, 8):
        if _score(traits, s, f, features[s, f], features[s, -1]) >= limit:
            results[i, at.FEATURE], results[i, at.OBSERVED] = f, features[s, f]
            break
    results[i, at.EXPECTED], results[i, at.ALLOWED] = features[s, -2], features[s, -1]
