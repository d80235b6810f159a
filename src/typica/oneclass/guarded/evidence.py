"""What the guards report about single cells."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats


class Cause(IntEnum):
    """Why a cell is blamed. Where causes meet in one cell, the later one names it."""

    COMBINATION = 0
    RANGE = 1
    CONSTANT = 2
    LEVEL = 3
    FILLED = 4
    GAP = 5
    INFINITE = 6


class Evidence(NamedTuple):
    """Cells that share a cause, each with its surprise in nats."""

    cause: Cause
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    surprise: Floats
