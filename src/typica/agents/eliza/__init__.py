"""ELIZA, Joseph Weizenbaum's conversation program of 1966, with a new script."""

from typica.agents.eliza.conversation import Eliza, Turn
from typica.agents.eliza.script import DEFAULT_SCRIPT

__all__ = ["DEFAULT_SCRIPT", "Eliza", "Turn"]
