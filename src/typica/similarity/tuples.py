"""Pairs and triplets in every form that learners take, and ways to draw them from class labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_random_state

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]


class Tuples(NamedTuple):
    points: Any
    members: Positions
    """Shape (n_tuples, size): rows of `points`."""

    def differences(self, first: int = 0, second: int = 1) -> Floats:
        return self.points[self.members[:, first]] - self.points[self.members[:, second]]


def gather(tuples: Any, size: int, source: Any) -> Tuples:
    """Return the points that `tuples` hold or, as indices into `source`, name."""
    name = {2: "pairs", 3: "triplets"}[size]
    if (
        isinstance(tuples, list | tuple)
        and len(tuples) == size
        and all(map(sparse.issparse, tuples))
    ):
        if len({part.shape for part in tuples}) > 1:
            raise ValueError(f"The {size} sparse matrices of the {name} must have the same shape.")
        points = sparse.vstack(tuples, format="csr")
        return Tuples(points, np.arange(points.shape[0]).reshape(size, -1).T)
    array = np.asarray(tuples)
    if array.ndim < 2 or array.shape[1] != size or not len(array):
        raise ValueError(
            f"Expected {name} of shape (n, {size}, n_features), or indices of shape (n, {size}); "
            f"got shape {array.shape}."
        )
    if array.ndim > 2:
        return Tuples(
            array.reshape(-1, *array.shape[2:]), np.arange(len(array) * size).reshape(-1, size)
        )
    if source is None:
        raise ValueError(
            f"These {name} are indices, so the rows that they name are needed: pass points=X, or "
            "construct the learner with preprocessor=X."
        )
    used, index = np.unique(array, return_inverse=True)
    return Tuples(rows_of(source, used), index.reshape(array.shape))


def rows_of(source: Any, names: NDArray[Any]) -> Any:
    if callable(source):
        return source(names)
    if names.dtype.kind not in "iu":
        raise ValueError(f"Indices must be integers, not {names.dtype}.")
    if sparse.issparse(source):
        source = source.tocsr()
    elif not hasattr(source, "iloc"):
        source = np.asarray(source)
    if names.min() < 0 or names.max() >= source.shape[0]:
        raise ValueError(
            f"Indices run from {names.min()} to {names.max()}, but there are {source.shape[0]} points."
        )
    return getattr(source, "iloc", source)[names]


def alike_of(y: Any, count: int) -> tuple[NDArray[np.bool_], NDArray[Any]]:
    """Return which pairs are alike, and the two labels in use: unlike first."""
    labels = np.asarray(y)
    if labels.shape != (count,):
        raise ValueError(f"There are {count} pairs, but the labels have shape {labels.shape}.")
    classes = np.unique(labels)
    if len(classes) != 2 or classes[0] not in (-1, 0) or classes[1] != 1:
        raise ValueError(
            "Pairs need both labels, 1 or True for alike and -1, 0 or False for unlike; "
            f"got {classes[:5].tolist()}."
        )
    return labels == 1, classes


def class_codes(labels: ArrayLike) -> Positions:
    codes = np.unique(labels, return_inverse=True)[1].ravel()
    if codes.max() == 0:
        raise ValueError("The labels hold 1 class, and at least 2 are needed.")
    if np.bincount(codes).max() < 2:
        raise ValueError("Every label is different. At least one class needs 2 rows.")
    return codes


def sample_triplets(labels: ArrayLike, count: int, random_state: Any = 0) -> Positions:
    """Draw rows of (anchor, another of its class, one of another class), shape (count, 3).

    >>> labels = np.array(["a", "a", "b"])
    >>> labels[sample_triplets(labels, 2)].tolist()
    [['a', 'a', 'b'], ['a', 'a', 'b']]
    """
    random, codes = check_random_state(random_state), class_codes(labels)
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    anchors = random.choice(np.flatnonzero(sizes[codes[order]] > 1), count)
    own = codes[order[anchors]]
    start, size = (np.cumsum(sizes) - sizes)[own], sizes[own]
    alike = start + (anchors - start + random.randint(1, size)) % size
    unlike = (start + random.randint(size, len(codes))) % len(codes)
    return order[np.column_stack([anchors, alike, unlike])]


def sample_pairs(
    labels: ArrayLike, count: int, random_state: Any = 0
) -> tuple[Positions, Positions]:
    """Draw `count` pairs of rows, and their labels: 1 within a class and -1 across, in turn."""
    triplets = sample_triplets(labels, count, random_state)
    alike = np.arange(count) % 2 == 0
    partners = np.where(alike, triplets[:, 1], triplets[:, 2])
    return np.column_stack([triplets[:, 0], partners]), np.where(alike, 1, -1)
