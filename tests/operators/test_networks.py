import numpy as np
import pytest
import torch
from scipy.spatial import Delaunay
from torch.func import functional_call

from typica.operators import FNO, GNO, LpLoss, SobolevLoss, SpectralLayer, quadrature_weights
from typica.operators.gno import KernelIntegral, build_graph


@pytest.fixture(autouse=True)
def seeded_and_in_small_chunks(monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr("typica.operators._torch._CACHE_BYTES", 2000)


def by_fft(layer, fields, padded):
    axes = tuple(range(1, fields.ndim - 1))
    spectrum = np.fft.fftn(fields.numpy(), padded, axes)
    tops, channels = layer.highest, fields.shape[-1]
    kernel = layer.kernel.detach().numpy()
    ranges = [range(tops[0] + 1), *(range(-top, top + 1) for top in tops[1:])]
    mixed = np.zeros_like(spectrum)
    for matrix, k in zip(
        kernel,
        np.stack(np.meshgrid(*ranges, indexing="ij"), -1).reshape(-1, len(tops)),
        strict=True,
    ):
        if (2 * np.abs(k) < padded).all():
            place = (slice(None), *k)
            mixed[place] = (
                (2 if k[0] else 1)
                * spectrum[place]
                @ (matrix[:, :channels] + 1j * matrix[:, channels:])
            )
    crop = (slice(None), *map(slice, fields.shape[1:-1]))
    return np.fft.ifftn(mixed, axes=axes).real[crop] + layer.local(fields).detach().numpy()


@pytest.mark.parametrize(
    ("grid", "padding"), [((17,), 0), ((4,), 0), ((9, 12), 0), ((8, 12), 0.25), ((5, 6, 7), 0)]
)
def test_the_layer_matches_a_plain_fft(grid, padding):
    layer = SpectralLayer(3, (6, 4, 2)[: len(grid)], padding).double()
    fields = torch.randn(5, *grid, 3, dtype=torch.float64)
    padded = [round(size * (1 + padding)) for size in grid]
    np.testing.assert_allclose(layer(fields).detach(), by_fft(layer, fields, padded), atol=1e-12)


@pytest.mark.parametrize("grid", [(15,), (16, 16), (9, 11), (7, 8, 9)])
def test_a_band_limited_field_gives_the_same_on_two_grids(grid):
    def field(sizes):
        places = torch.meshgrid(*(torch.arange(n) / n for n in sizes), indexing="ij")
        phase = 2 * torch.pi * sum(k * x for k, x in zip((2, -3, 1), places, strict=False))
        return torch.stack([torch.sin(phase + 1), torch.cos(2 * torch.pi * places[-1])], -1)[None]

    layer = SpectralLayer(2, (8,) * len(grid))
    fine = layer(field([3 * n for n in grid]))[(slice(None), *[slice(None, None, 3)] * len(grid))]
    assert (fine - layer(field(grid))).abs().max() < 1e-5


def gradients_are_right(model, fields, *rest):
    names, weights = zip(*model.double().named_parameters(), strict=True)

    def call(fields, *weights):
        return functional_call(model, dict(zip(names, weights, strict=True)), (fields, *rest))

    return torch.autograd.gradcheck(
        call, (fields.double().requires_grad_(), *weights), fast_mode=True
    )


@pytest.mark.parametrize("grid", [(30,), (7, 6), (4, 5, 3)])
def test_fno_gradients(grid):
    model = FNO((4, 4, 2)[: len(grid)], 2, 2, hidden_channels=3, n_layers=2, padding=0.2)
    assert gradients_are_right(model, torch.randn(5, 2, *grid))


def test_gno_gradients():
    model = GNO(2, 0.4, hidden_channels=3, n_layers=2, kernel_layers=[4])
    assert gradients_are_right(
        model, torch.randn(3, 40, 1), torch.rand(40, 2), torch.full((2, 2), 0.5)
    )


@pytest.mark.parametrize("padding", [0, 0.2])
def test_a_finer_output_passes_through_the_coarse_one_and_bfloat16_is_close(padding):
    model, fields = FNO((8, 8), padding=padding), torch.randn(2, 1, 12, 9)
    plain = model(fields)
    torch.testing.assert_close(model(fields, (24, 27))[..., ::2, ::3], plain)
    torch.testing.assert_close(model(fields.bfloat16()), plain, atol=0.01, rtol=0.02)


def test_the_integral_matches_all_pairs():
    points, queries, weights = torch.rand(60, 2), torch.rand(9, 2), torch.rand(60)
    layer, fields = KernelIntegral(2, 4, [5]), torch.randn(60, 3, 4)
    graph = build_graph(points.numpy(), queries.numpy(), 0.5, weights.numpy(), points)
    offsets = (points - queries[:, None]) / 0.5
    shares = weights * (1 - offsets.square().sum(-1)).clamp(min=0)
    kernel = layer.kernel(torch.cat([queries[:, None].expand(-1, 60, -1), offsets], -1))
    expected = torch.einsum("qp,qpc,pbc->qbc", shares / shares.sum(1, keepdim=True), kernel, fields)
    torch.testing.assert_close(layer(fields, graph), expected)


def test_gno_converges_on_uneven_meshes_only_with_weights(monkeypatch):
    monkeypatch.undo()
    model, queries = (
        GNO(2, 0.25, hidden_channels=4, n_layers=1, kernel_layers=[4]),
        torch.rand(30, 2),
    )

    def on_mesh(side, bend, weighted=True):
        points = np.stack(np.meshgrid(*[np.linspace(0, 1, side) ** bend] * 2), -1).reshape(-1, 2)
        weights = (
            quadrature_weights(points, Delaunay(points).simplices) if weighted else np.ones(side**2)
        )
        fields = torch.tensor(5 * np.sin(6 * points[None, :, :1]), dtype=torch.float32)
        return model(fields, points, queries, weights).detach()

    limit = on_mesh(41, 1)
    coarse, fine, unweighted = (
        (on_mesh(*mesh) - limit).norm() for mesh in ((12, 2), (36, 2), (36, 2, False))
    )
    assert fine < coarse / 3
    assert fine < unweighted / 3


def test_weights_of_a_cloud_sum_to_its_area():
    assert quadrature_weights(
        np.random.default_rng(0).random((4000, 2)) * 2
    ).sum() == pytest.approx(4, rel=0.1)


def test_losses_match_closed_forms():
    wave = torch.sin(2 * torch.pi * torch.arange(400) / 400).expand(3, 1, 50, 400)
    zero = torch.zeros_like(wave)
    assert LpLoss(relative=False)(wave, zero) == pytest.approx(0.5**0.5)
    assert LpLoss(1, relative=False)(wave, zero) == pytest.approx(2 / np.pi, rel=1e-3)
    expected = (0.5 + 2 * np.pi**2) ** 0.5
    assert SobolevLoss(relative=False, periodic=True)(wave, zero) == pytest.approx(
        expected, rel=1e-3
    )
    assert SobolevLoss()(1.1 * wave, wave) == pytest.approx(0.1, rel=1e-3)
