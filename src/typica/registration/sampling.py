"""Linear interpolation of images and fields. The kernels see a picture as a volume of one slice.

Inside this package arrays are float32 with channels, or a field's components, on the first axis.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import in_threads, kernel

Floats = NDArray[Any]  # Always float32.
Matrix = NDArray[Any]  # Always float64.

VOXELS_PER_THREAD = 150_000
_BATCH = 1024
_NO_FIELD = np.zeros((0, 1, 1, 1), np.float32)


def as_volumes(stack: NDArray[Any]) -> Floats:
    """View `(channels, *grid)` as the 4-D float32 array that kernels take."""
    stack = np.require(stack, np.float32, ["C", "W"])
    return stack if stack.ndim == 4 else stack[:, None]


def sample(
    source: NDArray[Any],
    shape: tuple[int, ...],
    matrix: Matrix | None = None,
    field: Floats | None = None,
    gain: float = 1.0,
) -> Floats:
    """Return each channel of `source` at `matrix @ (x + gain * field[x])`, for x on a grid.

    `field` lies on that grid, or on one with half as many cells along each axis. Past the edge
    of `source`, the edge's values continue.
    """
    lifted = np.eye(3, 4, dtype=np.float32)
    if matrix is not None:
        lifted[-len(shape) :, -len(shape) - 1 :] = matrix[:-1]
    result = np.empty((len(source), *shape), np.float32)
    out, volumes = as_volumes(result), as_volumes(source)
    moves = _NO_FIELD if field is None else as_volumes(field)
    in_threads(
        lambda rows: _gather(volumes, lifted, moves, np.float32(gain), out, rows.start, rows.stop),
        out.shape[1] * out.shape[2],
        least=max(1, VOXELS_PER_THREAD // shape[-1]),
    )
    return result


def compose(first: Floats, then: Floats) -> Floats:
    """Return the displacement of moving by `first` and `then` by the other."""
    total = sample(then, first.shape[1:], field=first)
    total += first
    return total


def exponential(velocity: Floats, time: float, longest_step: float = 0.4) -> Floats:
    """Flow along a stationary `velocity`, by scaling and squaring (Arsigny et al., 2006)."""
    reach = abs(time) * max(velocity.max(), -velocity.min())
    squarings = int(np.ceil(np.log2(max(reach / longest_step, 1))))
    step = velocity * np.float32(time / 2**squarings)
    field = sample(step, step.shape[1:], field=step, gain=0.5)  # The midpoint rule.
    for _ in range(squarings):
        field = compose(field, field)
    return field


@kernel(fastmath={"contract"})
def _gather(
    source: Floats, matrix: Floats, field: Floats, gain: float, out: Floats, start: int, stop: int
) -> None:
    channels, depth, height, width = source.shape
    flat, results = source.reshape(channels, -1), out.reshape(channels, -1)
    count = out.shape[3]
    rows = max(1, _BATCH // count)
    point = np.zeros((3, rows * count), np.float32)
    share = np.zeros((3, rows * count), np.float32)
    corners = np.empty(rows * count, np.uint32)
    halved = np.empty(field.shape[3] + 2, np.float32)
    right = np.uint64(width > 1)
    down, behind = np.uint64(width * (height > 1)), np.uint64(width * height)
    # Many rows are located at once, in loops long enough to vectorise; only reading is scalar.
    for first in range(start, stop, rows):
        last = min(first + rows, stop)
        for row in range(first, last):
            z, y = divmod(row, out.shape[2])
            at = (row - first) * count
            for axis in range(3):
                line, component = point[axis, at : at + count], axis - 3 + len(field)
                base, slope = np.float32((z, y, 0)[axis]), np.float32(axis == 2)
                for x in range(count):
                    line[x] = base + slope * np.float32(np.int32(x))
                if component >= 0:
                    _displace(line, field[component], z, y, gain, halved)
        corner = corners[: (last - first) * count]
        corner[:] = 0
        for axis in range(0 if depth > 1 else 1, 3):
            _locate(point, matrix[axis], source.shape[1 + axis], corner, share[axis])
        for channel in range(channels):
            values, result = flat[channel], results[channel, first * count : last * count]
            if depth == 1:
                for x in range(len(corner)):
                    result[x] = _bilinear(values, corner[x], right, down, share[1, x], share[2, x])
                continue
            for x in range(len(corner)):
                near = _bilinear(values, corner[x], right, down, share[1, x], share[2, x])
                far = _bilinear(values, corner[x] + behind, right, down, share[1, x], share[2, x])
                result[x] = near + share[0, x] * (far - near)


@kernel(inline="always")
def _bilinear(values: Floats, at: int, right: int, down: int, dy: float, dx: float) -> float:
    top = values[at] + dx * (values[at + right] - values[at])
    bottom = values[at + down] + dx * (values[at + down + right] - values[at + down])
    return top + dy * (bottom - top)


@kernel(fastmath={"contract"})
def _locate(point: Floats, row: Floats, size: int, corner: NDArray[Any], share: Floats) -> None:
    zero, last, last_cell = np.float32(0), np.float32(size - 1), np.float32(max(size - 2, 0))
    by_z, by_y, by_x, offset = row[0], row[1], row[2], row[3]
    for x in range(len(corner)):
        place = by_z * point[0, x] + by_y * point[1, x] + by_x * point[2, x] + offset
        place = place if place > zero else zero  # Also keeps NaN from becoming an index.
        place = place if place < last else last
        cell = np.floor(place if place < last_cell else last_cell)
        share[x] = place - cell
        corner[x] = corner[x] * np.uint32(size) + np.uint32(np.int32(cell))


@kernel(fastmath={"contract"}, forceinline=True)
def _displace(point: Floats, field: Floats, z: int, y: int, gain: float, halved: Floats) -> None:
    depth, height, width = field.shape
    if width == len(point):
        for x in range(width):
            point[x] += gain * field[z, y, x]
        return
    near, far = np.float32(0.75), np.float32(0.25)
    z0, y0 = z // 2, y // 2
    z1 = min(max(z0 + 2 * (z % 2) - 1, 0), depth - 1)
    y1 = min(max(y0 + 2 * (y % 2) - 1, 0), height - 1)
    for x in range(width):
        halved[x + 1] = gain * (
            near * (near * field[z0, y0, x] + far * field[z0, y1, x])
            + far * (near * field[z1, y0, x] + far * field[z1, y1, x])
        )
    halved[0], halved[width + 1] = halved[1], halved[width]
    for x in range(width):
        point[2 * x] += near * halved[x + 1] + far * halved[x]
        point[2 * x + 1] += near * halved[x + 1] + far * halved[x + 2]
