"""Seeded data for the three problems of the FNO paper, on the unit domain. Needs no PyTorch."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.operators.layout import check_positive

Floats = NDArray[np.float64]
Pairs = tuple[NDArray[np.float32], NDArray[np.float32]]

_CELLS_AT_ONCE, _MOST_VALUES = 2**16, 2 * 10**9


def burgers(
    samples: int, resolution: int = 256, viscosity: float = 0.1, time: float = 1.0, seed: int = 0
) -> Pairs:
    """Return periodic starting states from N(0, 625 (25 - Laplacian)^-2), and the states at `time`.

    >>> [part.shape for part in burgers(3, 64)]
    [(3, 64), (3, 64)]
    """
    every = -(-128 // max(resolution, 1))  # A coarse grid samples a solution; it does not make it.

    def make(rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        start = _periodic_field(rng, count, (resolution * every,), 25, 5, 2)
        return start[:, ::every], solve_burgers(start, viscosity, time)[:, ::every]

    return _generate(make, samples, resolution, resolution, seed)


def darcy(samples: int, resolution: int = 85, seed: int = 0) -> Pairs:
    """Return permeabilities of 3 or 12, and the pressures under a unit source; edges included.

    The permeability is 12 where a draw from N(0, (9 - Laplacian)^-2) is positive.
    """

    def make(rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        squares = (np.pi * np.arange(resolution)) ** 2
        noise = rng.normal(size=(count, resolution, resolution)) / (squares[:, None] + squares + 9)
        noise[:, 0, 0] = 0
        permeability = np.where(fft.idctn(noise, axes=(1, 2), norm="ortho") >= 0, 12.0, 3.0)
        return permeability, solve_darcy(permeability)

    return _generate(make, samples, resolution, resolution**2, seed)


def navier_stokes(
    samples: int,
    resolution: int = 64,
    viscosity: float = 1e-3,
    time: float = 10.0,
    frames: int = 10,
    seed: int = 0,
) -> Pairs:
    """Return starting vorticities, and `(samples, frames, *grid)` evenly up to `time`.

    Starts come from N(0, 7^1.5 (49 - Laplacian)^-2.5); the force is 0.1 (sin + cos)(2 pi (x + y)).
    """

    def make(rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        phase = 2 * np.pi * np.indices((resolution,) * 2).sum(axis=0) / resolution
        start = _periodic_field(rng, count, (resolution,) * 2, 7**0.75, 7, 2.5)
        force = 0.1 * (np.sin(phase) + np.cos(phase))
        return start, solve_navier_stokes(start, viscosity, time, frames, force)

    return _generate(make, samples, resolution, resolution**2 * frames, seed)


def solve_burgers(start: ArrayLike, viscosity: float, time: float) -> Floats:
    """Solve u_t + u u_x = viscosity u_xx for periodic `start`, shape `(samples, n)`."""
    start = np.asarray(start, np.float64)
    check_positive(viscosity=viscosity, time=time)
    size, speed = start.shape[1], float(np.abs(start).max())
    # Enough points for the sharpest front; viscosity removes anything finer at once.
    fine = 2 ** math.ceil(math.log2(max(128, 8 * speed / viscosity)))
    if fine > 2**15:
        raise InputError(
            f"A viscosity of {viscosity:g} makes fronts too sharp. Choose a larger one."
        )
    waves = 2 * np.pi * np.arange(fine // 2 + 1)
    kept = waves < 2 * np.pi * fine / 3

    def advection(spectrum: Any) -> tuple[Any, float]:
        state = fft.irfft(spectrum, fine, norm="forward")
        return -0.5j * waves * kept * fft.rfft(state**2, norm="forward"), np.abs(state).max() * fine

    spectrum = np.zeros((len(start), len(waves)), complex)
    shared = (min(size, fine) + 1) // 2
    spectrum[:, :shared] = fft.rfft(start, norm="forward")[:, :shared]
    spectrum = _advance(spectrum, viscosity * waves**2, advection, time)
    every = -(-fine // size)
    return fft.irfft(spectrum, size * every, norm="forward")[:, ::every]


def solve_navier_stokes(
    start: ArrayLike, viscosity: float, time: float, frames: int = 1, force: ArrayLike = 0.0
) -> Floats:
    """Solve w_t + u . grad w = viscosity Laplacian w + force; w is periodic, `(samples, n, n)`."""
    start = np.asarray(start, np.float64)
    check_positive(viscosity=viscosity, time=time, frames=frames)
    size, grid = start.shape[1], start.shape[1:]
    down, across = (
        2 * np.pi * fft.fftfreq(size, 1 / size)[:, None],
        2 * np.pi * fft.rfftfreq(size, 1 / size),
    )
    squared = down**2 + across**2
    inverse = 1 / np.where(squared > 0, squared, np.inf)
    kept = np.maximum(np.abs(down), across) < 2 * np.pi * size / 3
    pushed = fft.rfft2(np.broadcast_to(force, grid))

    def advection(spectrum: Any) -> tuple[Any, float]:
        spectrum = spectrum * kept
        u, v, w = (
            fft.irfft2(spectrum * f, grid) for f in (1j * across * inverse, -1j * down * inverse, 1)
        )
        flux = 1j * down * fft.rfft2(u * w) + 1j * across * fft.rfft2(v * w)
        return pushed - kept * flux, (np.abs(u) + np.abs(v)).max() * size

    spectrum, states = fft.rfft2(start), []
    for _ in range(frames):
        spectrum = _advance(spectrum, viscosity * squared, advection, time / frames)
        states.append(fft.irfft2(spectrum, grid))
    return np.stack(states, axis=1)


def solve_darcy(permeability: ArrayLike, source: ArrayLike = 1.0) -> Floats:
    """Solve -div(a grad u) = source with u = 0 on the edges, for `a` of shape `(samples, n, n)`.

    Five-point differences; conjugate gradients with the Poisson solver as preconditioner.
    """
    a = np.asarray(permeability, np.float64)
    cells = a.shape[1] - 1
    down, across = (a[:, 1:, 1:-1] + a[:, :-1, 1:-1]) / 2, (a[:, 1:-1, 1:] + a[:, 1:-1, :-1]) / 2
    line = 2 - 2 * np.cos(np.pi * np.arange(1, cells) / cells)

    def apply(u: Floats) -> Floats:
        return -sum(
            np.diff(faces * np.diff(u, axis=axis, prepend=0, append=0), axis=axis)
            for axis, faces in ((1, down), (2, across))
        )  # type: ignore[return-value]

    def dot(left: Floats, right: Floats) -> Floats:
        return np.einsum("sij,sij->s", left, right)[:, None, None] + 1e-300

    residual = np.broadcast_to(source, a.shape)[:, 1:-1, 1:-1] / cells**2
    pressure, direction, energy = np.zeros(a.shape), np.zeros(residual.shape), np.ones(1)
    goal = 1e-16 * dot(residual, residual)
    for _ in range(10_000):
        smooth = fft.idstn(
            fft.dstn(residual, 1, axes=(1, 2)) / (line[:, None] + line), 1, axes=(1, 2)
        )
        energy, earlier = dot(residual, smooth), energy
        direction = smooth + energy / earlier * direction
        turned = apply(direction)
        step = energy / dot(direction, turned)
        pressure[:, 1:-1, 1:-1] += step * direction
        residual = residual - step * turned
        if (dot(residual, residual) <= goal + 1e-299).all():
            return pressure
    raise InputError("The Darcy solver does not converge. The permeability must be positive.")


def _advance(
    spectrum: Any, decay: Any, advection: Callable[[Any], tuple[Any, float]], time: float
) -> Any:
    """Runge-Kutta steps of order 4, with the diffusion integrated exactly."""
    left, step = time, 1e-4
    while left > 1e-12 * time:
        first, cells_a_second = advection(spectrum)
        # Steps start short, while rough starting states decay.
        step = min(left, 0.8 / max(cells_a_second, 1e-9), 0.05, 1.2 * step)
        half = np.exp(-decay * step / 2)
        second = advection(half * (spectrum + step / 2 * first))[0]
        third = advection(half * spectrum + step / 2 * second)[0]
        fourth = advection(half * (half * spectrum + step * third))[0]
        spectrum = half * (half * (spectrum + step / 6 * first) + step / 3 * (second + third))
        spectrum, left = spectrum + step / 6 * fourth, left - step
    return spectrum


def _periodic_field(
    rng: np.random.Generator,
    count: int,
    grid: tuple[int, ...],
    sigma: float,
    tau: float,
    alpha: float,
) -> Floats:
    """Draw from N(0, sigma^2 (tau^2 - Laplacian)^-alpha), with a mean of zero."""
    axes = tuple(range(1, len(grid) + 1))
    squared = sum(k**2 for k in np.ix_(*(2 * np.pi * fft.fftfreq(n, 1 / n) for n in grid)))
    scales = np.where(squared > 0, sigma * (squared + tau**2) ** (-alpha / 2), 0)
    noise = fft.fftn(rng.normal(size=(count, *grid)), axes=axes, norm="ortho")
    return fft.ifftn(noise * scales, axes=axes, norm="forward").real


def _generate(
    make: Callable[..., tuple[Floats, Floats]],
    samples: int,
    resolution: int,
    values: int,
    seed: int,
) -> Pairs:
    check_positive(samples=samples)
    if resolution < 4 or seed < 0 or samples * values > _MOST_VALUES:
        raise InputError(
            f"The resolution must be at least 4, the seed at least 0, and the data within the limit "
            f"of {_MOST_VALUES:,} values."
        )
    rng, step, parts = np.random.default_rng(seed), max(1, _CELLS_AT_ONCE // max(values, 1024)), []
    for done in range(0, samples, step):
        report_progress("Solving", done, samples)
        parts.append([part.astype(np.float32) for part in make(rng, min(step, samples - done))])
    inputs, outputs = map(np.concatenate, zip(*parts, strict=True))
    return inputs, outputs
