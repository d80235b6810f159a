from typing import Annotated

from cyclopts import Parameter

import typica


def command(
    *terms: str,
    file: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    next: Annotated[int, Parameter(name=["--next", "-n"])] = 5,
    programs: int = 5,
    max_seconds: float = 1.0,
    max_steps: int = 250_000,
    json: bool = False,
) -> None:
    """Continue a sequence by the shortest programs that print it.

    Parameters
    ----------
    terms
        Integers, as in 1 1 2 3 5 8, or one string of bits, as in 011011011.
    file
        Read the terms from this file, before any that are typed; - is standard input.
    next
        How many terms to predict.
    programs
        How many programs to show.
    max_seconds
        The time that the search may take.
    max_steps
        How many formulas the search may enumerate.
    json
        Print the result as JSON.
    """
    text = " ".join([typica.io.read_text(file) if file else "", *terms])
    mixture = typica.induction.ProgramMixture(max_steps=max_steps, max_seconds=max_seconds)
    mixture.fit(text)
    print(mixture.to_json(next, programs) if json else mixture.explain(next, programs))
