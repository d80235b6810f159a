"""A joint score with guards around it."""

import math
from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats, few, fit_tail, surprise_beyond
from typica.oneclass.guarded.encoding import Encoding
from typica.oneclass.guarded.evidence import Cause, Evidence
from typica.oneclass.guarded.novelty import NoveltyGuard
from typica.oneclass.guarded.ranges import RangeGuard, cells

IMPOSSIBLE = 1e6
"""The strangeness of a row that cannot be measured, such as one that holds infinity."""

_JOINT_REACH = 30  # Nats after which the joint score grows only by logarithms.
_TIE_BREAK = 0.05  # Where a guard rates rows alike, the joint score still ranks them.
_LARGEST = 1e150  # Squares of values stay finite.
_CHUNK_CELLS = 400_000


class Joint(Protocol):
    """Scores whole rows of encoded features; higher is stranger."""

    def fit(self, features: Floats, sample: int, n_jobs: int | None) -> Floats:
        """Learn from shuffled good rows; return scores that the first `sample` would get if new."""

    def scores(self, features: Floats, n_jobs: int | None) -> Floats: ...

    def shares(self, features: Floats, n_jobs: int | None) -> Floats:
        """Return each feature's part in its row's score, between 0 and 1."""

    def nearest(self, features: Floats) -> NDArray[np.int32]:
        """Return the position of each row's nearest good row."""


class GuardedModel:
    """Strangeness in nats: the largest surprise that the joint score or any guard reports.

    A joint score dilutes one bad cell among many good ones, so guards watch each column's range,
    its linear relation to the other columns, and events that never happened.

    Parameters
    ----------
    values : array of shape (n_rows, n_columns)
        Shuffled good rows. NaN is a gap, and categories are given as codes.
    categorical : boolean array of shape (n_columns,)
    joint : Joint
        Not yet fitted.
    sample : int
        How many of the first rows put the joint score on the guards' scale.
    """

    def __init__(
        self,
        values: Floats,
        categorical: NDArray[np.bool_],
        joint: Joint,
        sample: int,
        n_jobs: int | None = -1,
    ) -> None:
        self.unbounded = np.isinf(values).sum(axis=0) > 1
        values = bounded(values)
        self.ranges = RangeGuard(values[:, ~categorical] if categorical.any() else values)
        self.novelty = NoveltyGuard(values, categorical)
        self.encoding = Encoding()
        features = self.encoding.fit_transform(values, categorical, self.ranges)
        self.relations = RangeGuard(self.misfits(features, values, own=True))

        self.joint = joint
        if hasattr(joint, "know_units"):  # A model of counts needs the raw values back.
            joint.know_units(self.encoding)
        own = np.sort(joint.fit(features, sample, n_jobs))[::-1]
        size = max(len(own) // 10, min(len(own) // 2, 10))
        tail = fit_tail(own[: size + few(len(own)) + 1, None], size, 0.1)
        self.joint_start, self.joint_scale = float(own[tail.wild[0] + size]), float(tail.scale[0])
        self.joint_base = math.log(len(own) / size)

    def strangeness(self, values: Floats, n_jobs: int | None = -1) -> Floats:
        """Return one positive number for each row; it does not depend on the other rows."""
        step = max(256, _CHUNK_CELLS // len(self.encoding.owners))
        parts = [
            self._strangeness(values[i : i + step], n_jobs) for i in range(0, len(values), step)
        ]
        return np.concatenate(parts) if parts else np.empty(0)

    def _strangeness(self, values: Floats, n_jobs: int | None) -> Floats:
        features = self.encoding.transform(bounded(values))
        surprise = self.joint_surprise(features, n_jobs)
        repeated = surprise == -np.inf
        tie_breaker = _TIE_BREAK * np.logaddexp(0, surprise)
        for evidence in self.evidence(values, features):
            # A residual is only an estimate, so it cannot convict a row that good rows repeat.
            kept = ~repeated[evidence.rows] if evidence.cause == Cause.COMBINATION else slice(None)
            np.maximum.at(surprise, evidence.rows[kept], evidence.surprise[kept])
        # Rounding hides the last digits, in which matrix products depend on the size of the batch.
        return (np.logaddexp(0, surprise) + tie_breaker).astype(np.float32).astype(np.float64)

    def joint_surprise(self, features: Floats, n_jobs: int | None) -> Floats:
        excess = self.joint.scores(features, n_jobs) - self.joint_start
        beyond = surprise_beyond(np.maximum(excess, 0), self.joint_scale, _JOINT_REACH)
        return self.joint_base + np.minimum(excess, 0) / self.joint_scale + beyond

    def evidence(self, values: Floats, features: Floats) -> Iterator[Evidence]:
        """Yield what the guards hold against single cells, in the order of `Cause`."""
        finite, numeric = bounded(values), self.encoding.numeric
        for cause, guard, watched in (
            (Cause.COMBINATION, self.relations, self.misfits(features, finite)),
            (Cause.RANGE, self.ranges, self.encoding.numbers(finite)),
        ):
            rows, columns, surprise = guard.outside(watched)
            yield Evidence(cause, rows, numeric[columns], surprise)
        yield from self.novelty.events(finite)
        rows, columns = cells(np.isinf(values) & ~self.unbounded)
        yield Evidence(Cause.INFINITE, rows, columns, np.full(len(rows), IMPOSSIBLE))

    def misfits(self, features: Floats, values: Floats, *, own: bool = False) -> Floats:
        """Return how badly each number fits its linear prediction from the rest of its row."""
        encoding = self.encoding
        misfits = encoding.linear.misfits(encoding.standardised(features), own=own)
        misfits = misfits[:, : len(encoding.numeric)]
        # Gaps have no residual, and constant columns are another guard's business.
        unwatched = np.isnan(encoding.numbers(values)) | (self.ranges.low == self.ranges.high)
        return np.where(unwatched, np.nan, misfits)


def bounded(values: Floats) -> Floats:
    """Return `values` with infinities as gaps and nothing large enough to overflow."""
    if not (np.abs(values) > _LARGEST).any():
        return values
    return np.where(np.isinf(values), np.nan, np.clip(values, -_LARGEST, _LARGEST))
