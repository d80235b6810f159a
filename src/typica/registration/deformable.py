"""The diffeomorphic stage: one stationary velocity carries both images halfway."""

import numpy as np

from typica.base.kernel import kernel
from typica.base.progress import report_progress
from typica.registration.halfway import Halfway
from typica.registration.sampling import Floats, as_volumes, exponential, sample
from typica.registration.similarity import Measure, match_and_force
from typica.registration.smoothing import smooth

# Lengths are in cells, so the same settings serve every level and every voxel size.
_STEPS = (15, 30, 40)  # On the finest level, the next, and all coarser ones.
_FORCE_BLUR = 0.8
_GAIN, _LONGEST_PUSH, _MOMENTUM = 2.0, 0.3, 0.7
_BACKING_OFF = 0.8
_EASING_BLUR, _EASING, _VOLUME_EASING = 0.7, 0.18, 0.09
_KINK = 0.9  # A departure from the neighbours that a grid cannot invert; it is smoothed away whole.
_MOST_EASING = 4.0  # More would overshoot, so further stiffness weakens the force instead.


def find_velocity(
    space: Halfway, voxels: list[float], measure: Measure, stiffness: float
) -> tuple[Halfway, Floats]:
    """Work from coarse to fine; return the finest grid and the velocity on its cells."""
    easing = min(stiffness, _MOST_EASING)
    grid = space.regridded(voxels[0])
    velocity = np.zeros((len(grid.cells), *grid.cells), np.float32)
    for level, voxel in enumerate(voxels):
        coarser, grid = grid, space.regridded(voxel)
        old, new = (one.to_world[0] @ one.cell_to_voxel for one in (coarser, grid))
        velocity = sample(velocity, grid.cells, np.linalg.inv(old) @ new)
        velocity *= coarser.voxel / voxel
        rows = velocity.reshape(len(velocity), -1)
        momentum, before = np.zeros_like(rows), np.zeros_like(rows)
        gain = _GAIN * easing / stiffness
        steps = _STEPS[min(len(voxels) - 1 - level, len(_STEPS) - 1)]
        for step in range(steps):
            fields = exponential(velocity, -0.5, 1.0), exponential(velocity, 0.5, 1.0)
            _, force = match_and_force(measure, grid.pictures(fields), grid.weights(fields))
            force = smooth(force, _FORCE_BLUR).reshape(rows.shape)
            if np.vdot(force, before) < 0:  # The last step overshot.
                gain *= _BACKING_OFF
            before = force
            _push(rows, momentum, force, gain)
            _ease(rows, smooth(velocity, _EASING_BLUR).reshape(rows.shape), _EASING * easing)
            _even_out_volume(as_volumes(velocity), np.float32(_VOLUME_EASING * easing))
            report_progress("Deforming", level + (step + 1) / steps, len(voxels))
    return grid, velocity


@kernel(fastmath={"contract"})
def _push(velocity: Floats, momentum: Floats, force: Floats, gain: float) -> None:
    """Strong forces saturate and weak ones do not, so the steps die away at a match."""
    scale = np.ones(force.shape[1], np.float32)
    saturation = np.float32((gain / _LONGEST_PUSH) ** 2)
    for axis in range(len(force)):
        for i in range(len(scale)):
            scale[i] += saturation * force[axis, i] * force[axis, i]
    for i in range(len(scale)):
        scale[i] = np.float32(gain) / np.sqrt(scale[i])
    for axis in range(len(force)):
        for i in range(len(scale)):
            momentum[axis, i] = (
                np.float32(_MOMENTUM) * momentum[axis, i] + scale[i] * force[axis, i]
            )
            velocity[axis, i] += momentum[axis, i]


@kernel(fastmath={"contract"})
def _ease(velocity: Floats, smoothed: Floats, least: float) -> None:
    """Move towards the smoothed velocity: a little everywhere, and all the way at kinks."""
    kink = np.zeros(velocity.shape[1], np.float32)
    for axis in range(len(velocity)):
        for i in range(len(kink)):
            kink[i] += np.float32(_KINK**-2) * (smoothed[axis, i] - velocity[axis, i]) ** 2
    for axis in range(len(velocity)):
        for i in range(len(kink)):
            share = min(np.float32(least) + kink[i] * kink[i], np.float32(1))
            velocity[axis, i] += share * (smoothed[axis, i] - velocity[axis, i])


@kernel(fastmath={"contract"})
def _even_out_volume(velocity: Floats, rate: float) -> None:
    """Add the gradient of the divergence, which is the rate of change of the log Jacobian."""
    ndim, depth, height, width = velocity.shape
    swelling = np.zeros((depth, height, width), np.float32)
    for axis in range(ndim):
        _add_slope(swelling, velocity[axis], 3 - ndim + axis, np.float32(0.5))
    for axis in range(ndim):
        _add_slope(velocity[axis], swelling, 3 - ndim + axis, rate * np.float32(0.5))


@kernel(fastmath={"contract"})
def _add_slope(total: Floats, values: Floats, axis: int, scale: float) -> None:
    depth, height, width = values.shape
    dz, dy = int(axis == 0), int(axis == 1)
    for z in range(depth):
        for y in range(height):
            out = total[z, y]
            after = values[min(z + dz, depth - 1), min(y + dy, height - 1)]
            before = values[max(z - dz, 0), max(y - dy, 0)]
            if axis < 2:
                for x in range(width):
                    out[x] += scale * (after[x] - before[x])
                continue
            for x in range(width - 2):
                out[x + 1] += scale * (after[x + 2] - after[x])
            out[0] += scale * (after[1] - after[0])
            out[width - 1] += scale * (after[width - 1] - after[width - 2])
