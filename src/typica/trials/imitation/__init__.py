"""The Turing test, for two or three parties. `typica.web.imitation` puts it in the browser."""

from typica.trials.imitation.results import ImitationResults
from typica.trials.imitation.trial import ImitationGame

__all__ = ["ImitationGame", "ImitationResults"]
