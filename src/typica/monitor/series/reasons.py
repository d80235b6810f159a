"""The kernel's blame in the user's own column names and units."""

import math
from collections.abc import Sequence

from typica.base.wording import listed, number, percent, shortened
from typica.calibration.tail import Floats
from typica.monitor.series import layout as at
from typica.monitor.series.model import Tracker

_WHEN = {
    0: "",
    3600: " at this minute",
    86_400: " at this time of day",
    604_800: " at this time of the week",
}


def terms_of(traits: Floats | Sequence[float]) -> list[int]:
    """Return the channels of a signal: its own, then any partners."""
    return [int(traits[at.CHANNELS + t]) for t in range(at.MOST_TERMS) if traits[at.WEIGHTS + t]]


class Reasons:
    def __init__(self, channels: Sequence[str], tracker: Tracker) -> None:
        self.names = [shortened(name) for name in channels]
        self.traits: list[list[float]] = tracker.traits.tolist()
        self.terms = [terms_of(traits) for traits in self.traits]
        # What is called usual must end short of what is flagged.
        limits = 0.9 * tracker.groups[:, at.THRESHOLD] * tracker.groups[:, at.MARGIN]
        self.reach: list[float] = limits.clip(max=at.USUAL).tolist()

    def explain(self, row: Sequence[float], result: Sequence[float]) -> tuple[str, list[int]]:
        """Return the reason for one flagged row of the kernel, and the channels to blame."""
        signal, reach = int(result[at.SIGNAL]), self.reach[int(row[at.GROUP])]
        terms = self.terms[signal]
        if len(terms) > 1:
            return self._relation(signal, row, result), terms
        reason = self._channel(signal, row[at.VALUES + terms[0]], result, reach)
        if result[at.SECOND] < 0:
            return reason, terms
        others = [self.terms[int(s)][0] for s in result[at.SECOND : at.THIRD + 1] if s >= 0]
        too = " and ".join([self.names[other] for other in others])
        return f"{reason}; {too} {'are' if others[1:] else 'is'} off too", terms + others

    def _channel(self, signal: int, value: float, result: Sequence[float], reach: float) -> str:
        traits, name = self.traits[signal], self.names[self.terms[signal][0]]
        f, observed = int(result[at.FEATURE]), result[at.OBSERVED]
        above, below = reach * traits[at.ABOVE + f], reach * traits[at.BELOW + f]
        if f < at.CHANGE:
            centre, room = result[at.EXPECTED] + traits[at.CENTRE + f], result[at.ALLOWED]
            low, high = centre - below - room, centre + above + room
            level, spread = result[at.EXPECTED] + observed if f else value, high - low
            side = "above" if level > centre else "below"
            if spread <= max(1e-8 * abs(centre), 1e-25):
                shown = number(value, abs(value - centre))
                return f"{name} {shown} differs from the usual constant {number(centre)}"
            usual = f"the usual {_rounded(low, spread)} to {_rounded(high, spread)}"
            usual += _WHEN[int(traits[at.PERIOD])] + ", drift allowed for" * (4 * room > spread)
            if f:
                mean = _rounded(level, spread)
                return f"{name} has averaged {mean} over about {at.WINDOWS[f]} rows, {side} {usual}"
            far = "far " * (abs(level - centre) > 1.5 * spread)
            return f"{name} {number(value, spread)} is {far}{side} {usual}"
        if f == at.SILENT:
            return f"{name} has been empty for {observed:,.0f} rows"
        shown = number(value, traits[at.ABOVE + at.CHANGE])
        if f == at.STUCK:
            return f"{name} has been stuck at {shown} for {observed:,.0f} rows"
        if f == at.JUMP:
            return f"{name} jumped to {shown}, a surprise {_times(observed)} the usual size"
        if f >= at.UNREST:
            rows = f"over about {at.UNREST_WINDOWS[f - at.UNREST]} rows"
            if observed > traits[at.CENTRE + f]:
                return f"{name} has varied {_times(observed)} as much as usual {rows}"
            return f"{name} has varied only {percent(round(observed, 2))} as much as usual {rows}"
        moved, most = ("risen", above) if observed > 0 else ("fallen", below)
        return (
            f"{name} has {moved} to {shown}, {abs(observed):.3g} from its recent level; "
            f"up to {most:.2g} is usual"
        )

    def _relation(self, signal: int, row: Sequence[float], result: Sequence[float]) -> str:
        traits, terms, f = self.traits[signal], self.terms[signal], int(result[at.FEATURE])
        name, partners = self.names[terms[0]], listed([self.names[term] for term in terms[1:]])
        if f >= at.JUMP:
            return f"{name} does not move with {partners} as it usually does"
        off = result[at.OBSERVED] - traits[at.CENTRE + f]
        if f != at.LEVEL:
            side = "higher" if off > 0 else "lower"
            return f"{name} has run {abs(off):.3g} {side} than usual for its {partners}"
        value, spread = row[at.VALUES + terms[0]], 6 * traits[at.ABOVE]
        others = [f"{self.names[term]} {number(row[at.VALUES + term])}" for term in terms[1:]]
        return (
            f"{name} {number(value, spread)} does not go with {listed(others)} "
            f"(expected about {_rounded(value - off, spread)})"
        )


def _rounded(value: float, spread: float) -> str:
    """An estimate deserves no more digits than tell the ends of its range apart."""
    return number(round(value, 2 - math.floor(math.log10(spread))), spread)


def _times(ratio: float) -> str:
    return f"{ratio:.1f} times" if ratio < 10 else f"{min(ratio, 1e6):,.0f} times"
