"""Random convolution features, which describe a curve's shapes wherever in it they occur."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from typica.modes.curves import Floats

Floats32 = NDArray[np.float32]

_TAPS = 9
_DILATIONS = 8
_KERNELS = 256
_MOST_POINTS = 255  # Longer curves are averaged down; counts then fit in a byte.
_BLOCK = 64  # Curves whose responses stay in the cache together.


@dataclass
class Convolutions:
    """Each kernel gives its largest response, and the share of responses above a threshold."""

    centre: Floats
    scale: Floats
    plan: list[tuple[int, int]]
    """The signal and the dilation of each set of kernels."""
    kernels: Floats32
    thresholds: Floats32

    @classmethod
    def learn(cls, values: Floats, seed: int) -> "Convolutions":
        """`values` is (curves, points, channels); the thresholds come from the first few."""
        rng, first = np.random.default_rng(seed), values[:8]
        centre, scale = first.mean(axis=(0, 1)), first.std(axis=(0, 1))
        empty = np.empty(0, np.float32)
        self = cls(centre, np.where(scale > 0, scale, 1), [], empty, empty)
        signals = self._signals(first)
        points = signals.shape[1]
        widest = max((points - 1) / (_TAPS - 1), 1)
        dilations = np.unique(np.geomspace(1, widest, _DILATIONS).astype(int)).tolist()
        self.plan = [(signal, step) for signal in range(len(signals)) for step in dilations]
        count = max(_KERNELS // len(self.plan), 4)
        kernels = rng.standard_normal((len(self.plan), count, _TAPS), np.float32)
        self.kernels = kernels - kernels.mean(axis=2, keepdims=True)
        self.thresholds = np.empty(kernels.shape[:2], np.float32)
        for k in range(len(self.plan)):
            # Between two responses, so that no good curve's own lies exactly on the threshold.
            responses = np.sort(self._responses(signals, k).swapaxes(0, 1).reshape(count, -1))
            picks = rng.integers(responses.shape[1] - 1, size=(count, 1)) + np.arange(2)
            self.thresholds[k] = np.take_along_axis(responses, picks, 1).mean(axis=1) + 1e-5
        return self

    def features(self, values: Floats) -> Floats32:
        features = np.empty((len(values), 2, *self.thresholds.shape), np.float32)
        for start in range(0, len(values), _BLOCK):
            signals = self._signals(values[start : start + _BLOCK])
            block = features[start : start + _BLOCK]
            for k, thresholds in enumerate(self.thresholds):
                responses = self._responses(signals, k)
                above = responses > thresholds[:, None].repeat(len(block), axis=1)
                block[:, 0, k] = responses.max(axis=0).T
                block[:, 1, k] = above.view(np.uint8).sum(axis=0, dtype=np.uint8).T
        features[:, 1] /= signals.shape[1]
        return features.reshape(len(values), -1)

    def _signals(self, values: Floats) -> Floats32:
        """Return (signals, points, curves). What averaging would hide becomes a signal too."""
        signals = np.clip((values - self.centre) / self.scale, -1e6, 1e6).astype(np.float32)
        if (points := signals.shape[1]) > _MOST_POINTS:
            edges = np.arange(0, points - 1, -(-points // _MOST_POINTS))
            both = np.concatenate([signals[:, 1:], np.abs(np.diff(signals, axis=1))], axis=2)
            sizes = np.diff(edges, append=points - 1).astype(np.float32)
            signals = np.add.reduceat(both, edges, axis=1)
            signals /= sizes[:, None]
        return np.ascontiguousarray(signals.T)

    def _responses(self, signals: Floats32, k: int) -> Floats32:
        """Return (points, kernels, curves): NumPy reduces along the first axis far faster."""
        (signal, step), points = self.plan[k], signals.shape[1]
        taps = np.arange(points) + step * (np.arange(_TAPS)[:, None] - _TAPS // 2)
        windows = signals[signal].take(taps, axis=0, mode="clip")
        responses = self.kernels[k] @ windows.reshape(_TAPS, -1)
        return responses.reshape(-1, *windows.shape[1:]).swapaxes(0, 1).copy()
