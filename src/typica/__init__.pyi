from . import agents as agents
from . import calibration as calibration
from . import fusion as fusion
from . import hebbian as hebbian
from . import induction as induction
from . import io as io
from . import modes as modes
from . import oneclass as oneclass
from . import operators as operators
from . import phonetics as phonetics
from . import registration as registration
from . import report as report
from . import rules as rules
from . import similarity as similarity
from . import storage as storage
from . import summary as summary
from . import trials as trials
from .base.errors import InputError as InputError
from .monitor import Findings as Findings
from .monitor import Monitor as Monitor
from .monitor import learn as learn
from .monitor import load as load

__version__: str
