"""The Fourier layer. With few modes kept, a transform is cheaper as matrix products than as an FFT.

Fields have their channels last. The first axis goes from real values to the real and imaginary
parts of its non-negative frequencies; each later axis is a complex product written as a real one.
Every step is then one batched product on a contiguous view, in any number of dimensions.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from typica.operators._torch import Tensor, chunks, nn, torch

gelu = nn.functional.gelu


class SpectralLayer(nn.Module):
    """A convolution with a kernel of few Fourier modes, plus a local linear term and a bias.

    Takes and returns `(batch, *grid, channels)`. Point `i` of `n` lies at `i / n`.

    Parameters
    ----------
    n_modes : sequence of int
        Along each axis, frequencies up to `n_modes // 2` are kept, as far as the grid holds them.
    padding : float
        The field is continued with zeros for this share of its length; 0 makes it periodic.
    activate : bool
        Apply GELU to the input first. Doing it here halves what training has to keep.
    """

    def __init__(
        self, channels: int, n_modes: Sequence[int], padding: float = 0.0, activate: bool = False
    ) -> None:
        super().__init__()
        self.highest = tuple(modes // 2 for modes in n_modes)
        self.padding, self.activate = padding, activate
        count = (self.highest[0] + 1) * math.prod(2 * top + 1 for top in self.highest[1:])
        # For each frequency, the real and the imaginary matrix side by side.
        self.kernel = nn.Parameter(torch.randn(count, channels, 2 * channels) / channels)
        self.local = nn.Linear(channels, channels)

    def forward(self, fields: Tensor, lifting: Tensor | None = None) -> Tensor:
        """`lifting`, a matrix to be applied first, is folded into the weights, which costs less."""
        grid = tuple(fields.shape[1:-1])
        if len(grid) != len(self.highest):
            raise ValueError(f"expected {len(self.highest)} grid axes, got a grid of {grid}")
        basis = _basis(grid, self.highest, self.padding, fields.dtype, fields.device)
        kernel: Tensor = self.kernel
        weight: Tensor = self.local.weight
        if lifting is not None:
            kernel, weight = lifting.T @ kernel, weight @ lifting
        weight, bias = weight.to(fields.dtype), self.local.bias.to(fields.dtype)
        return _Layer.apply(fields.contiguous(), kernel, weight, bias, basis, self.activate)


class _Basis:
    """The analysis and synthesis matrices of each axis, and the steps that apply them."""

    def __init__(self, analysis: list[Tensor], synthesis: list[Tensor]) -> None:
        self.analysis, self.synthesis = analysis, synthesis
        self.adjoint_analysis = [matrix.T.contiguous() for matrix in synthesis]
        self.adjoint_synthesis = [matrix.T.contiguous() for matrix in analysis]
        self.zero = 0  # Where the zero frequency lies, through which the bias goes.
        for matrix in analysis[1:]:
            self.zero = self.zero * (len(matrix) // 2) + len(matrix) // 4

    @staticmethod
    def analyse(matrices: list[Tensor], fields: Tensor) -> Tensor:
        """Return `(batch, frequencies, 2, channels)`."""
        batch = blocks = len(fields)
        values = fields
        for matrix in matrices:
            values = torch.bmm(
                matrix.expand(blocks, -1, -1), values.view(blocks, matrix.shape[1], -1)
            )
            blocks *= len(matrix) // 2
        return values.view(batch, -1, 2, fields.shape[-1])

    @staticmethod
    def add_synthesis(matrices: list[Tensor], spectrum: Tensor, fields: Tensor) -> None:
        values, blocks = spectrum, spectrum.shape[0] * spectrum.shape[1]
        for matrix in matrices[:0:-1]:
            blocks //= matrix.shape[1] // 2
            values = torch.bmm(
                matrix.expand(blocks, -1, -1), values.view(blocks, matrix.shape[1], -1)
            )
        first, batch = matrices[0], len(fields)
        values = values.view(batch, first.shape[1], -1)
        fields.view(batch, len(first), -1).baddbmm_(first.expand(batch, -1, -1), values)


@lru_cache(maxsize=32)
def _basis(grid: tuple[int, ...], highest: tuple[int, ...], padding: float, *kind: Any) -> _Basis:
    analysis, synthesis = [], []
    for axis, (size, top) in enumerate(zip(grid, highest, strict=True)):
        period = size * (1 + padding)
        frequencies = np.arange(0 if axis == 0 else -top, top + 1)
        angles = 2 * np.pi * np.outer(frequencies, np.arange(size)) / period
        held = (2 * np.abs(frequencies) < period)[:, None]  # Nyquist's mode has no phase.
        cosine, sine = np.cos(angles) * held, np.sin(angles) * held
        if axis == 0:
            matrix = np.stack([cosine, -sine], axis=1).reshape(-1, size)
            counts = np.repeat(1 + (frequencies > 0), 2)  # Each stands for its mirror too.
        else:
            rows = np.hstack([cosine, sine]), np.hstack([-sine, cosine])
            matrix, counts = np.stack(rows, axis=1).reshape(-1, 2 * size), np.ones(1)
        analysis.append(matrix / period)
        synthesis.append(np.ascontiguousarray(matrix.T * counts))
    with torch.inference_mode(False):
        return _Basis(
            *(
                [torch.tensor(m, dtype=kind[0], device=kind[1]) for m in side]
                for side in (analysis, synthesis)
            )
        )


class _Layer(torch.autograd.Function):
    """Keeps only its input and its spectrum for the backward pass, and works a chunk at a time."""

    @staticmethod
    def forward(
        ctx: Any,
        fields: Tensor,
        kernel: Tensor,
        weight: Tensor,
        bias: Tensor,
        basis: _Basis,
        activate: bool,
    ) -> Tensor:
        batch, (width, channels) = len(fields), weight.shape
        output = fields.new_empty(*fields.shape[:-1], width)
        spectrum, parts = kernel.new_empty(len(kernel), batch, 2, channels), chunks(output)
        for part in parts:
            active = gelu(fields[part]) if activate else fields[part]
            spectrum[:, part] = basis.analyse(basis.analysis, active).transpose(0, 1)
            torch.mm(active.view(-1, channels), weight.T, out=output[part].view(-1, width))
        spectrum = spectrum.view(len(kernel), -1, channels)
        products = torch.bmm(spectrum, kernel).view(len(kernel), batch, 4, width)
        mixed = fields.new_empty(batch, len(kernel), 2, width)
        real, imaginary = mixed.transpose(0, 1).unbind(2)
        torch.sub(products[:, :, 0], products[:, :, 3], out=real)
        torch.add(products[:, :, 1], products[:, :, 2], out=imaginary)
        mixed[:, basis.zero, 0] += bias
        for part in parts:
            basis.add_synthesis(basis.synthesis, mixed[part], output[part])
        ctx.save_for_backward(fields, kernel, weight, spectrum)
        ctx.basis, ctx.activate, ctx.parts = basis, activate, parts
        return output

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, slope: Tensor) -> Any:
        fields, kernel, weight, spectrum = ctx.saved_tensors
        basis, slope = ctx.basis, slope.contiguous()
        batch, (width, channels) = len(fields), weight.shape
        products = kernel.new_empty(len(kernel), batch, 4, width)
        for part in ctx.parts:
            analysed = basis.analyse(basis.adjoint_analysis, slope[part])
            products[:, part, :2] = analysed.transpose(0, 1)
        products[:, :, 2] = products[:, :, 1]
        torch.neg(products[:, :, 0], out=products[:, :, 3])
        by_bias = products[basis.zero, :, 0].sum(0)
        products = products.view(len(kernel), -1, 2 * width)
        by_kernel = torch.bmm(spectrum.mT, products)
        by_spectrum = torch.bmm(products, kernel.mT).view(len(kernel), batch, 2, channels)
        by_spectrum = by_spectrum.transpose(0, 1).contiguous().to(fields.dtype)

        by_fields, by_weight = torch.empty_like(fields), kernel.new_zeros(weight.shape)
        for part in ctx.parts:
            rows, target = slope[part].view(-1, width), by_fields[part]
            torch.mm(rows, weight, out=target.view(-1, channels))
            basis.add_synthesis(basis.adjoint_synthesis, by_spectrum[part], target)
            active = fields[part]
            if ctx.activate:
                torch.ops.aten.gelu_backward.grad_input(target, active, grad_input=target)
                active = gelu(active)
            by_weight += rows.T @ active.view(-1, channels)
        by_weight, by_bias = by_weight.to(weight.dtype), by_bias.to(weight.dtype)
        return by_fields, by_kernel, by_weight, by_bias, None, None
