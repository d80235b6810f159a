"""PARRY, Kenneth Colby's model of a paranoid interviewee from the 1970s, with a new script."""

from typica.agents.parry.interview import VERSIONS, Parry, Turn
from typica.agents.parry.script import DEFAULT_SCRIPT

__all__ = ["DEFAULT_SCRIPT", "VERSIONS", "Parry", "Turn"]
