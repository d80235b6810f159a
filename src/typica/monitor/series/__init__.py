"""Sensor series: each row is judged with the rows before it."""

from typica.monitor.kind import Examples, Normal


def claims(examples: Examples) -> str | None:
    first = examples.table.parts[0]
    if examples.detector is not None or (
        first.file is None and not first.named and first.labels is None
    ):
        return None
    from typica.monitor.series.recognition import why_series

    return why_series(examples)


def learn(examples: Examples) -> Normal:
    from typica.monitor.series.fitting import learn_series

    return learn_series(examples)
