"""PyTorch, or one line that says how to get it."""

from typica.base.errors import require

require("torch", "torch")

import torch  # noqa: E402
from torch import Tensor, nn  # noqa: E402
from torch.optim.adamw import adamw  # noqa: E402

__all__ = ["Tensor", "adamw", "chunks", "nn", "torch"]

_CACHE_BYTES = 2**18 * 3


def chunks(rows: Tensor, row_size: int | None = None) -> list[slice]:
    """Cut the first axis so that a piece stays in a core's cache; a GPU takes large pieces."""
    row_bytes = (row_size or rows[:1].numel()) * rows.element_size()
    room = _CACHE_BYTES * torch.get_num_threads() if rows.is_cpu else 2**28
    step = max(1, room // max(row_bytes, 1))
    return [slice(start, start + step) for start in range(0, len(rows), step)]
