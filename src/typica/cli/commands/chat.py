import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from typica.base.files import check_outputs
from typica.cli.chatting import AS_SERVED, Endpoint, chat


def command(
    agent: str,
    /,
    *,
    partner: Annotated[str | None, Parameter(name="--with")] = None,
    strength: Literal["weak", "mild", "strong", "random"] | None = None,
    turns: int = 15,
    trace: bool = False,
    script: Path | None = None,
    show_script: bool = False,
    save: Path | None = None,
    endpoint: Endpoint = AS_SERVED,
) -> None:
    """Talk with PARRY, ELIZA or a chat model, or let two of them talk.

    PARRY is a historical model and a fictional character, not a picture of patients.

    Parameters
    ----------
    agent
        parry, eliza, or the address of an OpenAI-compatible model.
    partner
        Another agent, which takes your place.
    strength
        PARRY's version; by default mild. The random one is a control that ignores the input.
    turns
        How often AGENT answers a partner.
    trace
        Show the state behind each reply.
    script
        A TOML file in place of AGENT's own script.
    show_script
        Print AGENT's own script, to start a new one from.
    save
        Write the conversation to a text file, which 'typica trial transcripts' reads.
    """
    from typica.agents.talk import named_agent, own_script

    if show_script:
        sys.stdout.write(own_script(agent))
        return
    check_outputs([save], filter(None, [script, endpoint.persona_file]))
    settings = {"strength": strength, **endpoint.keywords()}
    first = named_agent(agent, script=script, **settings)
    second = None if partner is None else named_agent(partner, **settings)
    chat(first, second, turns=turns, trace=trace, save=save)
