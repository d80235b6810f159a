"""The graph neural operator."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from typica.base.errors import InputError
from typica.operators._torch import Tensor, chunks, nn, torch
from typica.operators.pointwise import Projection
from typica.operators.quadrature import pairs_within, quadrature_weights, taper


class Graph(NamedTuple):
    """Which points each query integrates over."""

    targets: Tensor
    sources: Tensor
    weights: Tensor
    """The quadrature weight of each pair; those of one query sum to 1."""
    geometry: Tensor
    """Each pair's query, and its offset in radii."""
    size: int


def build_graph(points: Any, queries: Any, radius: float, weights: Any, like: Tensor) -> Graph:
    targets, sources, distances = pairs_within(queries, points, radius)
    shares = weights[sources] * taper(distances, radius)
    totals = np.bincount(targets, shares, len(queries))
    if not totals.all():
        raise InputError(
            f"Query {np.argmin(totals)} has no point within the radius. Leave it out, or widen that."
        )
    geometry = np.hstack([queries[targets], (points[sources] - queries[targets]) / radius])
    with torch.inference_mode(False):
        ends = (torch.from_numpy(end).to(like.device) for end in (targets, sources))
        numbers = (
            torch.tensor(x, dtype=like.dtype, device=like.device)
            for x in (shares / totals[targets], geometry)
        )
        return Graph(next(ends), next(ends), next(numbers), next(numbers), len(queries))


class KernelIntegral(nn.Module):
    """The mean over a ball of `kernel(x, y) * field(y)`, channel by channel.

    Takes `(points, batch, channels)`, so that the whole batch shares each kernel value.
    """

    def __init__(self, ndim: int, channels: int, kernel_layers: Sequence[int]) -> None:
        super().__init__()
        sizes = [2 * ndim, *kernel_layers, channels]
        layers = [(nn.Linear(*pair), nn.GELU()) for pair in pairwise(sizes)]
        self.kernel = nn.Sequential(*[module for pair in layers for module in pair][:-1])

    def forward(self, fields: Tensor, graph: Graph) -> Tensor:
        step = chunks(graph.geometry, 64)[0].stop
        kernel = torch.cat([self.kernel(part) for part in graph.geometry.split(step)])
        kernel = (kernel * graph.weights[:, None]).to(fields.dtype)
        return _Integrate.apply(fields.contiguous(), kernel[:, None], graph)


class _Integrate(torch.autograd.Function):
    """Never holds a value for every pair, sample and channel at once."""

    @staticmethod
    def forward(ctx: Any, fields: Tensor, kernel: Tensor, graph: Graph) -> Tensor:
        output = fields.new_zeros(graph.size, *fields.shape[1:])
        for part in chunks(kernel, fields[0].numel()):
            messages = fields.index_select(0, graph.sources[part]).mul_(kernel[part])
            output.index_add_(0, graph.targets[part], messages)
        ctx.save_for_backward(fields, kernel)
        ctx.graph = graph
        return output

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, slope: Tensor) -> Any:
        (fields, kernel), graph, slope = ctx.saved_tensors, ctx.graph, slope.contiguous()
        by_fields, by_kernel = torch.zeros_like(fields), torch.empty_like(kernel)
        for part in chunks(kernel, 2 * fields[0].numel()):
            arriving = slope.index_select(0, graph.targets[part])
            products = fields.index_select(0, graph.sources[part]).mul_(arriving)
            torch.sum(products, 1, keepdim=True, out=by_kernel[part])
            by_fields.index_add_(0, graph.sources[part], arriving.mul_(kernel[part]))
        return by_fields, by_kernel, None


class GNO(nn.Module):
    """Maps `(batch, points, in_channels)` on any point cloud or mesh to values at any queries [1]_.

    Each layer integrates over a ball with quadrature weights, so the output converges as the
    points are refined, however unevenly. Coordinates should be of order 1.

    References
    ----------
    .. [1] Li et al., Neural operator: graph kernel network for partial differential equations,
       2020. :arxiv:`2003.03485`

    Examples
    --------
    >>> points, queries = torch.rand(300, 2), torch.full((5, 2), 0.5)
    >>> GNO(ndim=2, radius=0.2)(torch.rand(4, 300, 1), points, queries).shape
    torch.Size([4, 5, 1])
    """

    def __init__(
        self,
        ndim: int,
        radius: float,
        in_channels: int = 1,
        out_channels: int = 1,
        hidden_channels: int = 32,
        n_layers: int = 4,
        kernel_layers: Sequence[int] = (32, 32),
    ) -> None:
        super().__init__()
        self.ndim, self.radius, width = ndim, radius, hidden_channels
        self.lifting = nn.Linear(in_channels + ndim, width)
        self.integrals = nn.ModuleList(
            KernelIntegral(ndim, width, kernel_layers) for _ in range(n_layers)
        )
        # Each mixes the field and its integral. The last integral ends on the queries, which have
        # no field of their own.
        self.mixers = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(n_layers - 1))
        self.projection = Projection(width, 2 * width, out_channels)
        self._graphs: tuple[Any, Graph, Graph] | None = None

    def forward(
        self, fields: Tensor, points: Any, queries: Any = None, weights: Any = None
    ) -> Tensor:
        """`points` and `queries` are `(count, ndim)`; `weights` come from `quadrature_weights`."""
        if np.shape(points) != (fields.shape[1], self.ndim) or fields.ndim != 3:
            raise ValueError(
                f"fields {tuple(fields.shape)} do not lie on points {tuple(np.shape(points))}"
            )
        inner, outer = self._graphs_for(points, queries, weights)
        places = torch.as_tensor(points).to(fields)[:, None].expand(-1, len(fields), -1)
        hidden = _linear(self.lifting, torch.cat([fields.transpose(0, 1), places], -1))
        for integral, mixer in zip(self.integrals, self.mixers, strict=False):
            both = torch.cat([hidden, integral(hidden, inner)], -1)
            hidden = hidden + nn.functional.gelu(_linear(mixer, both))
        return self.projection(self.integrals[-1](hidden, outer)).transpose(0, 1)

    def _graphs_for(self, *geometry: Any) -> tuple[Graph, Graph]:
        points, queries, weights = arrays = [
            None if part is None else torch.as_tensor(part).detach().cpu().double().numpy()
            for part in geometry
        ]
        like = self.lifting.weight
        key = (
            [None if a is None else a.tobytes() for a in arrays],
            like.dtype,
            like.device,
            self.radius,
        )
        if self._graphs is None or self._graphs[0] != key:
            weights = quadrature_weights(np.asarray(points)) if weights is None else weights
            inner = build_graph(points, points, self.radius, weights, like)
            outer = inner
            if queries is not None:
                outer = build_graph(points, queries, self.radius, weights, like)
            self._graphs = key, inner, outer
        return self._graphs[1:]


def _linear(layer: Any, rows: Tensor) -> Tensor:
    return nn.functional.linear(rows, layer.weight.to(rows.dtype), layer.bias.to(rows.dtype))
