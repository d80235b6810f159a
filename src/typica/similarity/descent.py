"""Fitting a linear map to any loss on the squared lengths of differences between points."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from typica.similarity.tuples import Floats

Loss = Callable[[Floats, Floats], tuple[float, Floats, Floats]]
"""From squared lengths and extra parameters to the loss and its slopes along both."""

NO_EXTRAS = np.empty(0)


class Fit(NamedTuple):
    components: Floats
    extras: Floats
    steps: int


def whitening(differences: Floats, shrinkage: float) -> Floats:
    """Return a symmetric map under which `differences` have about unit variance in all directions."""
    sizes, axes = np.linalg.eigh(differences.T @ differences / len(differences))
    sizes = np.maximum(sizes, 0) + (shrinkage * sizes.mean() or 1.0)
    return axes / np.sqrt(sizes) @ axes.T


def column_scales(differences: Floats) -> Floats:
    scales = np.sqrt(np.mean(differences**2, axis=0))
    return np.where(scales > 0, scales, 1.0)


def descend(
    differences: Floats,
    loss: Loss,
    rank: int,
    *,
    stiffness: float,
    max_iter: int,
    tol: float,
    free_scale: bool = True,
    extras: Floats = NO_EXTRAS,
) -> Fit:
    """Minimise `loss` plus `stiffness` times the LogDet divergence from the identity, by L-BFGS.

    With `free_scale`, the divergence is from the nearest multiple of the identity. A low `rank`
    starts from the full solution's axes along which the differences are longest.
    """
    count, width = differences.shape
    # Descending in whitened coordinates changes the path, and not the optimum.
    white = whitening(differences, max(stiffness / count, 1e-6)) / np.sqrt(width)
    whitened = differences @ white
    unit = np.mean(np.sum(differences**2, axis=1)) or 1.0

    def objective(flat: Floats) -> tuple[float, Floats]:
        inner = flat[len(extras) :].reshape(-1, width)
        mapped, components = whitened @ inner.T, inner @ white
        value, slopes, extra_slopes = loss(
            np.einsum("ij,ij->i", mapped, mapped), flat[: len(extras)]
        )
        gram = components @ components.T
        trace, rows = np.trace(gram), len(gram)
        gram[np.diag_indices(rows)] += 1e-14 * trace + 1e-300
        # A trace of the plain term keeps the scale finite where the classes separate.
        size = rows * np.log(trace / rows) + 1e-4 * unit * trace if free_scale else trace
        pull = rows / trace + 1e-4 * unit if free_scale else 1.0
        value += stiffness * (size - np.linalg.slogdet(gram)[1])
        mapped *= slopes[:, None]
        penalty = stiffness * (pull * components - np.linalg.solve(gram, components)) @ white
        gradient = 2 * (mapped.T @ whitened + penalty)
        return value / count, np.concatenate([extra_slopes, gradient.ravel()]) / count

    def run(inner: Floats, start: Floats) -> Fit:
        options = {"maxiter": max_iter, "ftol": tol, "gtol": 1e-9}
        flat = np.concatenate([start, inner.ravel()])
        found = minimize(objective, flat, jac=True, method="L-BFGS-B", options=options)
        return Fit(found.x[len(start) :].reshape(-1, width), found.x[: len(start)], found.nit)

    fit = run(np.eye(width) if free_scale else np.linalg.inv(white), extras)
    if rank < width:
        mapped = whitened @ fit.components.T
        fit = run(main_axes(mapped.T @ mapped, rank) @ fit.components, fit.extras)
    return fit._replace(components=fit.components @ white)


def main_axes(moments: Floats, rank: int) -> Floats:
    """Return, as rows, the `rank` directions in which the second `moments` are largest."""
    return np.linalg.eigh(moments)[1][:, : -rank - 1 : -1].T
