from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from typica.cli.console import note
from typica.cli.hosting import IN_THE_TERMINAL, ON_LOOPBACK, Hosting, Outputs, host


def command(
    people: str | None = None,
    /,
    *programs: str,
    games: Path | None = None,
    records: Path = Path("transcripts.trial"),
    judges: int = 1,
    pairs: int | None = None,
    qualities: Annotated[tuple[str, ...], Parameter(name="--quality")] = ("paranoia", "coherence"),
    tidy: Annotated[bool, Parameter(negative="--as-typed")] = True,
    margin: float = 0.1,
    outputs: Outputs = IN_THE_TERMINAL,
    hosting: Hosting = ON_LOOPBACK,
) -> None:
    """Run Colby's test: judges read blinded transcripts, rate them and pick the program.

    Parameters
    ----------
    people
        A folder of text files in which people are interviewed, with lines such as 'Doctor: Hello'.
    programs
        Such a folder for each program, which takes the folder's name.
    games
        The records of 'typica trial imitation', whose conversations are added.
    records
        The SQLite file that keeps the trial.
    judges
        How many judges get a link.
    pairs
        How many pairs each judge reads; by default up to 10.
    qualities
        What judges rate from 0 to 9. Repeat the option for several.
    tidy
        Even out letter case and punctuation.
    margin
        A program passes if its win rate is shown to be this close to one half.
    """
    from typica.trials.transcripts import TranscriptResults, TranscriptTest

    outputs.check(records, [games])
    if not outputs.results:
        from typica.web.transcripts import serving

        with TranscriptTest(
            people or (),
            programs,
            records,
            games=games,
            judges=judges,
            pairs=pairs,
            qualities=qualities,
            tidy=tidy,
            margin=margin,
        ) as test:
            outputs.check(records, test.files)
            for remark in test.notes:
                note(remark)
            host(serving, test, hosting)
    outputs.deliver(TranscriptResults(records))
