"""The joint score behind each name that `--detector` takes."""

from collections.abc import Callable
from typing import Any

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.oneclass.guarded.model import Joint
from typica.oneclass.guarded.views import TwoViews


def joint_for(detector: Any) -> Callable[[], Joint]:
    """Return a maker of unfitted joint scores."""
    if detector is None or str(detector).lower() in ("auto", "autodetector"):
        return TwoViews
    raise InputError(f"Unknown detector {quoted(detector)}. The detector is 'auto'.")
