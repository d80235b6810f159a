"""What `FunctionalModes` accepts. Polars is loaded only for tables."""

import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.modes.curves import FEWEST_PLACES, Curves, Floats, is_curve_list

if TYPE_CHECKING:
    from typica.modes.forms import Form

ARRAY: dict[str, Any] = {"dtype": np.float64, "allow_nd": True, "ensure_all_finite": False}


def is_array(X: Any) -> bool:
    return not (_is_table(X) or _is_long_columns(X) or is_curve_list(X))


def checked_axis(positions: Any) -> Floats:
    axis = np.array(positions, np.float64)
    if axis.ndim != 1 or len(axis) < 2 or not np.isfinite(axis).all() or (np.diff(axis) <= 0).any():
        raise InputError(
            "A grid must be 2 or more finite positions that rise. Sort it, and the values."
        )
    return axis


def axes_of(shape: tuple[int, ...], grid: Any) -> tuple[list[Floats], bool]:
    """Return the grid of items of this shape, and whether their channels come first."""
    if grid is None:
        sizes = shape
        if len(shape) > 1 and min(shape[0], shape[-1]) < FEWEST_PLACES:
            sizes = shape[:-1] if shape[-1] <= shape[0] else shape[1:]
        grid = [range(size) for size in sizes]
    several = isinstance(grid, list | tuple) and len(grid) > 0 and np.ndim(grid[0]) > 0
    axes = [checked_axis(axis) for axis in (grid if several else [grid])]
    sizes = tuple(map(len, axes))
    if sizes not in (shape, shape[:-1], shape[1:]):
        raise InputError(
            f"The grid has shape {sizes} and the items {shape}. Give one position for each value."
        )
    return axes, sizes not in (shape, shape[:-1])


def first_curves(
    X: Any, id: str | None, time: str | None, grid: Floats | None
) -> tuple["Form | None", Curves, NDArray[Any]]:
    """Return the form, curves and names of the items to fit."""
    if not _is_table(X):
        return None, *_without_table(X)
    from typica.modes.reading import notes_on, read_curves

    form, sheaves = read_curves(X, None, id, time)
    curves = Curves.joined([sheaf.curves for sheaf in sheaves])
    if any(sheaf.faults for sheaf in sheaves):
        warnings.warn(notes_on(form, sheaves)[-1], stacklevel=3)
    if form.layout == "wide" and grid is not None and curves.shared:
        counting = np.array_equal(np.diff(curves.times), np.ones(len(curves.times) - 1))
        if form.positions is None or (counting and len(grid) == len(curves.times)):
            curves.times = form.positions = axes_of(curves.times.shape, grid)[0][0]
    ids = [sheaf.items.to_numpy() for sheaf in sheaves]
    if form.id and sheaves[0].file is None and sheaves[0].rows is not None:
        ids = [sheaves[0].rows.get_column(form.id).to_numpy()]  # In the type that they came in.
    return form, curves, np.concatenate(ids)


def more_curves(X: Any, form: "Form | None", axes: Sequence[Floats], channels: int) -> Curves:
    """Return new items, read as the fitted ones were."""
    if len(axes) > 1:
        raise InputError("These modes are of surfaces. Give new items as an array on the grid.")
    if _is_table(X):
        from typica.modes.forms import Form
        from typica.modes.reading import notes_on, read_like

        form = form or Form("wide", [], [""] * channels, positions=axes[0])
        sheaves = list(read_like(X, form))
        if any(sheaf.faults for sheaf in sheaves):
            warnings.warn(notes_on(form, sheaves)[-1], stacklevel=4)
        curves = Curves.joined([sheaf.curves for sheaf in sheaves])
    else:
        curves = _without_table(X)[0]
    if curves.channels != channels:
        raise InputError(f"The items have {curves.channels} channels, and the modes {channels}.")
    return curves


def _is_table(X: Any) -> bool:
    path = X[0] if isinstance(X, list) and X else X
    return isinstance(path, str | os.PathLike) or type(path) is dict or hasattr(X, "columns")


def _is_long_columns(X: Any) -> bool:
    return isinstance(X, tuple) and len(X) == 3 and not is_curve_list(X)


def _without_table(X: Any) -> tuple[Curves, NDArray[Any]]:
    if _is_long_columns(X):
        ids, times, values = np.asarray(X[0]), np.asarray(X[1], float), np.asarray(X[2], float)
        if not (ids.ndim == times.ndim == 1 and 0 < len(ids) == len(times) == len(values)):
            raise InputError("The id, time and value columns must have one entry for each point.")
        _, firsts, owners = np.unique(ids, return_index=True, return_inverse=True)
        owners = firsts.argsort().argsort()[owners]
        curves = Curves.from_points(owners, times, values.reshape(len(ids), -1), len(firsts))
        names = ids[np.sort(firsts)]
    else:
        curves = Curves.from_list(X)
        names = np.arange(len(curves))
    if np.isinf(curves.values).any():
        raise InputError("Some values are infinite. Mark gaps with NaN.")
    return curves, names
