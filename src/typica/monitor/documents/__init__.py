"""Documents: each item is a text, judged by its words."""

from typica.monitor.kind import Examples, Normal


def claims(examples: Examples) -> str | None:
    from typica.monitor.documents.claiming import why_documents

    return why_documents(examples)


def learn(examples: Examples) -> Normal:
    from typica.monitor.documents.fitting import learn_documents

    return learn_documents(examples)
