from .backprop import Backprop as Backprop
from .bcm import BCM as BCM
from .hebb import Hebb as Hebb
from .oja import Oja as Oja
from .rbf import RBFNetwork as RBFNetwork
from .spikes import SpikeTiming as SpikeTiming
