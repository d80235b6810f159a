from . import calibration as calibration
from . import io as io
from . import oneclass as oneclass
from .base.errors import InputError as InputError
from .monitor import Findings as Findings
from .monitor import Monitor as Monitor
from .monitor import learn as learn
from .monitor import load as load

__version__: str
