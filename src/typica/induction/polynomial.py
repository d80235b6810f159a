"""The degree of a polynomial, chosen by the length of the message that sends it and the data."""

import math
from typing import Any, Self

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import solve_triangular
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted

from typica.base.errors import InputError
from typica.induction.hypotheses import weigh

Floats = NDArray[np.float64]

_ROUNDING = 1e-13  # Residuals below this share of the values are floating-point error.


class PolynomialMDL(RegressorMixin, BaseEstimator):
    """Fit a polynomial in one variable, of the degree that gives the shortest message.

    Parameters
    ----------
    max_degree : int, default=12
        Fewer degrees are tried where the points are few.
    criterion : {"mdl", "mml"}, default="mdl"
        Two-part minimum description length, or Wallace and Freeman's minimum message length.

    Attributes
    ----------
    degree_ : int
    degrees_ : dict
        The choice of each criterion.
    model_bits_, data_bits_, total_bits_, posterior_ : arrays, one entry for each degree
    coef_ : array
        Of 1, x, x^2 and so on. `polynomial_` is the same in a form that loses no digits.
    noise_ : float
        The standard deviation of the residuals.

    Examples
    --------
    >>> x = np.linspace(-2, 2, 60)
    >>> y = x**3 - x + np.random.default_rng(0).normal(0, 0.2, 60)
    >>> PolynomialMDL().fit(x, y).degree_
    3
    """

    def __init__(self, max_degree: int = 12, *, criterion: str = "mdl") -> None:
        self.max_degree, self.criterion = max_degree, criterion

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to `X` and `y`, each of shape (n_samples,) or (n_samples, 1)."""
        if self.criterion not in _CRITERIA:
            raise InputError(f"criterion must be 'mdl' or 'mml', not {self.criterion!r}.")
        if not (isinstance(self.max_degree, int | np.integer) and self.max_degree >= 0):
            raise InputError(f"max_degree must be a whole number from 0, not {self.max_degree!r}.")
        if y is None:
            raise InputError("PolynomialMDL requires y to be passed, but the target y is None.")
        x, values = _column(X, "X"), _column(y, "y")
        check_consistent_length(x, values)
        count = len(x)
        if count < 2:
            raise InputError("Fitting needs at least 2 samples, and there is 1 sample.")
        # A fit that leaves few residuals can make them vanish by luck.
        top = min(self.max_degree, len(np.unique(x)) - 1, count - 2, max(3, 2 * count // 3))
        domain = (x.min(), x.max()) if top else (x[0] - 1, x[0] + 1 + abs(x[0]))
        size = float(np.abs(values).max()) or 1.0
        design = chebyshev.chebvander(np.polynomial.polyutils.mapdomain(x, domain, (-1, 1)), top)
        triangle: Any = np.linalg.qr(np.column_stack([design, values / size]), mode="r")
        along = triangle[:, -1]  # The values, along orthonormal polynomials and then the rest.
        squares = np.maximum(np.cumsum(along[::-1] ** 2)[::-1][1:], count * _ROUNDING**2)
        variances = squares / (count - 1 - np.arange(top + 1))

        # Values are sent to a sixteenth of the least noise; it adds the same to every degree.
        unit = variances.min() / 256
        parts = {
            name: lengths(along[1:-1] ** 2 / unit, variances / unit, count)
            for name, lengths in _CRITERIA.items()
        }
        self.degrees_ = {name: int(np.argmin(sum(bits))) for name, bits in parts.items()}
        self.degree_ = self.degrees_[self.criterion]
        self.model_bits_, self.data_bits_ = parts[self.criterion]
        self.total_bits_ = self.model_bits_ + self.data_bits_
        self.posterior_ = weigh(self.total_bits_)[0]
        kept = self.degree_ + 1
        self.chebyshev_ = size * solve_triangular(triangle[:kept, :kept], along[:kept])
        self.domain_, self.n_features_in_ = np.array(domain), 1
        self.noise_ = size * float(np.sqrt(variances[self.degree_]))
        return self

    @property
    def polynomial_(self) -> Chebyshev:
        return Chebyshev(self.chebyshev_, self.domain_)

    @property
    def coef_(self) -> Floats:
        return self.polynomial_.convert(kind=np.polynomial.Polynomial).coef.astype(float)

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.polynomial_(_column(X, "X"))

    def plot(self) -> Any:
        """Return a Matplotlib figure of the model's bits, the data's bits and their sum."""
        from typica.report import chart

        check_is_fitted(self)
        with chart(6, 3.2) as figure:
            axes = figure.subplots()
            for label in ("model", "data", "total"):
                axes.plot(getattr(self, f"{label}_bits_"), marker="o", markersize=3, label=label)
            best = self.degree_, self.total_bits_[self.degree_]
            axes.plot(*best, "o", color="C2", markersize=11, fillstyle="none")
            axes.set(xlabel="degree", ylabel="bits", xticks=range(len(self.total_bits_)))
            axes.set_title(f"Degree {self.degree_} gives the shortest message")
            axes.legend()
        return figure


def _column(values: ArrayLike, name: str) -> Floats:
    array = check_array(values, dtype=np.float64, ensure_2d=False, input_name=name)
    if array.size != len(array):
        raise InputError(f"{name} must hold one variable, and has the shape {array.shape}.")
    return array.ravel()


def _shared_bits(variances: Floats, count: int) -> tuple[Floats, Floats]:
    """Bits for the degree, mean and noise; and for the data, given parameters that were rounded."""
    mean_and_noise = np.log2(count * variances[0] / variances) / 2 + np.log2(count) / 2
    # The unbiased variance already allows for the half nat that each rounded parameter loses.
    data = count / 2 * np.log2(2 * np.pi * math.e * variances)
    return np.log2(len(variances)) + np.maximum(mean_and_noise, 0), data


def _two_part(energies: Floats, variances: Floats, count: int) -> tuple[Floats, Floats]:
    """Round each coefficient to the best step, and send it by an Elias-like code of its size.

    The code is told the typical size of the coefficients, in a universal code of its own.
    """
    model, data = _shared_bits(variances, count)
    for degree in range(1, len(variances)):
        steps = np.sqrt(energies[:degree] / (12 * variances[degree]))
        steps[-1] = max(steps[-1], 1)  # A leading coefficient of 0 would be a lower degree.
        widths = 2.0 ** np.arange(48)[:, None]
        each = -np.log2(
            (np.arctan2(widths, steps - 0.5) - np.arctan2(widths, steps + 0.5)) / np.pi + 1e-300
        )
        model[degree] += np.min(each.sum(axis=1) + 2 * np.log2(np.log2(widths[:, 0]) + 1) + 1)
    return model, data


def _message_length(energies: Floats, variances: Floats, count: int) -> tuple[Floats, Floats]:
    """Wallace and Freeman's length under a Gaussian prior on the coefficients, whose width is sent."""
    model, data = _shared_bits(variances, count)
    degrees = np.arange(1, len(variances))
    signal = np.cumsum(energies) / (degrees * variances[1:])
    width = np.maximum(signal, count)  # No narrower than the information in one point.
    model[1:] += degrees / 2 * (np.log2(width) + (signal / width - 1) * np.log2(math.e))
    model[1:] += np.log2(np.pi * degrees) / 2  # What the lattice of estimates loses.
    return model, data


_CRITERIA = {"mdl": _two_part, "mml": _message_length}
