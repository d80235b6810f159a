import numpy as np

from benchmarks.sweep._case import Work, case, script, typica
from benchmarks.sweep._pictures import blurred

GRID = (20, 28)

# neuraloperator's FNO at our width, depth, modes, batch and steps, by its examples' recipe.
PEER = """
import numpy as np, torch
from neuralop import LpLoss
from neuralop.models import FNO

def network():
    return FNO(n_modes=(12, 18), in_channels=1, out_channels=1, hidden_channels=32)

def tensor(fields):
    return torch.tensor(fields, dtype=torch.float32)[:, None]

def fit(x, y, epochs):
    torch.manual_seed(0)
    model, x, y = network(), tensor(x), tensor(y)
    optimiser = torch.optim.AdamW(model.parameters(), 8e-3, weight_decay=1e-4)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    for _ in range(epochs):
        for batch in torch.randperm(len(x)).split(16):
            optimiser.zero_grad()
            LpLoss(d=2)(model(x[batch]), y[batch]).backward()
            optimiser.step()
        schedule.step()
    return model

def predict(model, x):
    with torch.no_grad():
        return torch.cat([model(part) for part in tensor(x).split(16)])[:, 0].numpy()
"""
PEER_TRAINS = """
data = np.load("data.npz")
torch.save(fit(data["x"], data["y"], 2).state_dict(), "model.pt")
"""
PEER_PREDICTS = """
np.savez("out.npz", y=predict(network(), np.load("new.npz")["x"]))
"""


def heat_flow(samples, seed=0):
    """Return periodic fields, and a saturated form of each after it has diffused."""
    x = blurred(np.random.default_rng(seed).normal(size=(*GRID, samples)), 1.5)
    x /= x.std()
    return np.moveaxis(x, -1, 0), np.moveaxis(np.tanh(2 * blurred(x, 2)), -1, 0)


@case(
    *("operators.FNO", "operators.SpectralLayer", "operators.SobolevLoss"),
    doing="in a training step",
    size="4 fields of 56 x 72",
    peer="neuraloperator",
)
def fno(scale):
    fields = np.random.default_rng(0).standard_normal((2, 4 * scale, 1, 56, 72), np.float32)
    models = {}

    def step(network, loss):
        import torch

        x, y = torch.from_numpy(fields)
        if not models:
            models["one"] = network()
        loss(models["one"](x), y).backward()

    def ours():
        from typica.operators import FNO, SobolevLoss

        step(lambda: FNO((20, 20)), SobolevLoss(periodic=True))

    def peer():
        from neuralop import H1Loss
        from neuralop.models import FNO

        step(lambda: FNO((20, 20), 1, 1, 32), H1Loss(d=2))

    return Work(ours, peer)


@case(
    *("operators.GNO", "operators.quadrature_weights"),
    doing="with one layer",
    size="700 points in 3-D",
    peer="neuraloperator",
)
def gno(scale):
    rng, radius = np.random.default_rng(0), 0.22 / scale ** (1 / 3)
    points = rng.random((700 * scale, 3), np.float32)
    fields = rng.standard_normal((2, len(points), 32), np.float32)

    def ours():
        import torch

        from typica.operators import GNO, quadrature_weights

        with torch.no_grad():
            network = GNO(3, radius, 32, 32, n_layers=1)
            network(torch.from_numpy(fields), points, weights=quadrature_weights(points))

    def peer():
        import torch
        from neuralop.layers.gno_block import GNOBlock

        plain = {"use_open3d_neighbor_search": False, "use_torch_scatter_reduce": False}
        with torch.no_grad():
            network = GNOBlock(
                32, 32, 3, radius, pos_embedding_type=None, channel_mlp_layers=[32, 32], **plain
            )
            network(*map(torch.from_numpy, (points, points, fields)))

    return Work(ours, peer)


@case(
    *("operators.OperatorRegressor", "operators.LpLoss"),
    size="24 fields of 20 x 28, 2 epochs",
    peer="neuraloperator",
    quality="relative error",
)
def regressor(scale):
    (x, y), (new, truth) = heat_flow(24 * scale), heat_flow(16, seed=1)

    def ours():
        from typica.operators import OperatorRegressor

        return OperatorRegressor(epochs=2).fit(x, y).predict(new)

    def peer():
        exec(PEER, names := {})
        return names["predict"](names["fit"](x, y, 2), new)

    return Work(ours, peer, lambda found: np.linalg.norm(found - truth) / np.linalg.norm(truth))


@case("typica operator generate", size="20 Darcy fields of 45 x 45")
def generate(scale):
    return Work(typica(f"operator generate darcy -o d.npz --resolution 45 --samples {20 * scale}"))


@case("typica operator train", size="24 fields of 20 x 28, 2 epochs", peer="neuraloperator")
def train(scale):
    x, y = heat_flow(24 * scale)
    np.savez("data.npz", x=x, y=y)
    return Work(typica("operator train data.npz -o m --epochs 2"), script(PEER + PEER_TRAINS))


@case("typica operator predict", size="100 fields of 20 x 28", peer="neuraloperator")
def predict(scale):
    from typica.cli import run

    x, y = heat_flow(24)
    np.savez("data.npz", x=x, y=y)
    np.savez("new.npz", x=heat_flow(100 * scale, seed=1)[0])
    run(["operator", "train", "data.npz", "-o", "m", "--epochs", "1"])
    return Work(typica("operator predict m new.npz -o out.npz"), script(PEER + PEER_PREDICTS))
