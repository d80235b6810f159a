"""The states of a frozen model: the ends of histories that its predictions tell apart.

They form a trie, newest symbol first. Wherever it holds a history, it also holds that history
as it stood a cycle earlier, so a state and the next cycle determine the next state.
"""

from typing import NamedTuple

import numpy as np

from typica.agents.aixi.model import PRIOR_ODDS, Trees
from typica.base.kernel import kernel
from typica.induction.weighting import CONTEXTS, Array

_SPLIT_ODDS = PRIOR_ODDS / 2
"""A context is split where the data favour longer ones two to one."""
_MOST_STATES = 2**21


class States(NamedTuple):
    parents: Array
    symbols: Array
    slots: Array
    """A hash table of the states, by parent and symbol."""


@kernel(inline="always")
def _slot(parents: Array, symbols: Array, slots: Array, parent: int, symbol: int) -> int:
    """Return the slot that holds the state, or the empty one that would."""
    slot = ((parent * 1_000_003 + symbol) * 0x9E3779B1 >> 16) & (len(slots) - 1)
    while slots[slot] and (parents[slots[slot]] != parent or symbols[slots[slot]] != symbol):
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def state_after(states: States, history: Array, end: int) -> int:
    """Return the longest state that `history[:end]` ends in."""
    parents, symbols, slots = states
    state = 0
    for place in range(end - 1, -1, -1):
        longer = slots[_slot(parents, symbols, slots, state, history[place])]
        if not longer:
            break
        state = longer
    return state


@kernel
def spell(states: States, state: int, history: Array) -> int:
    """Write the symbols of `state` to `history`, oldest first, and return their number."""
    length = 0
    while state:
        history[length] = states.symbols[state]
        state, length = states.parents[state], length + 1
    return length


@kernel(inline="always")
def _splits(nodes: Array, link: int, pending: Array) -> bool:
    """Say whether any binary decision of a context is better predicted by longer contexts."""
    pending[0], count = link, 1
    while count:
        count -= 1
        if pending[count] > 0:
            node = nodes[pending[count]]
            if node.odds < _SPLIT_ODDS:
                return True
            pending[count], pending[count + 1] = node.low, node.high
            count += 2
    return False


@kernel
def _leaves(trees: Trees) -> Array:
    """Mark the longest contexts that the data support."""
    contexts, _, nodes, used = trees.tables
    kept, split = np.zeros(used[CONTEXTS], np.bool_), np.zeros(used[CONTEXTS], np.bool_)
    pending = np.zeros(64, np.int64)
    for place in range(used[CONTEXTS]):  # Children come after their parent.
        context = contexts[place]
        if place >= len(trees.alphabets):
            if not split[context.parent]:
                continue
            kept[place], kept[context.parent] = True, False
        split[place] = _splits(nodes, context.link, pending)
    return kept


@kernel
def _fill(trees: Trees, leaves: Array, states: States) -> int:
    """Return the number of states, which is the size of the arrays if they ran out."""
    parents, symbols, slots = states
    contexts, fields = trees.tables.contexts, len(trees.alphabets)
    path, count = np.zeros(trees.depth + fields, np.int64), 1
    for place in leaves:
        length = 0
        while place >= fields:
            path[length], place = contexts[place].edge, contexts[place].parent
            length += 1
        # `place` is now the field, whose context starts with the action and the fields before it.
        for end in range(length - 1 - place, 0, -fields - 1):
            state, before = 0, count
            for level in range(end - 1, -1, -1):
                slot = _slot(parents, symbols, slots, state, path[level])
                if not slots[slot]:
                    if count == len(parents):
                        return count
                    parents[count], symbols[count], slots[slot] = state, path[level], count
                    count += 1
                state = slots[slot]
            if count == before:  # It was there, and so are its earlier forms.
                break
    return count


def states_of(trees: Trees) -> States:
    leaves = np.flatnonzero(_leaves(trees))
    size = min(1 << (2 * len(leaves) + 16).bit_length(), _MOST_STATES)
    while True:
        states = States(*(np.zeros(length, np.int32) for length in (size, size, 2 * size)))
        count = _fill(trees, leaves, states)
        if count < size or size == _MOST_STATES:
            return States(states.parents[:count], states.symbols[:count], states.slots)
        size *= 2
