"""One shared network that embeds items so that alike ones lie close."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from typica.base.errors import require
from typica.base.progress import report_progress
from typica.similarity.base import TripletLearner, in_blocks
from typica.similarity.retrieval import retrieval_metrics
from typica.similarity.tuples import Floats, Positions, Tuples, alike_of, class_codes

torch = require("torch", "torch")

Tensor = Any
Batch = Callable[[np.random.RandomState], tuple[Positions, Callable[[Tensor], Tensor]]]
"""Draws the rows of one batch, with the function from their embeddings to the loss."""

_PER_CLASS, _HIDDEN = 4, 128
_LOSSES, _MININGS = ("triplet", "contrastive"), ("semihard", "hard", "all")


class Siamese(TransformerMixin, TripletLearner):
    """Train a shared encoder with the contrastive [1]_ or the triplet [2]_ loss.

    Parameters
    ----------
    encoder : torch.nn.Module, optional
        From a batch of items, of any shape, to vectors. A copy is trained: `encoder_`. The default
        standardises flattened items and has two hidden layers.
    n_components : int, default=32
        The size of the default encoder's output.
    loss : {"triplet", "contrastive"}
        For class labels. Pairs always take the contrastive loss, and triplets the triplet loss.
    mining : {"semihard", "hard", "all"}
        Which examples in a batch of labelled rows count: for each alike pair the nearest unlike row
        that is farther away; for each row its farthest alike and nearest unlike; or all.
    margin : float, optional
        By default 0.2 for the triplet loss and 1 for the contrastive.
    normalize : bool, default=True
        Scale embeddings to length 1.
    n_epochs : int, default=30
    batch_size : int, default=128
    learning_rate : float, default=0.003
        The peak of Adam's rate, which then falls to zero.
    device : str, default="cpu"
    preprocessor : array or callable, optional
        The items that indices name.
    random_state : int, RandomState or None, default=0

    References
    ----------
    .. [1] Hadsell, Chopra and LeCun, CVPR 2006.
    .. [2] Schroff, Kalenichenko and Philbin, CVPR 2015.
    """

    _checks: ClassVar[dict[str, Any]] = {"dtype": "numeric", "allow_nd": True}
    _why_unstorable = (
        "a Siamese, since its encoder is a torch module. Keep it with pickle or torch.save."
    )

    def __init__(
        self,
        encoder: Any = None,
        *,
        n_components: int = 32,
        loss: str = "triplet",
        mining: str = "semihard",
        margin: float | None = None,
        normalize: bool = True,
        n_epochs: int = 30,
        batch_size: int = 128,
        learning_rate: float = 0.003,
        device: str = "cpu",
        preprocessor: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.encoder = encoder
        self.n_components = n_components
        self.loss = loss
        self.mining = mining
        self.margin = margin
        self.normalize = normalize
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.preprocessor = preprocessor
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, points: Any = None) -> Self:
        """Learn from items `X` with class labels `y` or, without `y`, from triplets."""
        if self.loss not in _LOSSES or self.mining not in _MININGS:
            raise ValueError(
                "loss is 'triplet' or 'contrastive', and mining is 'semihard', 'hard' or 'all'; "
                f"got {self.loss!r} and {self.mining!r}."
            )
        if y is None:
            return self._fit_tuples(self._tuples(X, 3, points, reset=True), None)
        items, labels = self._rows(X, y, reset=True)
        codes = class_codes(labels)
        order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
        starts = np.cumsum(sizes) - sizes

        def batch(random: np.random.RandomState) -> Any:
            # Classes come in small groups, so that every row has an alike one beside it.
            classes = np.repeat(
                random.choice(codes, max(self.batch_size // _PER_CLASS, 2)), _PER_CLASS
            )
            rows = np.unique(order[starts[classes] + random.randint(sizes[classes])])
            same = codes[rows, None] == codes[rows]
            return rows, lambda embedded: self._mined_loss(embedded, same)

        return self._train(items, batch, len(items))

    def fit_pairs(self, pairs: Any, y: Any, points: Any = None) -> Self:
        """Learn from `pairs` labelled 1 or True (alike) and -1, 0 or False."""
        found = self._tuples(pairs, 2, points, reset=True)
        return self._fit_tuples(found, alike_of(y, len(found.members))[0])

    def transform(self, X: Any) -> Floats:
        """Return the embedding of each item."""
        check_is_fitted(self)
        return self._embeddings(self._rows(X))

    def pair_distance(self, pairs: Any, points: Any = None) -> Floats:
        return -self.pair_score(pairs, points)

    def evaluate(self, X: Any, y: Any, ks: tuple[int, ...] = (1, 5, 10)) -> dict[str, float]:
        """Return the `retrieval_metrics` of the embedded items."""
        return retrieval_metrics(self.transform(X), y, ks)

    def _fit_tuples(self, tuples: Tuples, alike: NDArray[np.bool_] | None) -> Self:
        def batch(random: np.random.RandomState) -> Any:
            drawn = random.randint(len(tuples.members), size=self.batch_size)

            def loss(embedded: Tensor) -> Tensor:
                members = embedded.reshape(len(drawn), tuples.members.shape[1], -1)
                apart = (members[:, 1:] - members[:, :1]).norm(dim=2)
                if alike is None:
                    return self._triplet(apart[:, 0], apart[:, 1]).mean()
                same = torch.as_tensor(alike[drawn], device=self.device)
                return torch.where(same, apart[:, 0] ** 2, self._repulsion(apart[:, 0])).mean()

            return tuples.members[drawn].ravel(), loss

        return self._train(tuples.points, batch, len(tuples.members))

    def _triplet(self, near: Tensor, far: Tensor) -> Tensor:
        return (near - far + (0.2 if self.margin is None else self.margin)).relu()

    def _repulsion(self, far: Tensor) -> Tensor:
        return ((1.0 if self.margin is None else self.margin) - far).relu() ** 2

    def _mined_loss(self, embedded: Tensor, same: NDArray[np.bool_]) -> Tensor:
        alike = same & ~np.eye(len(same), dtype=bool)
        if same.all() or not alike.any():
            return 0 * embedded.sum()
        apart = torch.cdist(embedded, embedded)
        # Choosing needs no gradient, and NumPy does it several times as fast.
        cells = _mined(apart.detach().float().cpu().numpy(), same, alike, self.mining)
        near, far = (
            apart.flatten().index_select(0, torch.as_tensor(part, device=self.device))
            for part in cells
        )
        if self.loss == "contrastive":
            return (near**2).mean() + _mean_of_active(self._repulsion(far))
        return _mean_of_active(self._triplet(near, far))

    def _train(self, items: NDArray[Any], batch: Batch, count: int) -> Self:
        self._check(n_components=1, n_epochs=1, batch_size=2, learning_rate=0.0, margin=0.0)
        random, steps = check_random_state(self.random_state), -(-count // self.batch_size)
        self.mean_: Any = None
        self.loss_curve_ = []
        with torch.random.fork_rng(devices=[]):  # The caller's random state is left as it was.
            torch.default_generator.manual_seed(int(random.randint(2**31 - 1)))
            encoder = (
                self._default_encoder(items) if self.encoder is None else deepcopy(self.encoder)
            )
            self.encoder_ = encoder.to(self.device).train()
            optimizer = torch.optim.Adam(self.encoder_.parameters(), fused=True)
            for epoch in range(self.n_epochs):
                report_progress("Training", epoch, self.n_epochs)
                total = 0.0
                for step in range(steps):
                    done = (epoch * steps + step + 0.5) / (self.n_epochs * steps)
                    optimizer.param_groups[0]["lr"] = self.learning_rate * min(
                        10 * done, (1 - done) / 0.9
                    )
                    rows, loss_of = batch(random)
                    loss = loss_of(self._embed(items[rows]))
                    optimizer.zero_grad()
                    loss.backward()
                    optimizer.step()
                    total += loss.item()
                self.loss_curve_.append(total / steps)
        self.encoder_.eval()
        return self

    def _default_encoder(self, items: NDArray[Any]) -> Any:
        self.mean_, spread = items.mean(axis=0, dtype=float), items.std(axis=0, dtype=float)
        self.scale_ = np.where(spread > 1e-12 * np.abs(self.mean_), spread, 1)
        nn = torch.nn
        hidden = (
            nn.Linear(items[0].size, _HIDDEN),
            nn.GELU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.GELU(),
        )
        return nn.Sequential(nn.Flatten(), *hidden, nn.Linear(_HIDDEN, self.n_components))

    def _embed(self, items: NDArray[Any]) -> Tensor:
        if self.mean_ is not None:
            items = (items - self.mean_) / self.scale_
        batch = torch.tensor(np.ascontiguousarray(items), device=self.device)
        tokens = any(
            isinstance(part, torch.nn.Embedding | torch.nn.EmbeddingBag)
            for part in self.encoder_.modules()
        )
        if batch.is_floating_point() or not tokens:
            batch = batch.to(next(self.encoder_.parameters()).dtype)
        embedded = self.encoder_(batch).flatten(1)
        return torch.nn.functional.normalize(embedded) if self.normalize else embedded

    def _embeddings(self, items: NDArray[Any]) -> Floats:
        with torch.no_grad():
            return in_blocks(lambda block: self._embed(block).cpu().double().numpy(), items, 1024)

    def _scores(self, points: Any, pairs: Positions) -> Floats:
        return -np.linalg.norm(Tuples(self._embeddings(points), pairs).differences(), axis=1)


def _mined(
    apart: NDArray[np.float32], same: NDArray[np.bool_], alike: NDArray[np.bool_], mining: str
) -> tuple[Positions, Positions]:
    """Return the cells, in the flattened matrix, of each example's alike and unlike distance."""
    count, pairs = len(same), np.flatnonzero(alike)
    if mining == "all":
        which, others = np.nonzero(~same[pairs // count])
        return pairs[which], pairs[which] // count * count + others
    starts = np.arange(count) * count
    if mining == "hard":
        searching = alike.any(axis=1)
        near = starts + np.where(alike, apart, -1).argmax(axis=1)
        far = starts + np.where(same, np.inf, apart).argmin(axis=1)
        return near[searching], far[searching]
    order = (apart.argsort(axis=1) + starts[:, None]).ravel()
    unlike, places = np.flatnonzero(~same.ravel()[order]), np.flatnonzero(alike.ravel()[order])
    # The next unlike row in order of distance or, where there is none, the anchor's farthest.
    last = np.cumsum((~same).sum(axis=1)) - 1
    following = np.minimum(np.searchsorted(unlike, places), last[places // count])
    return order[places], order[unlike[following]]


def _mean_of_active(losses: Tensor) -> Tensor:
    return losses.sum() / (losses > 0).sum().clamp(min=1)
