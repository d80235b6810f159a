"""FNO and GNO beside neuraloperator at equal width, modes and threads: batch 16, width 32."""

import os
import resource
import subprocess
import sys

# Both sides would otherwise spend much of their time in page faults.
MALLOC = {"MALLOC_MMAP_THRESHOLD_": "2000000000", "MALLOC_TRIM_THRESHOLD_": "4000000000"}

import torch  # noqa: E402
from neuralop.layers.gno_block import GNOBlock  # noqa: E402
from neuralop.models import FNO as PeerFNO  # noqa: E402

from benchmarks.harness import options, print_table, timed  # noqa: E402
from typica.operators import FNO, quadrature_weights  # noqa: E402
from typica.operators.gno import KernelIntegral, build_graph  # noqa: E402
from typica.operators.quadrature import pairs_within  # noqa: E402


def build(side, ndim):
    if side == "typica":
        return FNO((24,) * ndim)
    sizes = {"in_channels": 1, "out_channels": 1, "hidden_channels": 32, "n_layers": 4}
    return PeerFNO(n_modes=(24,) * ndim, use_channel_mlp=side == "peer", **sizes)


def steps(model, call):
    optimiser = torch.optim.Adam(model.parameters())

    def infer():
        with torch.no_grad():
            call()

    def train():
        optimiser.zero_grad()
        call().float().square().mean().backward()
        optimiser.step()

    return infer, train


def milliseconds(model, call, repeats=4):
    return [1000 * timed(step, repeats)[0] for step in steps(model, call)]


def fno_rows(grid):
    fields, times = torch.randn(16, 1, *grid), {}
    for side in "peer", "peer without its channel MLP", "typica", "typica in bfloat16":
        model = build(side.removesuffix(" in bfloat16"), len(grid))
        given = fields.bfloat16() if side.endswith("16") else fields
        times[side] = milliseconds(model, lambda m=model, x=given: m(x), 2 if grid[0] == 128 else 5)
    peer = times["peer"]
    return [[grid, side, *ms, peer[0] / ms[0], peer[1] / ms[1]] for side, ms in times.items()]


def training_memory(side):
    """Print the MB that a training step at 128 by 128 adds to the process."""
    model, fields = build(side, 2), torch.randn(16, 1, 128, 128)
    steps(model, lambda: model(fields[:1, :, :32, :32]))[1]()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    steps(model, lambda: model(fields))[1]()
    print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024)


def gno_rows(radius=0.05):
    points, fields = torch.rand(4000, 2), torch.randn(1, 4000, 32, requires_grad=True)
    peer = GNOBlock(
        32,
        32,
        2,
        radius,
        pos_embedding_type=None,
        channel_mlp_layers=[32, 32],
        use_open3d_neighbor_search=False,
        use_torch_scatter_reduce=False,
    )
    ours, cloud = KernelIntegral(2, 32, (32, 32)), points.double().numpy()
    weights = quadrature_weights(cloud)

    def integrate():  # The search is inside, as it is for the peer.
        return ours(fields.transpose(0, 1), build_graph(cloud, cloud, radius, weights, points))

    theirs = [1000 * timed(lambda: peer.neighbor_search(points, points, radius))[0]]
    theirs += milliseconds(peer, lambda: peer(points, points, fields), 2)
    mine = [
        1000 * timed(lambda: pairs_within(cloud, cloud, radius), 5)[0],
        *milliseconds(ours, integrate),
    ]
    return [
        [name, a, b, b / a]
        for name, a, b in zip(["search", "inference", "training step"], mine, theirs, strict=True)
    ]


if __name__ == "__main__":
    given = options(__doc__, memory_of="", only="")
    again = [sys.executable, "-m", __spec__.name, *sys.argv[1:]]
    if given.memory_of:
        training_memory(given.memory_of)
    elif "MALLOC_MMAP_THRESHOLD_" not in os.environ:
        subprocess.run(again, env=os.environ | MALLOC, check=True)
        if not given.only:
            sizes = [
                [s, float(subprocess.check_output([*again, "--memory-of", s]))]
                for s in ("typica", "peer")
            ]
            print_table(["training at 128 x 128", "MB"], sizes)
    else:
        grids = [(64, 64), (1024,), (128, 128)][: 2 if given.only else 3]
        rows = [row for grid in grids for row in fno_rows(grid)]
        print_table(["grid", "model", "inference ms", "training ms", "speed-up", "speed-up"], rows)
        print_table(
            ["GNO, one field on 4,000 points", "typica ms", "peer ms", "speed-up"], gno_rows()
        )
