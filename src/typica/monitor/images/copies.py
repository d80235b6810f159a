"""Near copies among the good photos, found from the pictures themselves."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from typica.monitor.images.bank import PatchBank

LEAST_GROUPS = 5
_SHARES = (0.25, 0.35, 0.5, 0.7, 0.9)
_VOTERS, _MOST_PATCHES = 64, 200_000


def group_copies(photos: Sequence[NDArray[np.float16]], seed: int) -> NDArray[np.intp]:
    """Label each photo, given as its patches, so that near copies share a label.

    Each patch votes for the other photo that holds its nearest patch. Unrelated photos split
    those votes; one part shot again, in other light or slightly moved, takes an outsized share.
    """
    count = len(photos)
    step = -(-sum(map(len, photos)) // _MOST_PATCHES)  # The same places in photos of one shape.
    parts = [patches[::step] for patches in photos]
    owners = np.repeat(np.arange(count), list(map(len, parts)))
    index = PatchBank(np.concatenate(parts), owners, seed).index
    voters = np.arange(0, len(owners), max(1, len(owners) // (count * _VOTERS)) | 1)
    found = owners[index.search_others(voters, min(24, len(owners) - 1), budget=2048)[1]]
    foreign = found != owners[voters, None]
    voted = foreign.any(axis=1)
    sources, targets = (
        owners[voters][voted],
        found[np.arange(len(found)), foreign.argmax(axis=1)][voted],
    )
    votes = coo_array(
        (1 / np.bincount(sources, minlength=count)[sources], (sources, targets)), (count, count)
    ).tocsr()
    for share in _SHARES:
        # Among few photos a large share is no surprise.
        groups, labels = connected_components(
            votes >= max(share, min(3 / count, 0.6)), directed=False
        )
        if groups >= LEAST_GROUPS and np.bincount(labels).max() <= max(count / 4, 2):
            break
    return labels
