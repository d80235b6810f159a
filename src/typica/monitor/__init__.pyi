from .findings import Findings as Findings
from .learning import learn as learn
from .monitor import Monitor as Monitor
from .monitor import load as load
