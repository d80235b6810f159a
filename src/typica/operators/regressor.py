"""Neural operators on NumPy arrays, with `fit` and `predict`."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from typica import storage
from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.wording import counted
from typica.operators._torch import Tensor, nn, torch
from typica.operators.fno import FNO
from typica.operators.gno import GNO
from typica.operators.layout import (
    Fields,
    Layout,
    as_fields,
    as_points,
    check_positive,
    relative_errors,
    wraps_round,
)
from typica.operators.losses import LpLoss, SobolevLoss
from typica.operators.training import Training, as_arrays, as_tensors

_DTYPES = ("float32", "bfloat16", "float64")
_POSITIVE = (
    *("max_seconds", "epochs", "ndim", "hidden_channels", "n_layers", "radius", "batch_size"),
    "learning_rate",
)
_MODES = {1: 32, 2: 24, 3: 12}
_PADDING = 0.25
_NEIGHBOURS = 30
_POINTS_AT_ONCE = 2**18


class OperatorRegressor(RegressorMixin, BaseEstimator):
    """Learns a map between fields: an `FNO` on grids, or a `GNO` where `fit` is given points.

    Fields are `(samples, *grid)`. Either side may add a last axis of channels, and the output an
    axis of frames in time before the grid. `predict` takes any resolution.

    Parameters
    ----------
    max_seconds, epochs : optional
        Training stops at whichever comes first, and its schedule ends there; 100 epochs if neither
        is given. Only a run without `max_seconds` repeats exactly.
    ndim : int, optional
        The number of grid axes, needed where `X` has channels.
    n_modes : int or sequence of int, optional
        By default 32, 24 or 12 in 1, 2 or 3 dimensions, or fewer on a coarse grid.
    periodic : bool, optional
        By default it is told from the fields' edges.
    radius : float, optional
        For points, in their units; by default a ball holds about 30.
    loss : "l2" or "h1"
        Both are relative. "h1" also matches derivatives, and needs a grid.
    dtype : "float32", "bfloat16" or "float64"
        With bfloat16 the weights stay in float32.
    device : str, optional
        By default CUDA where there is one.
    checkpoint : path, optional
        Written between epochs, about every 30 s. If it exists, `fit` goes on from there.

    Examples
    --------
    >>> from typica.operators import pdes
    >>> start, end = pdes.burgers(32, resolution=32)
    >>> OperatorRegressor(epochs=2).fit(start, end).predict(start[:3], output_shape=[64]).shape
    (3, 64)
    """

    def __init__(
        self,
        *,
        max_seconds: float | None = None,
        epochs: int | None = None,
        ndim: int | None = None,
        n_modes: int | Sequence[int] | None = None,
        hidden_channels: int = 32,
        n_layers: int = 4,
        periodic: bool | None = None,
        radius: float | None = None,
        loss: str = "l2",
        batch_size: int = 16,
        learning_rate: float = 1e-2,
        weight_decay: float = 0.2,
        dtype: str = "float32",
        device: str | None = None,
        checkpoint: PathLike | None = None,
        random_state: int = 0,
    ) -> None:
        self.max_seconds = max_seconds
        self.epochs = epochs
        self.ndim = ndim
        self.n_modes = n_modes
        self.hidden_channels = hidden_channels
        self.n_layers = n_layers
        self.periodic = periodic
        self.radius = radius
        self.loss = loss
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.dtype = dtype
        self.device = device
        self.checkpoint = checkpoint
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        points: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """Learn `y` from `X`, on a grid or at `points` `(count, ndim)` with quadrature `weights`."""
        self._check_settings(points is not None)
        inputs, outputs = as_fields(X, "X"), as_fields(y, "y")
        if len(inputs) != len(outputs):
            raise InputError(f"X has {len(inputs)} samples and y has {len(outputs)}.")
        ndim = 1 if points is not None else self.ndim or inputs.ndim - 1
        if ndim > min(3, inputs.ndim - 1) or min(inputs.shape[1 : ndim + 1]) < 2:
            raise InputError(
                f"X has the shape {inputs.shape}. Give 1 to 3 grid axes of 2 points or more; if "
                "the last axis holds channels, give ndim."
            )
        self.grid_ = inputs.shape[1 : ndim + 1]
        self.input_ = Layout(inputs, self.grid_, "X")
        self.output_ = Layout(outputs, self.grid_, "y")
        inputs, outputs = self.input_.scaled(inputs), self.output_.scaled(outputs)
        self._plan(inputs, outputs, points, weights)
        self._network = network = self._build()

        sources = self._tensor(inputs, self.dtype)
        # The offset comes back before the loss, so that errors are relative to the true fields.
        offset = self._tensor(self.output_.mean / self.output_.scale)
        targets, geometry = self._tensor(outputs) + offset, self._geometry(inputs)
        norm = SobolevLoss(periodic=self.periodic_) if self.loss == "h1" else LpLoss()

        def loss_of(batch: Tensor) -> Tensor:
            guess = self._apply(network, sources[batch], geometry) + offset
            return norm(guess.movedim(-1, 1), targets[batch].movedim(-1, 1))

        free = ("checkpoint", "device", "epochs", "max_seconds")
        digest = hashlib.sha256(
            repr({k: v for k, v in self.get_params().items() if k not in free}).encode()
        )
        for array in inputs, outputs:
            digest.update(np.ascontiguousarray(array).data)
        self.loss_curve_ = Training(
            network,
            loss_of,
            len(inputs),
            self.batch_size,
            self.learning_rate,
            self.weight_decay,
            self.epochs or (math.inf if self.max_seconds else 100),
            self.max_seconds or math.inf,
            self.random_state,
            self.checkpoint,
            digest.hexdigest(),
        ).run()
        self.weights_ = as_arrays(network.state_dict())
        return self

    def predict(
        self,
        X: ArrayLike,
        *,
        output_shape: Sequence[int] | None = None,
        points: ArrayLike | None = None,
        queries: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Fields:
        """Return the output where the input lies, or on `output_shape` or `queries`."""
        check_is_fitted(self, "weights_")
        if "_network" not in vars(self):
            self._network = self._build()
            self._network.load_state_dict(as_tensors(self.weights_))
        inputs = self.input_.scaled(as_fields(X, "X"))
        geometry = self._geometry(inputs, points, queries, weights)
        if output_shape is not None:
            if geometry or len(output_shape) != len(self.grid_) or min(output_shape) < 1:
                cure = (
                    "It has no grid." if geometry else f"Give {counted(len(self.grid_), 'size')}."
                )
                raise InputError(
                    f"The output shape {tuple(output_shape)} does not suit the model. {cure}"
                )
            geometry = {"output_shape": tuple(output_shape)}
        step = max(1, _POINTS_AT_ONCE // math.prod(output_shape or inputs.shape[1:-1]))
        with torch.inference_mode():
            parts = [
                self._apply(self._network, self._tensor(inputs[i : i + step], self.dtype), geometry)
                for i in range(0, len(inputs), step)
            ]
        return self.output_.restored(torch.cat(parts).cpu().double().numpy())

    def rollout(self, X: ArrayLike, steps: int) -> Fields:
        """Feed the output, or its last frame, back in; return `(samples, time, ...)`."""
        check_positive(steps=steps)
        state, states = as_fields(X, "X"), []
        for _ in range(steps):
            frames = self.predict(state)
            frames = frames if self.output_.form == "frames" else frames[:, None]
            if frames[:, -1].shape != state.shape:
                raise InputError("A roll-out needs a model whose output is shaped like its input.")
            states.append(frames)
            state = frames[:, -1]
        return np.concatenate(states, axis=1)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> float:
        """Return 1 less the mean relative L2 error."""
        errors = relative_errors(self.predict(X), as_fields(y, "y"))
        return 1 - float(np.average(errors, weights=sample_weight))

    def save(self, path: PathLike) -> None:
        check_is_fitted(self, "weights_")
        storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return storage.load(path, cls)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_network"}
        return state | {"checkpoint": None, "device": None}  # These belong to one machine.

    def _check_settings(self, on_points: bool) -> None:
        if self.dtype not in _DTYPES or self.loss not in ("l2", "h1")[: 2 - on_points]:
            raise InputError(
                f"The dtype is one of {', '.join(_DTYPES)}, and the loss l2 or, on a grid, h1."
            )
        settings = self.get_params()
        limited = [name for name in _POSITIVE if settings[name] not in (None, math.inf)]
        check_positive(**{name: settings[name] for name in limited})
        if self.random_state < 0 or (self.n_modes is not None and np.min(self.n_modes) < 1):
            raise InputError("The seed must be 0 or more, and the modes 1 or more.")

    def _plan(self, inputs: Fields, outputs: Fields, points: Any, weights: Any) -> None:
        self.points_ = None if points is None else as_points(points, "points")
        self.quadrature_ = None if weights is None else np.asarray(weights, np.float64)
        if self.points_ is None:
            wraps = wraps_round(inputs) and wraps_round(outputs)
            self.periodic_ = wraps if self.periodic is None else self.periodic
            # Beyond one dimension the top third of the frequencies holds most of the weights, and
            # mostly aliasing to fit them to.
            share = 1 if len(self.grid_) == 1 else 2 / 3
            usual = [min(_MODES[len(self.grid_)], int(share * size)) for size in self.grid_]
            wished = np.asarray(usual if self.n_modes is None else self.n_modes)
            if wished.shape not in ((), (1,), (len(self.grid_),)):
                raise InputError(f"n_modes: give one number, or {len(self.grid_)}.")
            modes = np.broadcast_to(wished, len(self.grid_))
            # A mode that this grid cannot train would add noise on a finer one.
            self.modes_ = [min(int(m), n - 1) for m, n in zip(modes, self.grid_, strict=True)]
            return
        from scipy.spatial import KDTree

        self.periodic_, self.centre_ = False, self.points_.mean(axis=0)
        self.extent_ = float(np.ptp(self.points_, axis=0).max() / 2) or 1.0
        reach = KDTree(self.points_).query(self.points_, [min(_NEIGHBOURS, len(self.points_))])[0]
        self.radius_ = self.radius or float(np.median(reach)) or self.extent_

    def _build(self) -> nn.Module:
        sizes = len(self.input_.mean), len(self.output_.mean), self.hidden_channels, self.n_layers
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.random_state)
            if self.points_ is None:
                network: nn.Module = FNO(self.modes_, *sizes, 0.0 if self.periodic_ else _PADDING)
            else:
                network = GNO(self.points_.shape[1], self.radius_ / self.extent_, *sizes)
        return network.to(self._tensor(np.zeros(0)))

    def _geometry(
        self, inputs: Fields, points: Any = None, queries: Any = None, weights: Any = None
    ) -> dict[str, Any]:
        if self.points_ is None:
            if points is not None or queries is not None:
                raise InputError("This model was learned on a grid, and takes no points.")
            return {}
        if points is None:
            points, weights = self.points_, self.quadrature_ if weights is None else weights
        given = {"points": points} if queries is None else {"points": points, "queries": queries}
        places = {name: as_points(place, name) for name, place in given.items()}
        count, ndim = len(places["points"]), len(self.centre_)
        if count != inputs.shape[1] or (weights is not None and np.shape(weights) != (count,)):
            raise InputError(
                f"X has {inputs.shape[1]} values in each sample, and there are {count} points. "
                "Give one point, and one weight if any, for each value."
            )
        if any(place.shape[1] != ndim for place in places.values()):
            raise InputError(
                f"This model's points have {counted(ndim, 'coordinate')}. Give as many."
            )
        scaled = {name: (place - self.centre_) / self.extent_ for name, place in places.items()}
        return {"weights": weights, **scaled}

    def _apply(self, network: nn.Module, fields: Tensor, geometry: dict[str, Any]) -> Tensor:
        if self.points_ is not None:
            return network(fields, **geometry)
        return network(fields.movedim(-1, 1), **geometry).movedim(1, -1)

    def _tensor(self, array: Any, dtype: str | None = None) -> Tensor:
        dtype = dtype or ("float64" if self.dtype == "float64" else "float32")
        device = self.device or ("cuda" if torch.cuda.is_available() else "cpu")
        return torch.tensor(array, dtype=getattr(torch, dtype), device=device)
