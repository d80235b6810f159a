"""The action-conditional, factored context tree: one tree for each symbol of a percept.

The trees share the tables and the kernels of `induction.ContextTree`. Actions are context only.
"""

from typing import Any, NamedTuple

import numpy as np

from typica.base.kernel import kernel
from typica.induction import weighting
from typica.induction.weighting import CONTEXTS, NODES, STEPS, Array, Journal, Settings, Tables

GROWTH = 3
"""The most contexts that one symbol adds, so that memory goes to contexts which recur."""
PRIOR_ODDS = 1 / 3
_PSEUDO_COUNT, _MIXED_COUNT, _INHERIT = 0.5, 1.0, 0.9999
_CONTEXT_BYTES, _NODE_BYTES = weighting.CONTEXT.itemsize + 8, weighting.NODE.itemsize
INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
"""For kernels that only kernels call and that make no array: they compile and run sooner."""


class Trees(NamedTuple):
    """The model as kernels take it."""

    tables: Tables
    journal: Journal
    scratch: tuple[Array, Array]
    alphabets: Array
    depth: int


@kernel(inline="always")
def uniform(seed: Array) -> float:
    """Draw from [0, 1) by SplitMix64, whose whole state is `seed[0]`."""
    seed[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (seed[0] ^ (seed[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel(**INNER)
def _step(
    trees: Trees, field: int, history: Array, end: int, symbol: int, learn: bool, draw: float
) -> tuple[int, float]:
    contexts, buckets, nodes, used = trees.tables
    settings = Settings(
        trees.alphabets[field], min(trees.depth + field, end),
        _PSEUDO_COUNT, _MIXED_COUNT, 0.0, _INHERIT, 1.0, 0.0, PRIOR_ODDS,
    )  # fmt: skip
    tables = Tables(contexts[: used[CONTEXTS] + GROWTH], buckets, nodes, used)
    return weighting.step(
        tables, settings, trees.journal, trees.scratch, field, history, end, symbol, learn, draw
    )


@kernel(inline="always")
def chance_of(trees: Trees, field: int, history: Array, end: int, symbol: int) -> float:
    """Return the probability of `symbol` after `history[:end]`."""
    return _step(trees, np.int64(field), history, end, np.int64(symbol), np.bool_(False), 0.0)[1]


@kernel(inline="always")
def drawn(trees: Trees, field: int, history: Array, end: int, draw: float) -> tuple[int, float]:
    """Return the symbol after `history[:end]` that the uniform `draw` picks, and its probability."""
    return _step(trees, np.int64(field), history, end, np.int64(-1), np.bool_(False), draw)


@kernel(inline="always")
def learn_symbol(trees: Trees, field: int, history: Array, end: int) -> float:
    """Learn `history[end]`, and return the probability that it had."""
    return _step(trees, field, history, end, np.int64(history[end]), np.bool_(True), 0.0)[1]


@kernel
def _learn_cycles(trees: Trees, history: Array, first: int) -> float:
    width, bits = len(trees.alphabets) + 1, 0.0
    for start in range(first, len(history), width):
        for field in range(width - 1):
            bits -= np.log2(learn_symbol(trees, field, history, start + 1 + field))
    return bits


class Model:
    """The trees, and the end of the history. Cycles wait in it until `catch_up` learns them."""

    def __init__(self, alphabets: list[int], depth: int, memory_mb: float) -> None:
        self.alphabets, self.depth, self.memory_mb = alphabets, depth, memory_mb
        self.history: list[int] = [0] * depth
        self.learned_until, self.bits = depth, 0.0
        self._use(weighting.new_tables(len(alphabets), 1, len(alphabets)))

    def _use(self, tables: Tables) -> None:
        settings = self._widest()
        journal, scratch = weighting.new_journal(settings, 0), weighting.new_scratch(settings)
        self.trees = Trees(tables, journal, scratch, np.array(self.alphabets), self.depth)

    def _widest(self) -> Settings:
        return Settings(max(self.alphabets), self.depth + len(self.alphabets), *[0.0] * 7)

    @property
    def waiting(self) -> int:
        """The number of cycles that are not learned yet."""
        return (len(self.history) - self.learned_until) // (len(self.alphabets) + 1)

    def begin(self, observation: list[int]) -> None:
        """Append the observation after a reset, which is context only."""
        self.catch_up()
        self.history += [0, 0, *observation]
        self.learned_until = len(self.history)

    def recent(self) -> Array:
        return np.array(self.history[-self.depth :], np.int32)

    def catch_up(self) -> None:
        history, first = np.array(self.history, np.int32), self.learned_until
        stretch = 256 * (len(self.alphabets) + 1)
        for start in range(first, len(history), stretch):
            self.reserve(min(256, self.waiting))
            self.learned_until = min(start + stretch, len(history))
            self.bits += _learn_cycles(self.trees, history[: self.learned_until], start)
        self.history, self.learned_until = self.history[-self.depth :], self.depth

    def reserve(self, cycles: int) -> None:
        """Make room to learn so many cycles. At the limit, known contexts go on learning."""
        tables, fields = self.trees.tables, len(self.alphabets)
        decisions = sum(map(weighting.decisions, self.alphabets))
        contexts = int(tables.used[CONTEXTS]) + cycles * fields * GROWTH
        nodes = int(tables.used[NODES]) + cycles * decisions * (self.depth + fields)
        held = len(tables.contexts), len(tables.nodes)
        if contexts <= held[0] and nodes <= held[1]:
            return
        room = self.memory_mb * 2**20
        sizes = [
            size if needed <= size else max(size, min(2 * needed, int(most)))
            for size, needed, most in [
                (held[0], contexts, 0.4 * room / _CONTEXT_BYTES),
                (held[1], nodes, 0.6 * room / _NODE_BYTES),
            ]
        ]
        if tuple(sizes) != held:
            self._use(weighting.resized(tables, sizes[0], sizes[1], fields))

    def undoable(self, cycles: int) -> Trees:
        """Return the trees with a journal, so that so many imagined cycles can be taken back."""
        self.reserve(cycles)
        journal = weighting.new_journal(self._widest(), cycles * len(self.alphabets))
        return self.trees._replace(journal=journal)

    def __getstate__(self) -> dict[str, Any]:
        contexts, _, nodes, used = self.trees.tables
        return {name: value for name, value in vars(self).items() if name != "trees"} | {
            "history": np.array(self.history, np.int32),
            "contexts": contexts[: used[CONTEXTS]].view(np.uint8),
            "nodes": nodes[: used[NODES]].view(np.uint8),
            "steps": int(used[STEPS]),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        contexts = state.pop("contexts").view(weighting.CONTEXT)
        nodes = state.pop("nodes").view(weighting.NODE)
        used = np.array([len(contexts), len(nodes), state.pop("steps"), 0])
        vars(self).update(state, history=state["history"].tolist())
        stored = Tables(contexts, np.zeros(0, np.int32), nodes, used)
        self._use(weighting.resized(stored, len(contexts), len(nodes), len(self.alphabets)))
