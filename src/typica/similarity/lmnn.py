"""Large-margin nearest neighbours."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from sklearn.utils import check_random_state, check_scalar

from typica.base.kernel import in_threads, kernel
from typica.base.neighbors import Floats32
from typica.similarity.base import MetricLearner, needing_labels
from typica.similarity.descent import main_axes, whitening
from typica.similarity.tuples import Floats, Positions, class_codes

Lists = NDArray[np.int32]

_LANES, _CHUNK = 8, 32
_BLOCK_CELLS = 200_000  # Products of one block stay in the second-level cache.
_REFRESHES = 2
_DRAWN, _LEAST_WEIGHT = 8, 4.0
_SOFTNESS = np.float32(0.5)  # The hinge is rounded over this much of the margin, for L-BFGS.


class LMNN(MetricLearner):
    """A metric that draws each row's nearest of its own class in, and pushes other classes out [1]_.

    Each pass picks the target neighbours in the current metric, and runs L-BFGS on the linear map
    against short lists of impostors that are refreshed as the map moves. Memory is linear in rows.

    Parameters
    ----------
    n_neighbors : int, default=3
        Target neighbours for each row; fewer in smaller classes.
    n_components : int, optional
    regularization : float, default=0.5
        The weight of the pull on targets; the push on impostors has the rest of 1.
    n_passes : int, default=3
    max_iter : int, default=30
        Steps in each pass.
    max_impostors : int, default=16
        The nearest rows of other classes that count against each row. Eight more, drawn at
        random, stand for the rest.
    max_anchors : int, default=4000
        Above this, each pass takes the loss of a fresh sample of rows against all rows, which
        keeps time linear too.
    preprocessor : array or callable, optional
        The rows that indices name.
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=-1
        Threads for the neighbour search. The result does not depend on it.

    References
    ----------
    .. [1] Weinberger and Saul, JMLR 10, 2009.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(200, 2))
    >>> matrix = LMNN().fit(rows, rows[:, 0] > 0).get_mahalanobis_matrix()
    >>> bool(matrix[0, 0] > 10 * matrix[1, 1])
    True
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        n_components: int | None = None,
        regularization: float = 0.5,
        n_passes: int = 3,
        max_iter: int = 30,
        max_impostors: int = 16,
        max_anchors: int = 4000,
        preprocessor: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.regularization = regularization
        self.n_passes = n_passes
        self.max_iter = max_iter
        self.max_impostors = max_impostors
        self.max_anchors = max_anchors
        self.preprocessor = preprocessor
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from rows `X` and their class labels `y`."""
        self._check(n_neighbors=1, n_passes=1, max_iter=1, max_impostors=1, max_anchors=1)
        check_scalar(self.regularization, "regularization", (int, float), min_val=0, max_val=1)
        rows, labels = self._rows(X, y, reset=True)
        rank, codes = self._rank(), class_codes(labels)
        random = check_random_state(self.random_state)
        order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
        rows, codes = rows[order] - np.median(rows[:: len(rows) // 1000 + 1], axis=0), codes[order]
        spans = np.column_stack([np.cumsum(sizes) - sizes, np.cumsum(sizes)])[codes]
        eligible = np.flatnonzero(sizes[codes] > 1)

        self.components_, self.n_iter_ = np.eye(rows.shape[1]) / (rows.std() or 1), 0
        for number in range(self.n_passes):
            anchors = np.sort(random.permutation(eligible)[: self.max_anchors])
            search = _Search(anchors, spans[anchors], self.n_jobs)
            targets = search.nearest(rows @ self.components_.T, self.n_neighbors, own=True)
            offsets = (rows[anchors, None] - rows[targets])[targets >= 0]
            white = whitening(offsets, max(rows.shape[1] / len(anchors), 1e-3))
            whitened = rows @ white
            if number:
                inner: Any = np.linalg.solve(white, self.components_.T).T
            else:
                inner = np.eye(len(white)) * np.sqrt(2 / len(white))
            for refresh in range(_REFRESHES):
                # Which directions to keep shows only after some learning at full rank.
                if len(inner) > rank and (number or refresh == self.n_passes == 1):
                    mapped = (whitened - whitened.mean(axis=0)) @ inner.T
                    inner = main_axes(mapped.T @ mapped, rank) @ inner
                mapped = whitened @ inner.T
                impostors = search.nearest(mapped, self.max_impostors, own=False)
                # With its nearest impostors alone, a crowded row gains by a map that shrinks to 0.
                drawn = search.drawn(len(rows), impostors, random)
                lists = np.column_stack([anchors, targets, impostors, drawn])
                inner = self._improve(inner, whitened, lists, _weight_of_drawn(mapped, lists))
            self.components_ = inner @ white
        return self

    def _improve(self, inner: Floats, rows: Floats, named: Positions, weight: float) -> Floats:
        """Each row of `named` holds an anchor, its targets, its impostors and the drawn rows."""
        used = np.zeros(len(rows) + 1, bool)
        used[named] = True
        lists = np.where(named < 0, -1, np.cumsum(used)[named] - 1).astype(np.int32)
        points = rows[used[:-1]].astype(np.float32)
        padded = np.zeros((-(-len(inner) // _LANES) * _LANES, inner.shape[1]), np.float32)
        pull = np.float32(self.regularization)
        pushes = np.full(lists.shape[1], 1 - pull, np.float32)
        pushes[-_DRAWN:] *= weight

        def objective(flat: Floats) -> tuple[float, Floats]:
            padded[: len(inner)] = flat.reshape(inner.shape)
            loss, forces = _loss(points @ padded.T, lists, self.n_neighbors, pull, pushes)
            gradient = (forces.T @ points)[: len(inner)].ravel().astype(np.float64)
            return loss / len(lists), gradient / len(lists)

        options = {"maxiter": -(-self.max_iter // _REFRESHES), "ftol": 1e-4}
        found = minimize(objective, inner.ravel(), jac=True, method="L-BFGS-B", options=options)
        self.n_iter_ += max(found.nit, 1)
        return found.x.reshape(inner.shape)

    def __sklearn_tags__(self) -> Any:
        return needing_labels(super().__sklearn_tags__())


def _weight_of_drawn(mapped: Floats, lists: Positions) -> float:
    """Return how many rows a drawn one stands for: about as many as are unlisted impostors.

    Its full share would make the loss unbiased, but mostly noise where such impostors are rare.
    """
    anchors, drawn = mapped[lists[:, 0]], lists[:, -_DRAWN:].T
    near, *far = (
        np.sum((mapped[others] - anchors) ** 2, axis=1) for others in (lists[:, 1], *drawn)
    )
    unlisted = len(mapped) * np.mean((far < near + 1) & (drawn >= 0))
    return min(max(unlisted, _LEAST_WEIGHT), len(mapped) / _DRAWN)


class _Search:
    """Nearest rows inside or outside each anchor's class, which is one span of the sorted rows."""

    def __init__(self, anchors: Positions, spans: Positions, n_jobs: int | None) -> None:
        self.anchors, self.spans, self.n_jobs = anchors, spans, n_jobs

    def drawn(self, total: int, listed: Lists, random: np.random.RandomState) -> Positions:
        """Draw a few of the `total` rows from outside each anchor's class; -1 for the `listed`."""
        first, last = self.spans[:, :1], self.spans[:, 1:]
        lots = random.random_sample((len(self.spans), _DRAWN))
        drawn = (last + (lots * (total - last + first)).astype(np.intp)) % total
        for impostors in listed.T:
            drawn[drawn == impostors[:, None]] = -1
        return drawn

    def nearest(self, points: Floats, count: int, *, own: bool) -> Lists:
        """Return `count` positions for each anchor, padded with -1."""
        # Nearness is a.b - |b|^2 / 2, which one product with an extra column gives.
        left = np.column_stack([points[self.anchors], np.ones(len(self.anchors))]).astype(
            np.float32
        )
        right = np.vstack([points.T, -0.5 * np.sum(points**2, axis=1)]).astype(np.float32)
        found = np.full((len(left), count), -1, np.int32)
        step = max(32, _BLOCK_CELLS // len(points))

        def work(blocks: slice) -> None:
            for block in range(blocks.start, blocks.stop):
                part = slice(block * step, (block + 1) * step)
                spans = self.spans[part]
                first, last = (spans[0, 0], spans[-1, 1]) if own else (0, len(points))
                nearness = left[part] @ right[:, first:last]
                _select(
                    nearness, self.anchors[part] - first, spans - first, own, first, found[part]
                )

        in_threads(work, -(-len(left) // step), self.n_jobs, least=16)
        return found


@kernel
def _select(
    nearness: Floats32, anchors: Positions, spans: Positions, own: bool, first: int, found: Lists
) -> None:
    count, width = found.shape[1], nearness.shape[1]
    chunks = -(-width // _CHUNK)
    best, tops = np.empty(count, np.float32), np.empty(max(_CHUNK, count), np.float32)
    for row in range(len(nearness)):
        values = nearness[row]
        if own:
            values[: spans[row, 0]] = -np.inf
            values[spans[row, 1] :] = -np.inf
            values[anchors[row]] = -np.inf
        else:
            values[spans[row, 0] : spans[row, 1]] = -np.inf
        # The best of each of 32 interleaved lanes gives a floor that few values pass.
        tops[:] = -np.inf
        for chunk in range(width // _CHUNK):
            for j in range(_CHUNK):
                value = values[np.uint64(chunk * _CHUNK + j)]
                tops[j] = value if value > tops[j] else tops[j]
        floor = np.float32(-3e38)
        for j in range(_CHUNK):
            above = 0
            for other in range(_CHUNK):
                above += tops[other] >= tops[j]
            floor = tops[j] if above >= count and tops[j] > floor else floor
        best[:] = -np.inf
        for chunk in range(chunks):
            start = chunk * _CHUNK
            if start + _CHUNK <= width:
                passing = np.int32(0)
                for j in range(_CHUNK):
                    passing = np.int32(passing + (values[np.uint64(start + j)] >= floor))
                if not passing:
                    continue
            for j in range(start, min(start + _CHUNK, width)):
                value = values[np.uint64(j)]
                if value >= floor and value > best[count - 1]:
                    place = count - 1
                    while place and best[place - 1] < value:
                        best[place], found[row, place] = best[place - 1], found[row, place - 1]
                        place -= 1
                    best[place], found[row, place] = value, j + first
            floor = max(floor, best[count - 1])


@kernel(fastmath={"contract", "reassoc"})
def _loss(
    mapped: Floats32, lists: Lists, k: int, pull: np.float32, pushes: Floats32
) -> tuple[float, Floats32]:
    """Return the loss and its slopes along `mapped`. A list is: anchor, `k` targets, impostors."""
    forces = np.zeros_like(mapped)
    size, groups = lists.shape[1], mapped.shape[1] // _LANES
    squared, weights = np.empty(size, np.float32), np.empty(size, np.float32)
    zero, one, total = np.float32(0), np.float32(1), 0.0
    for row in range(len(lists)):
        anchor = np.uint64(lists[row, 0])
        for i in range(1, size):
            other, length = lists[row, i], zero
            for c in range(groups * _LANES if other >= 0 else 0):
                step = mapped[anchor, c] - mapped[np.uint64(other), c]
                length += step * step
            squared[i], weights[i] = length if other >= 0 else np.float32(1e30), zero
        for i in range(1, k + 1):
            if lists[row, i] >= 0:
                loss, weight = pull * squared[i], pull
                for j in range(k + 1, size):
                    excess = max(one + squared[i] - squared[j], zero)
                    slope, push = min(excess / _SOFTNESS, one), pushes[j]
                    loss += push * slope * (excess - slope * _SOFTNESS / np.float32(2))
                    weight += push * slope
                    weights[j] -= push * slope
                weights[i] = weight
                total += loss
        for i in range(1, size):
            if weights[i] != 0:
                other, twice = np.uint64(lists[row, i]), np.float32(2) * weights[i]
                for c in range(groups * _LANES):
                    force = twice * (mapped[anchor, c] - mapped[other, c])
                    forces[anchor, c] += force
                    forces[other, c] -= force
    return total, forces
