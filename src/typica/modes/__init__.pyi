from .estimators import FunctionalModes as FunctionalModes
from .estimators import Modes as Modes
