"""Sessions: each line is an item, and lists the ids of its events in order."""

from typica.monitor.kind import Examples, Normal


def claims(examples: Examples) -> None:
    """Rows of ids look like a table, so this kind must be asked for."""


def learn(examples: Examples) -> Normal:
    from typica.monitor.sessions.normal import learn_sessions

    return learn_sessions(examples)
