"""Which cells drove a row's strangeness, and what was expected in their place."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats
from typica.oneclass.guarded.evidence import Cause
from typica.oneclass.guarded.model import GuardedModel, bounded

_MOST_BLAMED = 3
_PEERS, _PEER_POOL = 5, 1024
_CHUNK = 2048
_CLEAR = 4.0  # Nats at which a guard's word counts as much as the whole joint score.


class Blame(NamedTuple):
    """The columns most to blame in each row. Only the first may be blamed for a combination."""

    columns: NDArray[np.intp]
    """Shape (n_rows, 3), most to blame first; -1 pads."""
    causes: NDArray[np.intp]
    """Shape (n_rows, 3), values of `Cause`."""
    expected: Floats
    """For a combination, the value that the rest of the row calls for."""
    partners: NDArray[np.intp]
    """For a combination, shape (n_rows, 2): the columns that it clashes with; -1 pads."""
    diffuse: NDArray[np.bool_]
    """Whether the strangeness is spread over many columns."""


def blame(model: GuardedModel, good: Floats, values: Floats, n_jobs: int | None = -1) -> Blame:
    """Explain the rows in `values`, of which there is at least one, against shuffled `good` rows."""
    parts = [
        _blame(model, good[:_PEER_POOL], values[i : i + _CHUNK], n_jobs)
        for i in range(0, len(values), _CHUNK)
    ]
    return Blame(*map(np.concatenate, zip(*parts, strict=True)))


def _blame(model: GuardedModel, good: Floats, values: Floats, n_jobs: int | None) -> Blame:
    features = model.encoding.transform(bounded(values))
    shares = _by_column(model, model.joint.shares(features, n_jobs))
    causes = np.full(values.shape, Cause.COMBINATION, np.intp)
    direct, related = np.zeros(values.shape), np.zeros(values.shape)
    for cause, rows, columns, surprise in model.evidence(values, features):
        weight = 0.1 + np.maximum(surprise, 0) / _CLEAR
        if cause == Cause.COMBINATION:
            related[rows, columns] = weight
        else:
            direct[rows, columns] = np.maximum(direct[rows, columns], weight)
            causes[rows, columns] = cause

    # One bad value upsets the prediction of every column tied to it. The largest residual points
    # to it, and a value that is plainly bad by itself needs no such detour.
    encoding = model.encoding
    misfit = np.zeros(values.shape)
    misfit[:, encoding.numeric] = np.nan_to_num(model.misfits(features, bounded(values))) ** 2
    misfit /= misfit.max(axis=1, keepdims=True) + 1e-300
    relation = np.minimum(related.max(axis=1), 2) * (direct.max(axis=1) < 1)
    weights = shares + direct + relation[:, None] * misfit * (related > 0)

    everyone = np.arange(len(values))
    first = weights.argmax(axis=1)
    enough = (weights >= 0.3 * weights[everyone, first, None]) | (direct >= 1)
    columns = np.column_stack(
        [first, _best_others(np.where(enough & (direct > 0), weights, 0), first, _MOST_BLAMED - 1)]
    )
    expected, partners = np.full(len(values), np.nan), np.full((len(values), 2), -1)
    mixed = np.flatnonzero(causes[everyone, first] == Cause.COMBINATION)
    if len(mixed):
        expected[mixed] = _among_peers(model, good, features[mixed], first[mixed])
        partners[mixed] = _partners(model, shares[mixed], first[mixed])
        linear = mixed[related[mixed, first[mixed]] > 0.5]
        place = np.searchsorted(encoding.numeric, first[linear])
        residuals = encoding.linear.residuals(encoding.standardised(features[linear]))
        step = residuals[np.arange(len(linear)), place] * encoding.deviation[place]
        expected[linear] = values[linear, first[linear]] - step * encoding.width[place]
    diffuse = weights[everyone, first] < 0.25
    return Blame(columns, causes[everyone[:, None], columns], expected, partners, diffuse)


def _by_column(model: GuardedModel, by_feature: Floats) -> Floats:
    order = np.argsort(model.encoding.owners, kind="stable")
    starts = np.flatnonzero(np.diff(model.encoding.owners[order], prepend=-1))
    return np.add.reduceat(by_feature[:, order], starts, axis=1)


def _best_others(weights: Floats, taken: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Return the `count` heaviest columns of each row besides `taken`, or -1 for no weight."""
    everyone, found = np.arange(len(weights)), []
    for _ in range(count):
        weights[everyone, taken] = 0
        taken = weights.argmax(axis=1)
        found.append(np.where(weights[everyone, taken] > 0, taken, -1))
    return np.column_stack(found)


def _among_peers(
    model: GuardedModel, good: Floats, features: Floats, blamed: NDArray[np.intp]
) -> Floats:
    """Return the blamed column's usual value in the good rows most alike in all other columns."""
    pool = model.encoding.transform(bounded(good)).astype(np.float32)
    others = (model.encoding.owners != blamed[:, None]).astype(np.float32)
    rows = np.clip(features, -1e3, 1e3).astype(np.float32) * others
    pool = np.clip(pool, -1e3, 1e3)
    squared = np.hstack([others, -2 * rows]) @ np.hstack([pool**2, pool]).T
    everyone, found = np.arange(len(rows)), []
    for _ in range(min(_PEERS, len(good))):
        nearest = squared.argmin(axis=1)
        squared[everyone, nearest] = np.inf
        found.append(good[nearest, blamed])
    peers = np.column_stack(found)
    commonest = (peers[:, :, None] == peers[:, None]).sum(axis=2).argmax(axis=1)
    middle = np.maximum(np.isfinite(peers).sum(axis=1) - 1, 0) // 2
    return np.where(
        np.isin(blamed, model.encoding.categorical),
        peers[everyone, commonest],
        np.sort(peers, axis=1)[everyone, middle],
    )


def _partners(model: GuardedModel, shares: Floats, blamed: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the columns that predict the blamed one best, or else share its blame."""
    linear, owners = model.encoding.linear, model.encoding.owners
    ties = np.zeros(shares.shape)
    for column in np.unique(blamed):
        own = np.flatnonzero(owners == column)
        picks = np.zeros((len(own), len(owners)))
        picks[np.arange(len(own)), own] = 1
        partial = linear.times(picks) ** 2 / linear.diagonal / linear.diagonal[own, None]
        ties[blamed == column] = _by_column(model, partial.max(axis=0, keepdims=True))
    weights = np.minimum(ties, 1) + shares
    weights[np.arange(len(blamed)), blamed] = 0
    weights[weights < 0.4 * weights.max(axis=1, keepdims=True)] = 0
    return _best_others(weights, blamed, 2)
