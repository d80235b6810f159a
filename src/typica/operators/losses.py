"""Norms of the error between functions, which do not depend on the resolution."""

import math

from typica.operators._torch import Tensor, nn, torch


class LpLoss(nn.Module):
    """The mean over a batch of the error's Lp norm on the unit domain, over all its channels.

    >>> float(LpLoss()(torch.full((2, 1, 8), 3.0), torch.full((2, 1, 8), 2.0)))
    0.5
    """

    def __init__(self, p: float = 2, relative: bool = True) -> None:
        super().__init__()
        self.p, self.relative = p, relative

    def forward(self, prediction: Tensor, truth: Tensor) -> Tensor:
        if prediction.shape != truth.shape:
            raise ValueError(f"shapes {tuple(prediction.shape)} and {tuple(truth.shape)} differ")
        errors = self.norms(prediction - truth)
        if self.relative:
            sizes = self.norms(truth)
            errors = errors / torch.where(sizes > 0, sizes, 1)  # Absolute where the truth is zero.
        return errors.mean()

    def norms(self, fields: Tensor) -> Tensor:
        cell = 1 / math.prod(fields.shape[2:] or fields.shape[1:])
        return torch.linalg.vector_norm(fields.flatten(1), self.p, dim=1) * cell ** (1 / self.p)


class SobolevLoss(LpLoss):
    """As `LpLoss` with p = 2, for the H^order norm of `(batch, channels, *grid)`.

    Derivatives are differences between neighbours, which wrap round if `periodic`.
    """

    def __init__(self, order: int = 1, relative: bool = True, periodic: bool = False) -> None:
        super().__init__(2, relative)
        self.order, self.periodic = order, periodic

    def norms(self, fields: Tensor) -> Tensor:
        grid, latest, terms = fields.shape[2:], [fields], [super().norms(fields)]
        for _ in range(self.order):
            latest = [
                size * (field.roll(-1, axis) - field if self.periodic else field.diff(dim=axis))
                for field in latest
                for axis, size in enumerate(grid, start=2)
            ]
            terms += map(super().norms, latest)
        return torch.linalg.vector_norm(torch.stack(terms), dim=0)
