"""The training loop: its schedule, its time budget, and checkpoints that resume."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from typica import storage
from typica.base.errors import InputError
from typica.base.files import PathLike, check_outputs
from typica.base.progress import report_progress
from typica.operators._torch import Tensor, adamw, nn, torch

_ADAM = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "amsgrad": False, "maximize": False}
_WARM_UP = 0.05
_CHECKPOINT_SECONDS = 30.0


@dataclass
class Training:
    """Runs until `epochs` or `seconds` are used up, whichever comes first."""

    model: nn.Module
    loss_of: Callable[[Tensor], Tensor]
    """Of the samples at the given positions."""
    samples: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    epochs: float
    seconds: float
    seed: int
    checkpoint: PathLike | None
    fingerprint: str
    """Of the data and the settings, so that a checkpoint resumes only its own run."""
    history: list[float] = field(default_factory=list)
    spent: float = 0.0

    def run(self) -> list[float]:
        """Train, and return the mean loss of each epoch."""
        check_outputs([self.checkpoint])
        self.weights: list[Tensor] = list(self.model.parameters())
        self.moments = [
            {"exp_avg": torch.zeros_like(weight), "exp_avg_sq": torch.zeros_like(weight)}
            | {"step": weight.new_zeros((), dtype=torch.float32)}
            for weight in self.weights
        ]
        if self.checkpoint is not None and os.path.exists(self.checkpoint):
            self._resume(self.checkpoint)
        start = saved = time.monotonic() - self.spent
        while self._progress(len(self.history)) < 1:
            order = np.random.default_rng([self.seed, len(self.history)]).permutation(self.samples)
            batches = torch.from_numpy(order).split(self.batch_size)
            losses: list[Tensor] = []
            for done, batch in enumerate(batches):
                progress = self._progress(len(self.history) + (done + 0.5) / len(batches))
                if progress >= 1 and losses:
                    break
                losses.append(self._step(batch, min(progress, 1)))
                self.spent = time.monotonic() - start
                report_progress("Training", progress, 1)
            self.history.append(float(torch.stack(losses).mean()))
            if not math.isfinite(self.history[-1]):
                raise InputError("The training diverged. Choose a lower learning rate.")
            over = self._progress(len(self.history)) >= 1
            if self.checkpoint is not None and (
                over or time.monotonic() - saved > _CHECKPOINT_SECONDS
            ):
                storage.save(self._state(), self.checkpoint)
                saved = time.monotonic()
        return self.history

    def _progress(self, epochs: float) -> float:
        return max(epochs / self.epochs, self.spent / self.seconds)

    def _step(self, batch: Tensor, progress: float) -> Tensor:
        rate = self.learning_rate * min(progress / _WARM_UP + 0.01, (1 - progress) / (1 - _WARM_UP))
        loss = self.loss_of(batch)
        slopes = [slope.contiguous() for slope in torch.autograd.grad(loss, self.weights)]
        means, squares, steps = (
            [moments[name] for moments in self.moments]
            for name in ("exp_avg", "exp_avg_sq", "step")
        )
        settings: dict[str, Any] = _ADAM | {"lr": rate, "weight_decay": self.weight_decay}
        # The function, since the class `AdamW` imports PyTorch's compiler, which takes a second.
        with torch.no_grad():
            adamw(self.weights, slopes, means, squares, [], steps, fused=True, **settings)
        return loss.detach()

    def _state(self) -> dict[str, Any]:
        return {
            "fingerprint": self.fingerprint,
            "history": self.history,
            "spent": self.spent,
            "weights": as_arrays(self.model.state_dict()),
            "moments": dict(enumerate(map(as_arrays, self.moments))),
        }

    def _resume(self, path: PathLike) -> None:
        state = storage.load(path, dict)
        if state.get("fingerprint") != self.fingerprint:
            raise InputError(
                f"{path}: this checkpoint is from other data or settings. Name another file."
            )
        self.history, self.spent = state["history"], state["spent"]
        self.model.load_state_dict(as_tensors(state["weights"]))
        for position, arrays in state["moments"].items():
            for name, tensor in as_tensors(arrays).items():
                self.moments[position][name].copy_(tensor)


def as_arrays(tensors: dict[str, Any]) -> dict[str, Any]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def as_tensors(arrays: dict[str, Any]) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
