import numpy as np

from typica.operators import pdes


def stage():
    np.savez("new.npz", x=pdes.darcy(3, 24, seed=1)[0])
    short = {"--samples 1000": "--samples 40 --resolution 12", "--max-seconds 120": "--epochs 1"}
    yield {"replace": short}
