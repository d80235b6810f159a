"""Brains of different people, in 3-D and 2-D, against DIPY, demons and ANTs, on one thread."""

import os
import time
from functools import partial

os.environ.update(OMP_NUM_THREADS="1", ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS="1")

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import options, print_table
from benchmarks.registration import _peers
from benchmarks.registration._protocol import FOREGROUND, round_trip, scores, slices, volumes
from typica.registration import register


def typica(fixed, moving):
    start = time.process_time()
    forward = register(fixed, moving).forward
    return time.process_time() - start, forward


def row(tool, fixed, moving, labels=None, swapped=True):
    seconds, forward = tool(fixed, moving)
    found = {"CPU seconds": seconds, **scores(fixed, moving, forward, labels)}
    misses = (
        round_trip(forward, tool(moving, fixed)[1], fixed > FOREGROUND) if swapped else [np.nan] * 2
    )
    return found | dict(zip(["swapped, mean", "swapped, max"], misses, strict=True))


def table(rows):
    print_table(["tool", *rows["typica"]], [[name, *one.values()] for name, one in rows.items()])


arguments = options(__doc__, ants_cc=False)
threadpool_limits(1)
pairs, pair = slices(arguments.data), volumes(arguments.data)
typica(*pairs[0])

rows = {}
for name, tool in [("typica", typica), ("DIPY", _peers.dipy)]:
    each = [row(tool, *images, swapped=tool is typica) for images in pairs]
    rows[name] = {key: float(np.mean([one[key] for one in each])) for key in each[0]}
table(rows)

rows = {
    "typica": row(typica, *pair),
    "demons": row(_peers.demons, *pair),
    "DIPY": row(_peers.dipy, *pair, swapped=False),
    "ANTs, default SyN": row(_peers.ants, *pair),
}
if arguments.ants_cc:  # This takes minutes.
    rows["ANTs with CC"] = row(partial(_peers.ants, metric="CC"), *pair, swapped=False)
table(rows)
