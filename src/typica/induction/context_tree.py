"""Context-tree weighting: a Bayesian mixture of every variable-order Markov model."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.induction import weighting
from typica.induction.weighting import CONTEXTS, NODES, STEPS, UNDOABLE, Settings, Tables

Symbols = NDArray[np.int32]
Floats = NDArray[np.float64]

_MOST_DEPTH = 1024
_MOST_SYMBOLS = 2**24
_BYTES_A_CONTEXT = weighting.CONTEXT.itemsize + 8 + weighting.NODE.itemsize
_NO_STARTS, _NO_DRAWS = np.zeros(0, np.int64), np.zeros(0)


class ContextTree:
    """Predict each symbol from those before it, by context-tree weighting [1]_ and switching [2]_.

    Parameters
    ----------
    alphabet : int or sequence, default=256
        The symbols, or their number where they are 0, 1, 2 and so on. With 256, text counts as
        its UTF-8 bytes.
    depth : int, default=12
        The longest context, in symbols.
    pseudo_count : float
        Added to the count of each side of a binary decision.
    mixed_count : float
        The pseudo-count of a decision that has gone both ways.
    exclusion : float
        How far a context leaves uncounted what longer ones already predict, from 0 to 1.
    inherit : float
        How far the pseudo-counts lean to what the next shorter context predicts, from 0 to 1.
    decay : float
        A context's counts shrink by this factor each time it is seen.
    switching : float
        The chance, at each step, that a context's best depth has changed.
    stop : float
        The prior chance that a context needs no more symbols.
    memory_mb : float, default=256
        When the tree has reached this size it adds no contexts, and keeps learning in those it has.
    undo_limit : int, default=256
        How many of the latest learned symbols `undo` can take back.

    References
    ----------
    .. [1] Willems, Shtarkov and Tjalkens, IEEE Transactions on Information Theory 41, 1995.
    .. [2] Veness, Ng, Hutter and Bowling, Data Compression Conference 2012.

    Examples
    --------
    >>> tree = ContextTree("ab").update("aab" * 20)
    >>> "".join(tree.sample(6, seed=0)), tree.code_length("aabaab") < 1
    ('aabaab', True)
    """

    def __init__(
        self,
        alphabet: int | Sequence[Hashable] = 256,
        depth: int = 12,
        *,
        pseudo_count: float = 1.0,
        mixed_count: float = 2.0,
        exclusion: float = 0.5,
        inherit: float = 0.9999,
        decay: float = 0.95,
        switching: float = 0.0001,
        stop: float = 0.0625,
        memory_mb: float = 256,
        undo_limit: int = 256,
    ) -> None:
        self.symbols = None if isinstance(alphabet, int | np.integer) else list(alphabet)
        size = int(alphabet) if self.symbols is None else len(set(self.symbols))  # type: ignore[arg-type]
        if self.symbols is not None and size < len(self.symbols):
            raise InputError("The alphabet lists a symbol twice. List each once.")
        for name, value, fine, wanted in [
            ("alphabet", size, 2 <= size <= _MOST_SYMBOLS, f"2 to {_MOST_SYMBOLS:,} symbols"),
            ("depth", depth, 0 <= depth <= _MOST_DEPTH, f"0 to {_MOST_DEPTH}"),
            ("pseudo_count", pseudo_count, pseudo_count > 0, "above 0"),
            ("mixed_count", mixed_count, mixed_count > 0, "above 0"),
            ("exclusion", exclusion, 0 <= exclusion <= 1, "0 to 1"),
            ("inherit", inherit, 0 <= inherit < 1, "at least 0 and below 1"),
            ("decay", decay, 0 < decay <= 1, "above 0 and at most 1"),
            ("switching", switching, 0 <= switching <= 0.5, "0 to 0.5"),
            ("stop", stop, 0 < stop < 1, "between 0 and 1"),
            ("memory_mb", memory_mb, 0.001 <= memory_mb <= 100_000, "0.001 to 100,000"),
            ("undo_limit", undo_limit, undo_limit >= 0, "0 or more"),
        ]:
            if not fine:
                raise InputError(f"{name} must be {wanted}, not {value}.")
        rates = pseudo_count, mixed_count, exclusion, inherit, decay, switching, stop / (1 - stop)
        self.settings = Settings(size, int(depth), *map(float, rates))
        self.memory_mb, self.undo_limit = memory_mb, undo_limit
        self.tables = weighting.new_tables(2, 2)
        self._start()

    @classmethod
    def plain(cls, alphabet: int | Sequence[Hashable] = 2, depth: int = 12, **more: Any) -> Self:
        """Return the textbook method: Krichevsky-Trofimov estimates and fixed, even weights."""
        textbook = {"pseudo_count": 0.5, "mixed_count": more.get("pseudo_count", 0.5), "stop": 0.5}
        unrefined = {"exclusion": 0, "inherit": 0, "decay": 1, "switching": 0}
        return cls(alphabet, depth, **(textbook | unrefined | more))

    def _start(self) -> None:
        self._past: Symbols = np.zeros(0, np.int32)
        self._learned = np.zeros(0, bool)  # Which of `_past` were learned, not just conditioned on.
        self._journal = weighting.new_journal(self.settings, self.undo_limit)
        self._codes = {symbol: code for code, symbol in enumerate(self.symbols or ())}

    def __len__(self) -> int:
        """The number of symbols learned."""
        return int(self.tables.used[STEPS])

    @property
    def nbytes(self) -> int:
        """The size of the tree in memory."""
        return sum(array.nbytes for array in self.tables)

    def update(self, data: Iterable[Any]) -> Self:
        """Learn `data` as the continuation of what came before."""
        self._learn(self._encoded(data))
        return self

    def condition(self, data: Iterable[Any]) -> Self:
        """Append `data` to the context without learning it, as for an agent's own actions."""
        self._remember(self._encoded(data), learned=False)
        return self

    def undo(self, count: int = 1) -> Self:
        """Take back the latest `count` symbols given to `update` or `condition`, exactly."""
        if not 0 <= count <= len(self._learned):
            raise InputError(
                f"Only {len(self._learned)} symbols can be undone, not {count}. "
                "For more, raise undo_limit."
            )
        kept = len(self._learned) - count
        weighting.undo(self.tables, self._journal, int(self._learned[kept:].sum()))
        self._past, self._learned = self._past[: len(self._past) - count], self._learned[:kept]
        return self

    def probabilities(self, context: Iterable[Any] | None = None) -> Floats:
        """Return the chance of each symbol of the alphabet to come next, or after `context`."""
        past = self._past if context is None else self._encoded(context)
        scratch = weighting.new_scratch(self.settings)
        return weighting.distribution(self.tables, self.settings, self._journal, scratch, 0, past)

    def surprise(self, data: Iterable[Any], *, adapt: bool = True) -> Floats:
        """Return the bits that each symbol of `data` costs if it comes next; the tree is unchanged.

        With `adapt`, each symbol is learned before the next is coded, as by a compressor.
        """
        symbols = self._encoded(data)
        if adapt:
            return -np.log2(self._spare()._learn(symbols))
        return -np.log2(self._run(np.concatenate([self._past, symbols]), len(self._past), False))

    def code_length(self, data: Iterable[Any], *, adapt: bool = True) -> float:
        """Return the sum of `surprise`, in bits."""
        return float(self.surprise(data, adapt=adapt).sum())

    def update_each(self, data: Iterable[Any], lengths: Iterable[int]) -> Self:
        """Learn separate sequences, joined in `data`, each from an empty context."""
        symbols = self._encoded(data)
        self._run_learning(symbols, 0, _starts(lengths, len(symbols)))
        self._past, self._learned = self._past[:0], self._learned[:0]
        return self

    def surprise_each(self, data: Iterable[Any], lengths: Iterable[int]) -> Floats:
        """Return the bits of each symbol of separate sequences, with no learning on the way."""
        symbols = self._encoded(data)
        return -np.log2(self._run(symbols, 0, False, _starts(lengths, len(symbols))))

    def sample(self, count: int, seed: Any = None, *, adapt: bool = True) -> list[Any]:
        """Draw a continuation of `count` symbols; the tree is unchanged."""
        history = np.concatenate([self._past, np.full(count, -1, np.int32)])
        draws = np.random.default_rng(seed).random(count)
        if adapt:
            self._spare()._run_learning(history, len(self._past), _NO_STARTS, draws)
        else:
            self._run(history, len(self._past), False, _NO_STARTS, draws)
        return self._decoded(history[len(self._past) :].tolist())

    def most_probable_tree(self) -> dict[tuple[Any, ...], Floats]:
        """Return the contexts of the best single tree, oldest symbol first, with their predictions.

        Contexts that never occurred are left out. The prior costs one bit for each node.
        """
        alphabet, depth = self.settings[:2]
        contexts = self.tables.contexts[: self.tables.used[CONTEXTS]]
        splits = weighting.best_splits(contexts, alphabet, depth)
        paths: dict[int, list[int]] = {0: []}
        for place in np.flatnonzero(splits[contexts["parent"]])[1:].tolist():
            parent, edge = int(contexts["parent"][place]), int(contexts["edge"][place])
            if parent in paths and edge < alphabet:
                paths[place] = [edge, *paths[parent]]
        leaves = {}
        for path in (path for place, path in paths.items() if not splits[place]):
            cut = self.settings._replace(depth=len(path))
            leaves[tuple(self._decoded(path))] = weighting.distribution(
                self.tables, cut, self._journal, weighting.new_scratch(cut), 0, np.array(path, "i4")
            )
        return leaves

    def _spare(self) -> Self:
        spare = object.__new__(type(self))
        vars(spare).update(vars(self))
        spare.tables = weighting.resized(self.tables, *self.tables.used[[CONTEXTS, NODES]].tolist())
        spare.undo_limit, spare._journal = 0, weighting.new_journal(self.settings, 0)
        spare._learned = self._learned[:0]
        return spare

    def _learn(self, symbols: Symbols) -> Floats:
        history = np.concatenate([self._past, symbols])
        probabilities = self._run_learning(history, len(self._past), _NO_STARTS)
        self._remember(symbols, learned=True)
        return probabilities

    def _remember(self, symbols: Symbols, learned: bool) -> None:
        flags = np.concatenate([self._learned, np.full(len(symbols), learned)])
        self._learned = flags[max(0, len(flags) - self.undo_limit) :].copy()
        past = np.concatenate([self._past, symbols])
        self._past = past[max(0, len(past) - self.undo_limit - self.settings.depth) :].copy()

    def _run_learning(
        self, history: Symbols, first: int, starts: NDArray[Any], draws: Floats = _NO_DRAWS
    ) -> Floats:
        """Learn in stretches that cannot outgrow the tables, which are enlarged between them."""
        path = self.settings.depth + 1
        most = int(self.memory_mb * 2**20 / _BYTES_A_CONTEXT)
        per_symbol = np.array([path, path * weighting.decisions(self.settings.alphabet)])
        parts, done = [np.zeros(0)], first
        while done < len(history):
            left = len(history) - done
            sizes = np.array([len(self.tables.contexts), len(self.tables.nodes)])
            used = self.tables.used[[CONTEXTS, NODES]]
            if ((sizes < most) & (sizes - used < per_symbol * min(left, 256))).any():
                wanted = 2 * used + per_symbol * min(left, 256) + min(left * path, 2**21)
                sizes = np.maximum(sizes, np.minimum(wanted, most))
                self.tables = weighting.resized(self.tables, *sizes.tolist())
            room = np.where(sizes < most, (sizes - used) // per_symbol, left)
            end = done + min(left, int(room.min()))
            parts.append(self._run(history[:end], done, True, starts, draws[done - first :]))
            done = end
        return np.concatenate(parts)

    def _run(
        self,
        history: Symbols,
        first: int,
        learn: bool,
        starts: NDArray[Any] = _NO_STARTS,
        draws: Floats = _NO_DRAWS,
    ) -> Floats:
        scratch = weighting.new_scratch(self.settings)
        return weighting.run(
            self.tables, self.settings, self._journal, scratch, history, starts, first, learn, draws
        )

    def _encoded(self, data: Any) -> Symbols:
        size = self.settings.alphabet
        if self.symbols is not None:
            try:
                return np.array([self._codes[symbol] for symbol in data], np.int32)
            except KeyError as error:
                raise InputError(f"{quoted(error.args[0])} is not in the alphabet.") from None
        if isinstance(data, str):
            if size != 256 and not (data.isascii() and (data.isdigit() or not data)):
                raise InputError("For text, list the symbols, as in ContextTree('ACGT').")
            data = data.encode() if size == 256 else list(map(int, data))
        if isinstance(data, bytes | bytearray | memoryview):
            data = np.frombuffer(data, np.uint8)
        codes = np.atleast_1d(data if hasattr(data, "__len__") or np.isscalar(data) else list(data))
        if codes.ndim != 1 or (len(codes) and codes.dtype.kind not in "biu"):
            raise InputError("Give a flat sequence of integers, or list the alphabet's symbols.")
        if len(codes) and not 0 <= int(codes.min()) <= int(codes.max()) < size:
            wrong = codes.min() if codes.min() < 0 else codes.max()
            raise InputError(f"{wrong} is not in the alphabet, which runs from 0 to {size - 1}.")
        return codes.astype(np.int32)

    def _decoded(self, codes: list[int]) -> list[Any]:
        return codes if self.symbols is None else [self.symbols[code] for code in codes]

    def __getstate__(self) -> dict[str, Any]:
        """What was learned and the present context; nothing before it can be undone."""
        contexts, _, nodes, used = self.tables
        return {
            "symbols": self.symbols,
            "settings": self.settings._asdict(),
            "memory_mb": self.memory_mb,
            "undo_limit": self.undo_limit,
            "contexts": contexts[: used[CONTEXTS]].view(np.uint8),
            "nodes": nodes[: used[NODES]].view(np.uint8),
            "learned": len(self),
            "past": self._past,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.symbols, self.settings = state["symbols"], Settings(**state["settings"])
        self.memory_mb, self.undo_limit = state["memory_mb"], state["undo_limit"]
        contexts = state["contexts"].view(weighting.CONTEXT)
        nodes = state["nodes"].view(weighting.NODE)
        used = np.zeros(4, np.int64)
        used[[CONTEXTS, NODES, STEPS, UNDOABLE]] = len(contexts), len(nodes), state["learned"], 0
        stored = Tables(contexts, np.zeros(0, np.int32), nodes, used)
        self.tables = weighting.resized(stored, len(contexts), len(nodes))
        self._start()
        self._past = np.array(state["past"], np.int32)


def _starts(lengths: Any, total: int) -> NDArray[np.int64]:
    lengths = np.asarray(lengths if hasattr(lengths, "__len__") else list(lengths), np.int64)
    if lengths.sum() != total or (lengths < 0).any():
        raise InputError(f"The lengths must add up to the {total:,} symbols given.")
    return np.repeat(np.cumsum(lengths) - lengths, lengths)
