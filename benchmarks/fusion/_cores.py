import os

import cv2
from threadpoolctl import threadpool_limits


def keep_to_one_core():
    """Hold this process and the peers that it starts to one core and one thread."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)
    cv2.setNumThreads(1)
