"""The kernels of context-tree weighting, callable from other kernels.

A symbol is a chain of binary decisions that halve the alphabet. Every context owns a trie of
decision nodes, and each decision is weighted over the depths of its context. Several trees may
share one `Tables`: tree `k` is rooted at context `k`, which is what a factored model needs.

A link to a node is 0 where no symbol has passed, `-1 - symbol` where exactly one has, and the
node's position otherwise. Most deep contexts occur once, so most need no node at all.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel

CONTEXT = np.dtype(
    [("parent", "i4"), ("edge", "i4"), ("next", "i4"), ("link", "i4"), ("bits", "f8")]
)
NODE = np.dtype([("lows", "f8"), ("highs", "f8"), ("odds", "f8"), ("low", "i4"), ("high", "i4")])
CONTEXTS, NODES, STEPS, UNDOABLE = range(4)
"""Places in `Tables.used`."""

_MOST_ODDS = 1e290

Array = NDArray[Any]


class Settings(NamedTuple):
    alphabet: int
    depth: int
    pseudo_count: float
    mixed_count: float
    exclusion: float
    inherit: float
    decay: float
    switching: float
    odds: float
    """Prior odds that a context needs no more symbols."""


class Tables(NamedTuple):
    contexts: Array
    buckets: Array
    nodes: Array
    used: Array


class Journal(NamedTuple):
    """A ring of what the latest steps overwrote; with no rows, nothing is kept."""

    counts: Array
    """For each step: contexts and nodes in use before it, then how many of each it saved."""
    context_places: Array
    contexts: Array
    node_places: Array
    nodes: Array


def decisions(alphabet: int) -> int:
    return (alphabet - 1).bit_length()


def new_tables(contexts: int, nodes: int, trees: int = 1) -> Tables:
    buckets = np.zeros(1 << (contexts - 1).bit_length(), np.int32)
    used = np.array([trees, 1, 0, 0], np.int64)
    return Tables(np.zeros(contexts, CONTEXT), buckets, np.zeros(nodes, NODE), used)


def resized(tables: Tables, contexts: int, nodes: int, trees: int = 1) -> Tables:
    """Return a copy with room for so many contexts and nodes."""
    larger, used = new_tables(contexts, nodes), tables.used
    for new, old, count in [(larger.contexts, tables.contexts, used[CONTEXTS]),
                            (larger.nodes, tables.nodes, used[NODES])]:  # fmt: skip
        new[:count].view(np.uint8)[:] = old[:count].view(np.uint8)  # Fields copy far slower.
    larger.used[:] = used
    _rehash(larger, trees)
    return larger


def new_journal(settings: Settings, steps: int) -> Journal:
    path = (steps, settings.depth + 1)
    touched = (steps, (settings.depth + 1) * decisions(settings.alphabet))
    return Journal(
        np.zeros((steps, 4), np.int64),
        *(np.empty(path, np.int32), np.empty(path, CONTEXT)),
        *(np.empty(touched, np.int32), np.empty(touched, NODE)),
    )


def new_scratch(settings: Settings) -> tuple[Array, Array]:
    return np.zeros((2, settings.depth + 1), np.int64), np.zeros((3, settings.depth + 1))


@kernel(inline="always")
def _bucket(parent: int, edge: int, size: int) -> int:
    return ((parent * 0x9E3779B1 + edge * 0x7FEB352D) * 0x2545F491 >> 24) & (size - 1)


@kernel
def _rehash(tables: Tables, trees: int) -> None:
    for place in range(trees, tables.used[CONTEXTS]):
        context = tables.contexts[place]
        bucket = _bucket(context.parent, context.edge, len(tables.buckets))
        context.next, tables.buckets[bucket] = tables.buckets[bucket], place


@kernel(inline="always")
def _opened(nodes: Array, used: Array, link: int, middle: int, odds: float) -> int:
    """Turn the link of a lone symbol into a node, if there is room."""
    place = used[NODES]
    if place == len(nodes):
        return link
    used[NODES] += 1
    node, high = nodes[place], -1 - link >= middle
    node.lows, node.highs, node.odds = 1.0 - high, 1.0 * high, odds
    node.low, node.high = (0, link) if high else (link, 0)
    return place


@kernel(_nrt=False)  # It makes no array, so reference counts would be pure cost.
def step(
    tables: Tables,
    settings: Settings,
    journal: Journal,
    scratch: tuple[Array, Array],
    tree: int,
    history: Array,
    end: int,
    symbol: int,
    learn: bool,
    draw: float,
) -> tuple[int, float]:
    """Return a symbol and its probability after `history[:end]`, and optionally learn it.

    With `symbol` -1, which excludes `learn`, the symbol is sampled by the uniform number `draw`.
    Before the start of `history` stands a mark that is no symbol.
    """
    contexts, buckets, nodes, used = tables
    places, values = scratch
    alphabet, depth, pseudo_count, mixed_count, exclusion = settings[:5]
    inherit, decay, switching, prior_odds = settings[5:]
    saving = learn and len(journal.counts) > 0
    row = used[STEPS] % len(journal.counts) if saving else 0
    contexts_before, nodes_before, saved = used[CONTEXTS], used[NODES], 0

    length, live, place = 0, 0, tree
    while True:
        context = contexts[place]
        if saving:
            journal.context_places[row, length], journal.contexts[row, length] = place, context
        link = context.link
        if learn and link < 0:
            link = context.link = _opened(nodes, used, link, alphabet // 2, prior_odds)
        elif learn and link == 0:
            context.link = -1 - symbol
        places[0, length], places[1, length], values[2, length] = place, link, 1.0
        live += link != 0 and live == length
        length += 1
        if length > depth:
            break
        edge = history[end - length] if end >= length else alphabet
        bucket = _bucket(place, edge, len(buckets))
        child = buckets[bucket] if link else 0
        while child and (contexts[child].parent != place or contexts[child].edge != edge):
            child = contexts[child].next
        if not child:
            if not learn or used[CONTEXTS] == len(contexts):
                break
            child = used[CONTEXTS]
            used[CONTEXTS] += 1
            fresh = contexts[child]
            fresh.parent, fresh.edge, fresh.link, fresh.bits = place, edge, 0, 0.0
            fresh.next, buckets[bucket] = buckets[bucket], child
        place = child

    low, high, probability, reach = 0, alphabet, 1.0, min(live + 1, length)
    while high - low > 1:
        middle = (low + high) // 2
        share = (high - middle) / (high - low)
        base = share
        for level in range(live):
            link = places[1, level]
            if link > 0:
                lows, highs, odds = nodes[link].lows, nodes[link].highs, nodes[link].odds
            else:
                highs = 1.0 * (-1 - link >= middle)
                lows, odds = 1.0 - highs, prior_odds
            lent = 2 * (mixed_count if lows * highs > 0 else pseudo_count)
            scale = 1 / (lows + highs + lent)
            estimate = highs * scale + lent * scale * base
            values[0, level], values[1, level] = estimate, odds
            base = share * (1 - inherit) + inherit * estimate
        base = mixed = values[0, depth] if live > depth else base
        if symbol < 0:
            for level in range(live - 1, -1, -1):
                mixed += (values[0, level] - mixed) * (values[1, level] / (values[1, level] + 1))
            up = draw < mixed
            draw = draw / mixed if up else (draw - mixed) / (1 - mixed)
        else:
            up = symbol >= middle
        low, high = (middle, high) if up else (low, middle)

        mixed = base if up else 1 - base
        for level in range(live, reach):
            values[2, level] *= mixed
        still = live
        for level in range(live - 1, -1, -1):
            own, odds = values[0, level] if up else 1 - values[0, level], values[1, level]
            values[2, level] *= own
            link = places[1, level]
            if link < 0:
                link = link if (-1 - link >= middle) == up else 0
            elif not learn:
                link = nodes[link].high if up else nodes[link].low
            else:
                node = nodes[link]
                if saving:
                    journal.node_places[row, saved], journal.nodes[row, saved] = link, node
                    saved += 1
                stay, go = odds * own, mixed
                moved = switching * (go - stay)
                node.odds = min(max((stay + moved) / (go - moved), 1 / _MOST_ODDS), _MOST_ODDS)
                gain = 1 - exclusion * mixed if level + 1 < live else 1.0
                kept = 1 - (1 - decay) * gain
                node.lows = node.lows * kept + gain * (1 - up)
                node.highs = node.highs * kept + gain * up
                link = node.high if up else node.low
                if link < 0 and high - low > 1:
                    link = _opened(nodes, used, link, (low + high) // 2, prior_odds)
                if up:
                    node.high = link if link else -1 - symbol
                else:
                    node.low = link if link else -1 - symbol
            places[1, level] = link
            if link == 0:
                still = level
            weight = 1 / (odds + 1)
            mixed = own * (odds * weight) + mixed * weight
        probability *= mixed
        live = still

    if learn:
        bits = 0.0
        for level in range(length):
            if level < reach:
                bits = -math.log2(values[2, level])
            contexts[places[0, level]].bits += bits
        if saving:
            counts = journal.counts[row]
            counts[0], counts[1], counts[2], counts[3] = (
                contexts_before,
                nodes_before,
                length,
                saved,
            )
        used[STEPS] += 1
        used[UNDOABLE] = min(used[UNDOABLE] + 1, len(journal.counts))
    return low, probability


@kernel
def undo(tables: Tables, journal: Journal, count: int) -> None:
    """Take back the latest `count` learning steps, of `tables.used[UNDOABLE]` at most."""
    contexts, buckets, nodes, used = tables
    for _ in range(count):
        used[STEPS] -= 1
        used[UNDOABLE] -= 1
        row = used[STEPS] % len(journal.counts)
        contexts_before, nodes_before, length, saved = journal.counts[row]
        for i in range(saved):
            nodes[journal.node_places[row, i]] = journal.nodes[row, i]
        for i in range(length):
            context, before = contexts[journal.context_places[row, i]], journal.contexts[row, i]
            context.link, context.bits = before.link, before.bits
        for place in range(used[CONTEXTS] - 1, contexts_before - 1, -1):
            context = contexts[place]
            buckets[_bucket(context.parent, context.edge, len(buckets))] = context.next
        used[CONTEXTS], used[NODES] = contexts_before, nodes_before


@kernel
def run(
    tables: Tables,
    settings: Settings,
    journal: Journal,
    scratch: tuple[Array, Array],
    history: Array,
    starts: Array,
    first: int,
    learn: bool,
    draws: Array,
) -> Array:
    """Return the probability of each symbol of `history` from `first` on, filling in each -1.

    The past of position `i` begins at `starts[i]`, or at 0 where `starts` is empty.
    """
    probabilities = np.empty(len(history) - first)
    for i in range(first, len(history)):
        start = starts[i] if len(starts) else 0
        past, end = history[start:], i - start
        for learning in (False, True):
            if history[i] < 0 or learning == learn:
                draw = draws[i - first] if history[i] < 0 else 0.0
                history[i], probabilities[i - first] = step(
                    tables, settings, journal, scratch, np.int64(0), past, end,
                    np.int64(history[i]), learning, draw,
                )  # fmt: skip
    return probabilities


@kernel
def distribution(
    tables: Tables,
    settings: Settings,
    journal: Journal,
    scratch: tuple[Array, Array],
    tree: int,
    history: Array,
) -> Array:
    """Return the probability of every symbol after `history`."""
    probabilities = np.empty(settings.alphabet)
    for symbol in range(settings.alphabet):
        _, probabilities[symbol] = step(
            tables, settings, journal, scratch, tree, history, len(history), symbol, symbol < 0, 0.0
        )
    return probabilities


@kernel
def best_splits(contexts: Array, alphabet: int, depth: int) -> Array:
    """Say of each context of tree 0 whether the most probable tree under it is more than a leaf.

    A tree's prior is one bit for each of its nodes above the full depth.
    """
    levels = np.zeros(len(contexts), np.int64)
    for place in range(1, len(contexts)):
        levels[place] = levels[contexts[place].parent] + 1
    below, splits = np.zeros(len(contexts)), np.zeros(len(contexts), np.bool_)
    has_children = np.zeros(len(contexts), np.bool_)
    for place in range(len(contexts) - 1, -1, -1):  # Children always come after their parent.
        context = contexts[place]
        split = below[place] + (alphabet if levels[place] + 1 < depth else 0)
        splits[place] = has_children[place] and split < context.bits - 1e-9
        if place:
            below[context.parent] += split if splits[place] else context.bits
            has_children[context.parent] = True
    return splits
