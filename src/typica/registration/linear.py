"""The rigid, similarity and affine stages. Each step moves both images, by opposite halves."""

import itertools
from functools import cache

import numpy as np
from numpy.typing import NDArray

from typica.registration.halfway import Halfway, affine_matrix
from typica.registration.sampling import Floats, Matrix
from typica.registration.similarity import Measure, match_and_force

MODELS = ("rigid", "similarity", "affine")


def refine(
    space: Halfway, measure: Measure, model: str, steps: int = 30, tolerance: float = 0.01
) -> tuple[Halfway, float]:
    """Raise the match by BFGS steps within a trust radius; return the space and its match."""
    moves = _unit_moves(model, space.shape)
    value, gradient = _match(space, measure, moves)
    curvature_inverse, radius = None, 1.0
    for _ in range(steps):
        step = gradient if curvature_inverse is None else curvature_inverse @ gradient
        length = float(np.linalg.norm(step))
        if length < (1e-9 if curvature_inverse is None else tolerance) or radius < tolerance:
            break
        if curvature_inverse is None or length > radius:
            step, length = step * (radius / length), radius
        half = _half_step(np.tensordot(step, moves, 1))
        trial = space.moved(np.linalg.inv(half), half)
        reached, new_gradient = _match(trial, measure, moves)
        change = gradient - new_gradient
        if step @ change > 0:
            curvature_inverse = _bfgs(curvature_inverse, step, change)
        # Interpolation ripples the value, so a step fails only if the slopes agree that it did.
        if reached < value and step @ (gradient + new_gradient) < 0:
            radius = length / 2
        else:
            space, value, gradient = trial, reached, new_gradient
    return space, value


def _bfgs(inverse: Matrix | None, step: Matrix, change: Matrix) -> Matrix:
    bend = step @ change
    if inverse is None:
        inverse = np.eye(len(step)) * (step @ step) / bend
    across = np.eye(len(step)) - np.outer(step, change) / bend
    return across @ inverse @ across.T + np.outer(step, step) / bend


def _half_step(generator: Matrix) -> Matrix:
    """The Cayley transform: it keeps rotations exact, and negating the generator inverts it."""
    quarter = np.vstack([generator / 4, np.zeros(generator.shape[1])])
    identity = np.eye(len(quarter))
    return np.linalg.solve(identity - quarter, identity + quarter)


def _match(space: Halfway, measure: Measure, moves: Matrix) -> tuple[float, Matrix]:
    value, force = match_and_force(measure, space.pictures(), space.weights())
    return value, np.tensordot(moves, _moments(force), 2)


def _moments(force: Floats) -> Matrix:
    """Sum each component of the force times each coordinate, and times one."""
    axes = range(1, force.ndim)
    profiles = [force.sum(axis=tuple(set(axes) - {axis})).astype(float) for axis in axes]
    levers = [profile @ (2 * np.arange(profile.shape[1]) + 0.5) for profile in profiles]
    return np.column_stack([*levers, profiles[0].sum(axis=1)])


def _unit_moves(model: str, shape: tuple[int, ...]) -> Matrix:
    """Return the model's generators about the grid's centre; each moves it by one voxel, RMS."""
    generators, sides = _generators(model, len(shape)), np.array(shape)
    sizes = np.sqrt((generators**2).sum(axis=1) @ [*sides**2 / 12, 1])
    return generators / sizes[:, None, None] @ affine_matrix(np.ones(len(shape)), (1 - sides) / 2)


@cache
def _generators(model: str, ndim: int) -> NDArray[np.float64]:
    entries = np.eye(ndim * (ndim + 1)).reshape(ndim, ndim + 1, ndim, ndim + 1)
    if model == "affine":
        return entries.reshape(-1, ndim, ndim + 1)
    turns = [entries[i, j] - entries[j, i] for i, j in itertools.combinations(range(ndim), 2)]
    zoom = [np.eye(ndim, ndim + 1)] * (model == "similarity")
    return np.array([*entries[:, ndim], *turns, *zoom])
