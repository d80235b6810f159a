"""The few words that mean the same in every log."""

import re

import numpy as np

PLAIN, VALUE, MONTH, UNIT, NAMING, LEVEL, ALARM = range(7)

SEVERITIES = {
    word: severity
    for severity, words in enumerate(
        (
            "trace debug info information notice verbose",
            "warn warning",
            "err error severe",
            "crit critical fatal alert emerg emergency panic",
        )
    )
    for word in words.split()
}
ALARMS = frozenset(
    """abort aborted aborting broken cannot corrupt corrupted crash crashed dead deadlock denied died
    errors exception exceeded exhausted fail failed failing fails failure fault illegal invalid
    killed lost overflow refused rejected segfault severed terminated timed timeout traceback unable
    unavailable unexpected unreachable""".split()  # noqa: SIM905
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
UNITS = {
    word: size
    for words, size in [
        ("ns", 1e-9), ("us µs", 1e-6), ("ms msec", 1e-3), ("s sec secs", 1), ("min", 60), ("h", 3600),
        ("b byte bytes % c", 1), ("kb kib", 2**10), ("mb mib", 2**20), ("gb gib", 2**30),
        ("tb tib", 2**40),
    ]
    for word in words.split()
}  # fmt: skip

_CLASSES = {
    **dict.fromkeys(re.findall(r"\w+", "null nil none mon tue wed thu fri sat sun utc gmt"), VALUE),
    **dict.fromkeys(("cet", "cest", "est", "edt", "cst", "cdt", "pst", "pdt"), VALUE),
    **dict.fromkeys(MONTHS, MONTH),
    **dict.fromkeys(UNITS, UNIT),
    **dict.fromkeys(("id", "pid", "tid", "uid", "gid", "port", "thread", "line", "seq"), NAMING),
    **dict.fromkeys(SEVERITIES, LEVEL),
    **dict.fromkeys(ALARMS, ALARM),
}


def is_telling(word: str) -> bool:
    """Say whether a word is a level or speaks of trouble, so that it is never a mere value."""
    return _CLASSES.get(word.lower(), PLAIN) >= LEVEL


def word_table() -> np.ndarray:
    """Return an open hash table for `scanning`: rows of a word's key, class and size as a unit."""
    table = np.zeros((1024, 3))
    for word, kind in _CLASSES.items():
        key = 0
        for byte in word.encode():
            key = (key * 131 + (byte | 32)) & (2**48 - 1)
        slot = key % 1021
        while table[slot, 0]:
            slot = (slot + 1) % 1021
        table[slot] = key, kind, UNITS.get(word, 1)
    return table
