"""Tables: each row is an item, and its order means nothing."""

from typica.monitor.kind import Examples, Normal


def claims(examples: Examples) -> str:
    return ""  # What no other kind claims is a table, which needs no explaining.


def learn(examples: Examples) -> Normal:
    from typica.monitor.table.fitting import learn_table

    return learn_table(examples)
