from pathlib import Path

from typica.cli.chatting import AS_SERVED, Endpoint
from typica.cli.console import note
from typica.cli.hosting import IN_THE_TERMINAL, ON_LOOPBACK, Hosting, Outputs, host


def command(
    *machines: str,
    records: Path = Path("imitation.trial"),
    parties: int = 3,
    judges: int = 1,
    people: int | None = None,
    games: int = 1,
    minutes: float = 5.0,
    beat: float = 10.0,
    margin: float = 0.1,
    outputs: Outputs = IN_THE_TERMINAL,
    hosting: Hosting = ON_LOOPBACK,
    endpoint: Endpoint = AS_SERVED,
) -> None:
    """Run the Turing test in the browser: judges chat with people and machines.

    Parameters
    ----------
    machines
        eliza, parry, parry-weak, parry-strong, parry-random, or the address of a chat model.
    records
        The SQLite file that keeps the trial.
    parties
        3: a person and a machine side by side. 2: one witness, drawn by a coin.
    judges
        How many judges get a link.
    people
        How many human witnesses get a link; by default as many as judges.
    games
        How many games each judge plays.
    minutes
        The clock of one game.
    beat
        Answers appear a whole number of beats, in seconds, after the question.
    margin
        A machine passes if its win rate is shown to be this close to one half.
    """
    from typica.trials.imitation import ImitationGame, ImitationResults

    outputs.check(records, [endpoint.persona_file])
    if not outputs.results:
        from typica.web.imitation import serving

        with ImitationGame(
            machines,
            records,
            parties=parties,
            judges=judges,
            people=people,
            games=games,
            minutes=minutes,
            beat=beat,
            margin=margin,
            **endpoint.keywords(),
        ) as trial:
            if not trial.finished.is_set():
                trial.try_machines()
            trial.on_event = note
            host(serving, trial, hosting, trial.all_told)
    outputs.deliver(ImitationResults(records))
