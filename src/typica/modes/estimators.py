"""`Modes` and `FunctionalModes`, as scikit-learn transformers."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from typica.base.errors import InputError
from typica.base.wording import number
from typica.modes import inputs
from typica.modes.complete import fit_complete
from typica.modes.curves import Curves, Floats
from typica.modes.decomposition import Decomposition
from typica.modes.fitting import Wishes, fit_curves, fit_grid
from typica.modes.plotting import Labels, draw_modes
from typica.modes.sample import Sample

_MARGIN = 0.1  # How far past the fitted range, as a share of it, the end values still hold.
_DRAWS = 1000


class _Modes(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    _shape: tuple[int, ...]
    _channels_first = False

    def mode(self, k: int, alpha: ArrayLike = 1.0) -> Floats:
        """Return `mean_ + alpha * sqrt(eigenvalues_[k]) * eigenfunctions_[k]`.

        `k` counts from 0. Several values of `alpha` give one item for each.
        """
        check_is_fitted(self)
        if not 0 <= k < self.n_components_:
            raise InputError(f"There is no mode {k}: k runs from 0 to {self.n_components_ - 1}.")
        return self._shaped(self._modes.mode(k, np.asarray(alpha, np.float64)))

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the items that have the scores `X`, which may stop short of the last mode."""
        check_is_fitted(self)
        scores = check_array(X, dtype=np.float64)
        if scores.shape[1] > self.n_components_:
            raise InputError(f"Got {scores.shape[1]} scores for {self.n_components_} modes.")
        return self._shaped(self._modes.mean + scores @ self._modes.functions[: scores.shape[1]])

    def plot(self, n_modes: int | None = None) -> Any:
        """Return a Matplotlib figure of the leading modes, by default up to six.

        The mean is solid, and alpha = ±1, ±2 and ±3 are dashed, dot-dashed and dotted.
        """
        check_is_fitted(self)
        return draw_modes(self._modes, self._labels(), n_modes)

    @property
    def components_(self) -> Floats:
        """`eigenfunctions_`, under scikit-learn's name."""
        return self.eigenfunctions_

    def _labels(self) -> Labels:
        raise NotImplementedError

    def _keep(self, modes: Decomposition, scores: Floats) -> Self:
        self._modes, self.scores_ = modes, scores
        self.mean_, self.eigenfunctions_ = self._shaped(modes.mean), self._shaped(modes.functions)
        self.eigenvalues_, self.explained_variance_ratio_ = modes.eigenvalues, modes.shares
        self.n_components_ = self._n_features_out = modes.kept
        self.noise_variance_ = modes.noise if len(modes.noise) > 1 else float(modes.noise[0])
        return self

    def _shaped(self, flat: Floats, shape: Sequence[int] | None = None) -> Floats:
        items = flat.reshape(*flat.shape[:-1], *(shape or self._shape))
        return np.moveaxis(items, -1, flat.ndim - 1) if self._channels_first else items


class Modes(_Modes):
    """Principal components of vectors, as modes of variation.

    Parameters
    ----------
    n_components : int or float, optional
        The number of modes, or the share of the variance that they should explain. By default
        the fewest that explain 99%, or fewer where the rest look like white noise.
    scale : bool
        Let every feature count equally, whatever its unit. Results stay in the features' units.

    Attributes
    ----------
    mean_, eigenvalues_, eigenfunctions_, explained_variance_ratio_, n_components_
    scores_ : array of shape (n_items, n_components)
    noise_variance_ : float
        The mean variance that the modes leave in a feature.

    Examples
    --------
    >>> modes = Modes().fit([[0, 0], [3, 4], [6, 8]])
    >>> modes.eigenvalues_.round(9), modes.mode(0, alpha=1).round(9)
    (array([25.]), array([6., 8.]))
    """

    def __init__(self, n_components: float | None = None, *, scale: bool = False) -> None:
        self.n_components = n_components
        self.scale = scale

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the modes of `X`, shape (n_items, n_features); `y` is ignored."""
        wanted = Wishes(self.n_components).n_components
        values = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        self._shape = values.shape[1:]
        weights = np.ones(values.shape[1])
        if self.scale:
            varies = np.ptp(values, axis=0) > 0
            weights[varies] /= values.var(axis=0, ddof=1)[varies]
        axes = [np.arange(float(len(weights)))]
        return self._keep(*fit_complete(values, axes, weights, 1, wanted))

    def transform(self, X: ArrayLike) -> Floats:
        """Return the scores, shape (n_items, n_components)."""
        check_is_fitted(self)
        return self._modes.project(validate_data(self, X, dtype=np.float64, reset=False))

    def reconstruct(self, X: ArrayLike) -> Floats:
        """Return `X` as the modes see it."""
        return self.inverse_transform(self.transform(X))

    def _labels(self) -> Labels:
        names = list(getattr(self, "feature_names_in_", ()))
        return Labels(ticks=names) if 0 < len(names) <= 20 else Labels("feature")


class FunctionalModes(_Modes):
    """Functional principal components of curves or surfaces, dense or sparse.

    `X` is any of: an array of shape (n_items, n_times), or with more axes for surfaces and
    channels, where NaN is a gap; a frame or file, wide or long (id, t, value); a tuple of the
    three long columns; a list with `(times, values)` for each item.

    Parameters
    ----------
    n_components : int or float, optional
        The number of modes, or the share of the variance that they should explain. By default
        the fewest that explain 99%, less any that the data cannot tell from noise.
    grid : array, or tuple of arrays for surfaces, optional
        For an array, the positions of its values, by default 0, 1, 2 and so on. One axis that
        has no grid, the last or the first, holds channels. For other input, where to report
        the results: by default at the curves' shared times, or else at 101 even ones.
    smoothing : "auto" or float
        "auto" smooths only where there are gaps or irregular times. A number always smooths,
        with the penalties that the data choose multiplied by it.
    scale : bool
        Let every channel count equally, whatever its unit. Results stay in the channels' units.
    id, time : str, optional
        The columns of a long table, where their names do not tell.

    Attributes
    ----------
    grid_, mean_, eigenvalues_, explained_variance_ratio_, n_components_
    eigenfunctions_ : array of shape (n_components, *item_shape)
        Orthonormal under the trapezoid rule, whose weights are `weights_`.
    scores_ : array of shape (n_items, n_components)
    ids_ : array of shape (n_items,)
        Subjects come in the order of their first rows.
    noise_variance_ : float, or one for each channel

    Examples
    --------
    >>> times = np.array([0.0, 1.0, 4.0])
    >>> modes = FunctionalModes(grid=times).fit([times - 1, times, times + 1])
    >>> modes.eigenvalues_.round(9), modes.mode(0, alpha=2).round(9)
    (array([4.]), array([2., 3., 6.]))
    """

    def __init__(
        self,
        n_components: float | None = None,
        *,
        grid: Any = None,
        smoothing: float | str = "auto",
        scale: bool = False,
        id: str | None = None,
        time: str | None = None,
    ) -> None:
        self.n_components = n_components
        self.grid = grid
        self.smoothing = smoothing
        self.scale = scale
        self.id = id
        self.time = time

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the modes of `X`; `y` is ignored."""
        wishes = Wishes(self.n_components, self.smoothing, self.scale)
        self._form, self._channels_first = None, False
        if inputs.is_array(X):
            values = validate_data(
                self, X, **inputs.ARRAY, ensure_min_samples=2, ensure_min_features=2
            )
            axes, self._channels_first = inputs.axes_of(values.shape[1:], self.grid)
            values = np.moveaxis(values, 1, -1) if self._channels_first else values
            self._shape, self.ids_ = values.shape[1:], np.arange(len(values))
            channels = values.shape[-1] if len(self._shape) > len(axes) else 1
            modes, scores = fit_grid(values, axes, channels, wishes)
        else:
            grid = None if self.grid is None else inputs.checked_axis(self.grid)
            self._form, curves, self.ids_ = inputs.first_curves(X, self.id, self.time, grid)
            modes, scores = fit_curves(curves, wishes, grid)
            self._shape = (len(modes.axes[0]), *[curves.channels] * (curves.channels > 1))
            self.__dict__.pop("n_features_in_", None)
        self.grid_ = modes.axes[0] if len(modes.axes) == 1 else tuple(modes.axes)
        self.weights_ = self._shaped(modes.weights)
        return self._keep(modes, scores)

    def transform(self, X: Any) -> Floats:
        """Return the scores of new items, which may have values at any times.

        An item that is complete on the grid of an unsmoothed fit is projected. Any other gets
        the expected value of its scores, given the values that it has.
        """
        return self._scores(self._sample(X))

    def reconstruct(self, X: Any, at: ArrayLike | None = None) -> Floats:
        """Return each item of `X` as the modes see it, on the grid or at the times `at`."""
        axes, shape = self._places(at)
        functions = self._modes.at(axes)[: self.n_components_ + 1]
        return self._shaped(functions[0] + self.transform(X) @ functions[1:], shape)

    def bands(
        self,
        X: Any,
        at: ArrayLike | None = None,
        *,
        level: float = 0.95,
        simultaneous: bool = False,
        noise: bool = False,
    ) -> tuple[Floats, Floats]:
        """Return the lower and upper confidence bands around `reconstruct(X, at)`.

        Parameters
        ----------
        level : float
            The chance that the band holds the item's true curve at one time.
        simultaneous : bool
            Make that the chance of holding it at all the times at once.
        noise : bool
            Hold a new, noisy measurement rather than the true curve.
        """
        if not 0 < level < 1:
            raise InputError(
                f"The level must lie between 0 and 1, not {level}. For 95%, write 0.95."
            )
        sample, (axes, shape), modes = self._sample(X), self._places(at), self._modes
        functions, known = modes.at(axes), modes.posterior(sample)
        loadings = functions[1:] * np.sqrt(modes.variances)[:, None]
        estimate = self._scores(sample) @ functions[1 : modes.kept + 1]
        spreads = np.linalg.cholesky(known.covariances).transpose(0, 2, 1)
        # What the modes that are not kept would have added counts as error too.
        rest = (known.means @ loadings - estimate) ** 2 + modes.doubt_at(axes)
        rest += noise * np.resize(modes.noise, loadings.shape[1])
        widths = np.sqrt(rest + sum((spreads[:, k] @ loadings) ** 2 for k in range(len(loadings))))
        reach = np.full(len(widths), NormalDist().inv_cdf(0.5 + level / 2))
        if simultaneous:
            rng = np.random.default_rng(0)
            draws = rng.standard_normal((_DRAWS, len(loadings)))
            apart = rng.standard_normal((_DRAWS, loadings.shape[1] if noise else 1))
            for i, width in enumerate(widths):
                errors = draws @ (spreads[i] @ loadings) + apart * np.sqrt(rest[i])
                worst = np.abs(errors / np.maximum(width, 1e-300)).max(axis=1)
                reach[i] = max(reach[i], np.quantile(worst, level))
        centre, widths = functions[0] + estimate, widths * reach[:, None]
        return self._shaped(centre - widths, shape), self._shaped(centre + widths, shape)

    def covariance(self) -> Floats:
        """Return the covariance of the fitted modes between all pairs of places, without noise."""
        check_is_fitted(self)
        functions = self._shaped(self._modes.on_grid[1:] * np.sqrt(self._modes.variances)[:, None])
        return np.tensordot(functions, functions, (0, 0))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _labels(self) -> Labels:
        return Labels() if self._form is None else Labels(self._form.axis_name, self._form.channels)

    def _sample(self, X: Any) -> Sample:
        check_is_fitted(self)
        modes = self._modes
        if inputs.is_array(X):
            values = validate_data(self, X, reset=False, **inputs.ARRAY)
            if values.shape[1:] != self.mean_.shape:
                raise InputError(
                    f"The items have shape {values.shape[1:]}, and the modes {self.mean_.shape}. "
                    "Give values on `grid_`, or with their times in long form."
                )
            if np.isinf(values).any():
                raise InputError("Some values are infinite. Mark gaps with NaN.")
            last = np.moveaxis(values, 1, -1) if self._channels_first else values
            return Sample.on_grid(modes.axes, last)
        curves: Curves = inputs.more_curves(X, self._form, modes.axes, modes.basis.channels)
        self._check_range(curves.times)
        return Sample.of(curves)

    def _scores(self, sample: Sample) -> Floats:
        modes = self._modes
        on_grid = isinstance(sample.seen, np.ndarray) and all(
            map(np.array_equal, sample.axes, modes.axes)
        )
        if modes.smoothed or not on_grid:
            return modes.expected_scores(sample)
        scores = modes.project(sample.values)
        if (gappy := ~sample.seen.all(axis=1)).any():
            part = Sample(sample.axes, sample.seen[gappy], sample.values[gappy])
            scores[gappy] = modes.expected_scores(part)
        return scores

    def _places(self, at: ArrayLike | None) -> tuple[list[Floats], tuple[int, ...]]:
        check_is_fitted(self)
        if at is None:
            return self._modes.axes, self._shape
        several = len(self._modes.axes) > 1
        axes = [np.asarray(axis, np.float64).ravel() for axis in (at if several else [at])]  # type: ignore[union-attr]
        if len(axes) != len(self._modes.axes):
            raise InputError(
                f"Give `at` one array of positions for each of {len(self.grid_)} axes."
            )
        for position, axis in enumerate(axes):
            self._check_range(axis, position)
        return axes, (*map(len, axes), *self._shape[len(axes) :])

    def _check_range(self, times: Floats, axis: int = 0) -> None:
        low, high = self._modes.basis.breaks[axis][[0, -1]]
        inside = np.abs(times - (low + high) / 2) <= (0.5 + _MARGIN) * (high - low)
        if not inside.all():
            raise InputError(
                f"The time {number(times[~inside][0])} is far outside the fitted range, "
                f"{number(low)} to {number(high)}. Leave it out, or fit on curves that reach it."
            )
