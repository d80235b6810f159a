"""Curves: each item is a whole curve, such as a press stroke, a spectrum or a day of load."""

from typica.monitor.kind import Examples, Normal


def claims(examples: Examples) -> str | None:
    from typica.monitor.curves.claiming import why_curves

    return why_curves(examples)


def learn(examples: Examples) -> Normal:
    from typica.monitor.curves.fitting import learn_curves

    return learn_curves(examples)
