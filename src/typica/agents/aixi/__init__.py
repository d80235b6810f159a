"""The Monte-Carlo approximation of Hutter's universal agent."""

from typica.agents.aixi.agent import AIXI

__all__ = ["AIXI"]
