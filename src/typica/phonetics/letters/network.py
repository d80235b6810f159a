"""Training the network whose loops are in `kernels`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from typica.phonetics.letters import kernels
from typica.phonetics.letters.alignment import Ragged

_RATE = 0.04
_BATCH = 50_000
_LEAST_STEPS, _MOST_EPOCHS = 100_000, 30


def train_network(
    letters: Ragged,
    tokens: Ragged,
    ranges: NDArray[np.int64],
    table: NDArray[np.int64],
    *,
    units: int,
    epochs: int,
    seed: int,
    progress: Callable[[float], None],
) -> tuple[NDArray[np.float16], NDArray[np.float16]]:
    """Return the input and the output weights; a small lexicon is given more than `epochs`."""
    rng = np.random.default_rng(seed)
    alphabet, size = len(ranges) - 1, len(tokens.codes)
    count = kernels.input_count(alphabet, int(table[:, kernels.SOUND].max()) + 1)
    inputs = 0.05 * rng.standard_normal((count, units), np.float32)
    outputs = 0.05 * rng.standard_normal((len(table), units), np.float32)
    rows = kernels.training_inputs(letters.codes, *tokens, table, alphabet, count - 1)
    steps = size * max(epochs, min(_LEAST_STEPS // size, _MOST_EPOCHS))
    done = 0
    while done < steps:
        for batch in np.array_split(rng.permutation(size), size // _BATCH + 1):
            rates = _RATE * (1 - (done + np.arange(len(batch))) / steps)
            kernels.descend(
                rows[batch],
                letters.codes[batch],
                tokens.codes[batch],
                ranges,
                inputs,
                outputs,
                rates,
            )
            done += len(batch)
            progress(done / steps)
    return inputs.astype(np.float16), outputs.astype(np.float16)
