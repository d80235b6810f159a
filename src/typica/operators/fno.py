"""The Fourier neural operator."""

from collections.abc import Sequence

from typica.operators._torch import Tensor, nn, torch
from typica.operators.grids import coordinates, interpolation
from typica.operators.pointwise import Projection
from typica.operators.spectral import SpectralLayer


class FNO(nn.Module):
    """Maps `(batch, in_channels, *grid)` to `(batch, out_channels, *grid)` on any even grid [1]_.

    It computes in the type of its input, so float32 weights can be trained on bfloat16 fields.

    Parameters
    ----------
    n_modes : sequence of int
        One entry for each of 1, 2 or 3 axes; frequencies up to half of it are kept.
    padding : float
        For a domain that is not periodic: the share of its length that is continued with zeros.

    References
    ----------
    .. [1] Li et al., Fourier neural operator for parametric partial differential equations,
       ICLR 2021.

    Examples
    --------
    >>> model = FNO((8, 8), in_channels=1, out_channels=2)
    >>> model(torch.rand(4, 1, 15, 20), output_shape=(30, 40)).shape
    torch.Size([4, 2, 30, 40])
    """

    def __init__(
        self,
        n_modes: Sequence[int],
        in_channels: int = 1,
        out_channels: int = 1,
        hidden_channels: int = 32,
        n_layers: int = 4,
        padding: float = 0.0,
    ) -> None:
        super().__init__()
        self.ndim, self.periodic, self.in_channels = len(n_modes), not padding, in_channels
        self.lifting = nn.Linear(in_channels + 2 * self.ndim + 1, hidden_channels, bias=False)
        self.layers = nn.ModuleList(
            SpectralLayer(hidden_channels, n_modes, padding, activate=i > 0)
            for i in range(n_layers)
        )
        self.projection = Projection(hidden_channels, 2 * hidden_channels, out_channels)

    def forward(self, fields: Tensor, output_shape: Sequence[int] | None = None) -> Tensor:
        if fields.ndim != self.ndim + 2 or fields.shape[1] != self.in_channels:
            raise ValueError(
                f"expected (batch, {self.in_channels} channels, {self.ndim} grid axes), "
                f"got {tuple(fields.shape)}"
            )
        places = fields.new_tensor(coordinates(tuple(fields.shape[2:]), self.periodic))
        inputs = torch.cat([fields.movedim(1, -1), places.expand(len(fields), *places.shape)], -1)
        first, *others = self.layers
        hidden = first(inputs, self.lifting.weight)
        for layer in others:
            hidden = layer(hidden)
        for axis, size in enumerate(output_shape or (), start=1):
            matrix = hidden.new_tensor(interpolation(hidden.shape[axis], size, self.periodic))
            hidden = torch.tensordot(matrix, hidden, ([1], [axis])).movedim(0, axis)
        return self.projection(hidden).movedim(-1, 1)
