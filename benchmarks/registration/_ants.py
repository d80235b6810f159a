"""Run in the peer's own environment: register two saved arrays, and save the forward field."""

import sys
import time

import ants
import numpy as np

fixed, moving = (ants.from_numpy(np.load(path)) for path in sys.argv[1:3])
by_cc = {"syn_metric": "CC", "syn_sampling": 4, "reg_iterations": (40, 20, 5)}
start = time.process_time()
found = ants.registration(fixed, moving, "SyN", **(by_cc if sys.argv[4] == "CC" else {}))
print(time.process_time() - start)
whole = ants.apply_transforms(fixed, moving, found["fwdtransforms"], compose=sys.argv[3])
np.save(sys.argv[3], ants.image_read(whole).numpy())
