"""The scores of a registration, computed with SciPy alone so that all tools are judged alike."""

import nibabel
import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

FOREGROUND = 0.04


def volumes(data):
    """Return the fixed and moving volumes, scaled to 0..1, and their labels."""
    folder = data / "registration" / "brain3d"
    a, b, *labels = (
        np.ascontiguousarray(nibabel.load(folder / f"{name}.nii.gz").dataobj)
        for name in ("a", "b", "a_labels", "b_labels")
    )
    return _scaled(a), _scaled(b), labels


def slices(data):
    folder = data / "registration" / "slices"
    read = {n: _scaled(np.asarray(Image.open(folder / f"r{n}.png"))) for n in (16, 27, 64)}
    return [(read[a], read[b]) for a, b in [(16, 64), (16, 27), (27, 64)]]


def _scaled(image):
    return (image / image.max()).astype(np.float32)


def _targets(field):
    return np.indices(field.shape[:-1]) + np.moveaxis(field, -1, 0)


def round_trip(forward, back, mask):
    places = _targets(forward)[:, mask]
    returns = [
        map_coordinates(c, places, order=1, mode="nearest") for c in np.moveaxis(back, -1, 0)
    ]
    misses = np.linalg.norm(forward[mask] + np.transpose(returns), axis=1)
    return float(misses.mean()), float(misses.max())


def scores(fixed, moving, forward, labels=None):
    mask, places = fixed > FOREGROUND, _targets(forward)
    warped = map_coordinates(moving, places, order=1)
    either = mask | (moving > FOREGROUND)
    slopes = np.array([[slope[mask] for slope in np.gradient(place)] for place in places])
    volume = np.linalg.det(np.moveaxis(slopes, -1, 0))
    found = {
        "correlation": float(np.corrcoef(fixed[either], warped[either])[0, 1]),
        "folded": float((volume <= 0).mean()),
        "sd of log Jacobian": float(np.log(volume.clip(1e-3)).std()),
    }
    if labels is None:
        return found
    wanted, carried = labels[0], map_coordinates(labels[1], places, order=0)
    dice = [
        2 * np.sum((wanted == k) & (carried == k)) / (np.sum(wanted == k) + np.sum(carried == k))
        for k in np.unique(wanted)[1:]
    ]
    return {"Dice": float(np.mean(dice)), **found}
