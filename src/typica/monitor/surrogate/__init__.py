"""A neural operator together with a monitor of its inputs, so that it knows when not to be trusted."""

from typica.monitor.surrogate.model import Prediction, Surrogate

__all__ = ["Prediction", "Surrogate"]
