"""The projection: a small network applied at every point, recomputed in the backward pass."""

from typing import Any

from typica.operators._torch import Tensor, chunks, nn, torch

gelu = nn.functional.gelu


class Projection(nn.Module):
    """Two linear maps with GELU between them, on `(..., channels)`; never holds the hidden field."""

    def __init__(self, channels: int, hidden: int, out_channels: int) -> None:
        super().__init__()
        self.inner, self.outer = nn.Linear(channels, hidden), nn.Linear(hidden, out_channels)

    def forward(self, fields: Tensor) -> Tensor:
        weights = (self.inner.weight, self.inner.bias, self.outer.weight)
        rows = _Project.apply(
            fields.reshape(-1, fields.shape[-1]), *(w.to(fields.dtype) for w in weights)
        )
        return rows.view(*fields.shape[:-1], -1) + self.outer.bias


class _Project(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, inner: Tensor, bias: Tensor, outer: Tensor) -> Tensor:
        output = rows.new_empty(len(rows), len(outer))
        for part in chunks(rows, 2 * len(inner)):
            torch.mm(gelu(torch.addmm(bias, rows[part], inner.T)), outer.T, out=output[part])
        ctx.save_for_backward(rows, inner, bias, outer)
        return output

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, slope: Tensor) -> Any:
        rows, inner, bias, outer = ctx.saved_tensors
        precise = torch.promote_types(rows.dtype, torch.float32)
        sums = [torch.zeros_like(weight, dtype=precise) for weight in (inner, bias, outer)]
        by_rows = torch.empty_like(rows)
        for part in chunks(rows, 2 * len(inner)):
            hidden = torch.addmm(bias, rows[part], inner.T)
            sums[2] += slope[part].T @ gelu(hidden)
            hidden = torch.ops.aten.gelu_backward(slope[part] @ outer, hidden)
            sums[0] += hidden.T @ rows[part]
            sums[1] += hidden.sum(0)
            torch.mm(hidden, inner, out=by_rows[part])
        return by_rows, *(total.to(rows.dtype) for total in sums)
