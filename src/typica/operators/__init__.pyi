from . import pdes as pdes
from .fno import FNO as FNO
from .gno import GNO as GNO
from .losses import LpLoss as LpLoss
from .losses import SobolevLoss as SobolevLoss
from .quadrature import quadrature_weights as quadrature_weights
from .regressor import OperatorRegressor as OperatorRegressor
from .spectral import SpectralLayer as SpectralLayer
