"""The inverse of a ridged second-moment matrix, kept no larger than the data."""

import numpy as np

from typica.calibration.tail import Floats

_FILL_STEPS = 6


class Precision:
    """Inverts `rows.T @ rows / n + ridge * I` for `rows` of shape (n, width)."""

    def __init__(self, rows: Floats, ridge: float) -> None:
        self.count, width = rows.shape
        self.ridge = ridge
        self.matrix: Floats | None = None
        if width <= self.count:
            self.matrix = np.linalg.inv(rows.T @ rows / self.count + ridge * np.eye(width))
            self.diagonal = self.matrix.diagonal().copy()
        else:  # Woodbury's identity: wide tables never form a width-by-width matrix.
            inner = np.linalg.cholesky(rows @ rows.T + self.count * ridge * np.eye(self.count))
            self.factor = np.linalg.inv(inner) @ rows
            self.diagonal = (1 - (self.factor**2).sum(axis=0)) / ridge

    def times(self, rows: Floats) -> Floats:
        """Multiply each row by the inverse."""
        if self.matrix is not None:
            return rows @ self.matrix
        return (rows - rows @ self.factor.T @ self.factor) / self.ridge

    def lengths(self, rows: Floats, *, own: bool = False) -> Floats:
        """Return Mahalanobis lengths; for the `own` rows, as if each had been left out."""
        squared = np.maximum(_dots(rows, self.times(rows)), 0)
        return np.sqrt(squared / np.maximum(1 - squared / self.count, 1e-9) if own else squared)

    def residuals(self, rows: Floats) -> Floats:
        """Return each cell less its ridge regression on the rest of its row."""
        return self.times(rows) / self.diagonal

    def misfits(self, rows: Floats, *, own: bool = False) -> Floats:
        """Return residuals in units of their spread, which grows with the rest of the row.

        This is the conditional law of a multivariate t. The `own` rows are each left out.
        """
        pulled = self.times(rows)
        squared, diagonal = _dots(rows, pulled)[:, None], self.diagonal
        if own:  # Sherman and Morrison's downdate.
            kept = np.maximum(1 - squared / self.count, 1e-9)
            diagonal = diagonal + pulled**2 / (self.count * kept)
            pulled, squared = pulled / kept, squared / kept
        pulled /= np.sqrt(diagonal)
        width = rows.shape[1]
        return pulled / np.sqrt(1 + np.maximum(squared - pulled**2, 0) / width)

    def fill(self, rows: Floats) -> Floats:
        """Return `rows` with each NaN replaced by its expectation given the rest of the row."""
        gaps = np.isnan(rows)
        filled = np.where(gaps, 0, rows)
        # Conjugate gradients on all rows at once: exact for up to `_FILL_STEPS` gaps in a row.
        pull = -self.times(filled) * gaps
        direction, energy = pull.copy(), _dots(pull, pull)
        for _ in range(_FILL_STEPS):
            turned = self.times(direction) * gaps
            step = energy / (_dots(direction, turned) + 1e-300)
            filled += step[:, None] * direction
            pull -= step[:, None] * turned
            energy, earlier = _dots(pull, pull), energy
            direction = pull + (energy / (earlier + 1e-300))[:, None] * direction
        return filled


def _dots(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->i", left, right)
