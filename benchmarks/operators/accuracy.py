"""Mean relative L2 error within a time budget, on small public sets and on generated ones."""

import time

import numpy as np
import torch

from benchmarks.harness import options, print_table
from typica.operators import LpLoss, OperatorRegressor, pdes
from typica.operators.layout import relative_errors


def peer(x, y, seconds):
    """Train neuraloperator's FNO by its examples' recipe; return its `predict`."""
    from neuralop.models import FNO

    def tensor(fields):
        return torch.tensor((fields - x.mean()) / x.std(), dtype=torch.float32)[:, None]

    inputs, targets = tensor(x), torch.tensor(y, dtype=torch.float32)
    targets = targets.view(len(y), -1, *x.shape[1:])
    model = FNO(
        n_modes=x.shape[1:], in_channels=1, out_channels=targets.shape[1], hidden_channels=32
    )
    optimiser, start = torch.optim.AdamW(model.parameters(), weight_decay=1e-4), time.monotonic()
    while (spent := (time.monotonic() - start) / seconds) < 1:
        optimiser.param_groups[0]["lr"] = 4e-3 * (1 + np.cos(np.pi * spent))
        batch = torch.randint(len(x), (16,))
        optimiser.zero_grad()
        LpLoss()(model(inputs[batch]) * y.std() + y.mean(), targets[batch]).backward()
        optimiser.step()
    return lambda new: (model(tensor(new)).detach().numpy() * y.std() + y.mean()).squeeze()


def ours(x, y, seconds, **settings):
    return OperatorRegressor(max_seconds=seconds, **settings).fit(x, y).predict


if __name__ == "__main__":
    given = options(__doc__, paper_seconds=100.0, only="")
    rows = []

    def run(name, learner, seconds, train, *tests, **settings):
        if given.only in f"{name} {learner.__name__}":
            predict = learner(*train, seconds, **settings)
            errors = [f"{relative_errors(predict(x), y).mean():.4f}" for x, y in tests]
            rows.append([name, learner.__name__, seconds, " / ".join(errors)])

    def load(*names):
        files = [np.load(given.data / "operators" / f"{name}.npz") for name in names]
        return [(file["x"].astype(np.float32), file["y"]) for file in files]

    darcy = load("darcy_train_16", "darcy_test_16", "darcy_test_32")
    burgers = load("burgers_train_16", "burgers_test_16")
    for learner, seconds in (ours, 15), (peer, 60):
        run("small Darcy at 16 / 32", learner, seconds, *darcy)
    for learner in ours, peer:
        run("small Burgers", learner, 10, *burgers)
    if given.only in "generated":
        run("generated Burgers at 256", ours, 15, pdes.burgers(1000), pdes.burgers(200, seed=1))
        sets = pdes.darcy(1000), pdes.darcy(100, seed=1)
        run("generated Darcy at 85", ours, given.paper_seconds, *sets, dtype="bfloat16")
    print_table(["problem", "side", "seconds", "error"], rows)
