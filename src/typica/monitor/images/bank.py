"""The good patches that new ones are measured against."""

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel
from typica.base.neighbors import Floats32, NeighborIndex

_AXES, _SKETCH_AXES = 126, 48
_BUDGET = 2048
_AXIS_SAMPLE = 4000
_PLACE_WEIGHT = 0.12  # For each patch of distance; a good patch's nearest lies about 0.35 away.


class PatchBank:
    """Good patches on their leading principal axes, with the photo that each came from.

    What the axes leave out of a new patch is added to its distance, so nothing new is lost.
    The last two features of a patch are its place, or zeros where place does not matter.
    """

    def __init__(self, patches: NDArray[np.float16], owners: NDArray[np.intp], seed: int) -> None:
        rng = np.random.default_rng(seed)
        sample = patches[rng.permutation(len(patches))[:_AXIS_SAMPLE], :-2].astype(np.float32)
        self.mean = sample.mean(axis=0)
        sample -= self.mean
        # Subspace iteration: the span is all that distances depend on.
        axes = rng.normal(size=(sample.shape[1], min(_AXES, *sample.shape))).astype(np.float32)
        for _ in range(4):
            axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
        self.axes, self.owners = axes, owners.astype(np.int32)
        parts = [self._project(patches[i : i + 4096])[0] for i in range(0, len(patches), 4096)]
        self.index = NeighborIndex(np.concatenate(parts))

    def search(self, patches: NDArray[np.floating]) -> tuple[Floats32, NDArray[np.int32]]:
        """Return each patch's distance to its nearest good one, and that one's photo."""
        projected, left_out = self._project(patches)
        distances, found = self.index.search(projected, 1, budget=_BUDGET)
        return np.sqrt(distances[:, 0] ** 2 + left_out), self.owners[found[:, 0]]

    def _project(self, patches: NDArray[np.floating]) -> tuple[Floats32, Floats32]:
        centred = patches[:, :-2].astype(np.float32) - self.mean
        along = centred @ self.axes
        left_out = np.einsum("ij,ij->i", centred, centred) - np.einsum("ij,ij->i", along, along)
        return np.hstack([along, patches[:, -2:]], dtype=np.float32), np.maximum(left_out, 0)


def flattened(grid: Floats32, placed: bool) -> NDArray[np.float16]:
    """Return a photo's patches as rows, each ending in its place if `placed`."""
    places = np.indices(grid.shape[:2]).reshape(2, -1).T * _PLACE_WEIGHT * placed
    return np.hstack([grid.reshape(-1, grid.shape[2]), places], dtype=np.float16)


def coreset(patches: NDArray[np.float16], count: int) -> NDArray[np.intp]:
    """Pick `count` patches, each the farthest from those before it, so that rare looks are kept."""
    if count >= len(patches):
        return np.arange(len(patches))
    sketch = np.random.default_rng(0).normal(size=(patches.shape[1] - 2, _SKETCH_AXES))
    sketch = (sketch / _SKETCH_AXES**0.5).astype(np.float32)
    points = np.hstack([patches[:, :-2].astype(np.float32) @ sketch, patches[:, -2:]])
    return np.unique(_farthest_first(np.ascontiguousarray(points.T, np.float32), count))


@kernel(fastmath={"contract"})
def _farthest_first(points: Floats32, count: int) -> NDArray[np.intp]:
    chosen = np.zeros(count, np.intp)
    size = points.shape[1]
    nearest, squared = np.full(size, np.inf, np.float32), np.empty(size, np.float32)
    for step in range(1, count):
        for j in range(size):
            squared[j] = 0
        for c in range(len(points)):
            centre = points[c, chosen[step - 1]]
            for j in range(size):
                squared[j] += (points[c, j] - centre) ** 2
        for j in range(size):
            nearest[j] = min(nearest[j], squared[j])
        chosen[step] = np.argmax(nearest)
    return chosen
