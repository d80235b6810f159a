"""How the user's arrays map to `(samples, *grid, channels)`, and their scales."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typica.base.errors import InputError

Fields = NDArray[np.float64]


def as_fields(values: ArrayLike, name: str) -> Fields:
    try:
        fields = np.asarray(values).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of real numbers.") from None
    if fields.ndim < 2 or not fields.size:
        raise InputError(f"{name} has the shape {fields.shape}. Give (samples, *grid).")
    if not np.isfinite(fields).all():
        sample = np.argwhere(~np.isfinite(fields))[0, 0]
        raise InputError(f"{name} holds NaN or infinity in sample {sample}. Fill it or drop it.")
    return fields


def as_points(values: ArrayLike, name: str) -> Fields:
    """Return `(count, ndim)`; plain numbers lie on a line."""
    shape = np.shape(values)
    if len(shape) not in (1, 2) or 0 in shape:
        raise InputError(f"{name} has the shape {shape}. Give (count, ndim).")
    return as_fields(np.reshape(values, (shape[0], -1)), name)


class Layout:
    """One side of the operator: scalar fields, channels last, or frames in time before the grid."""

    def __init__(self, fields: Fields, grid: tuple[int, ...], name: str) -> None:
        self.ndim, self.name, shape = len(grid), name, fields.shape[1:]
        forms = {"scalar": shape, "channels": shape[:-1], "frames": shape[1:]}
        self.form = next((form for form, found in forms.items() if found == grid), "")
        if not self.form:
            raise InputError(
                f"{name} has the shape {fields.shape}, which does not lie on the grid {grid}. Give "
                "(samples, *grid), (samples, *grid, channels) or (samples, frames, *grid)."
            )
        rows = self._channels_last(fields)
        rows = rows.reshape(-1, rows.shape[-1])
        self.mean, spread = rows.mean(axis=0), rows.std(axis=0)
        if self.form == "frames":  # One quantity, so one scale.
            self.mean[:], spread[:] = rows.mean(), rows.std()
        self.scale = np.where(spread > 0, spread, 1.0)

    def arranged(self, fields: Fields) -> Fields:
        """Return `(samples, *grid, channels)`."""
        fits = fields.ndim == self.ndim + 1 + (self.form != "scalar")
        if not fits or self._channels_last(fields).shape[-1] != len(self.mean):
            extra = "" if self.form == "scalar" else f" and {len(self.mean)} {self.form}"
            raise InputError(
                f"{self.name} has the shape {fields.shape}, but the model takes samples with "
                f"{self.ndim} grid axes{extra}."
            )
        return self._channels_last(fields)

    def scaled(self, fields: Fields) -> Fields:
        return (self.arranged(fields) - self.mean) / self.scale

    def restored(self, scaled: NDArray[Any]) -> Fields:
        fields = scaled * self.scale + self.mean
        if self.form == "frames":
            return np.moveaxis(fields, -1, 1)
        return fields[..., 0] if self.form == "scalar" else fields

    def _channels_last(self, fields: Fields) -> Fields:
        if self.form == "frames":
            return np.moveaxis(fields, 1, -1)
        return fields[..., None] if self.form == "scalar" else fields


def wraps_round(fields: Fields) -> bool:
    """Say whether `(samples, *grid, channels)` cross each edge as smoothly as they run inside."""
    for axis in range(1, fields.ndim - 1):
        lines = np.moveaxis(fields[:200], axis, 0)
        bends = np.abs(np.roll(lines, 1, 0) - 2 * lines + np.roll(lines, -1, 0))
        if bends[[0, -1]].mean() > 1.5 * bends.mean():
            return False
    return True


def relative_errors(prediction: Fields, truth: Fields) -> Fields:
    if prediction.shape != truth.shape:
        raise InputError(f"y has the shape {truth.shape}, and the prediction {prediction.shape}.")
    errors, sizes = (
        np.linalg.norm(f.reshape(len(f), -1), axis=1) for f in (prediction - truth, truth)
    )
    return errors / np.where(sizes > 0, sizes, 1)


def check_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < np.inf:
            raise InputError(f"{name} must be more than 0, not {value}.")
