"""rho-UCT as published: each imagined percept updates the model, and is undone afterwards."""

import math
from typing import NamedTuple

import numpy as np

from typica.agents.aixi.model import INNER, Trees, drawn, learn_symbol, uniform
from typica.base.kernel import kernel
from typica.induction.weighting import Array, undo


class Search(NamedTuple):
    actions: int
    horizon: int
    simulations: int
    discount: float
    optimism: float


@kernel(**INNER)
def _imagine(trees: Trees, history: Array, end: int, payoffs: Array, seed: Array) -> None:
    """Append a percept to `history[:end]`, and learn it."""
    for field in range(len(trees.alphabets)):
        symbol = drawn(trees, field, history, end + field, uniform(seed))[0]
        while field == 0 and math.isnan(payoffs[0, symbol]):  # A reward that was never paid.
            symbol = drawn(trees, field, history, end, uniform(seed))[0]
        history[end + field] = symbol
        learn_symbol(trees, field, history, end + field)


@kernel(**INNER)
def _chosen(visits: Array, means: Array, scale: float, optimism: float, seed: Array) -> int:
    """Return an untried action at random, or else the one with the highest upper bound."""
    best, highest, logarithm = 0, -math.inf, math.log(max(visits.sum(), 1))
    for action in range(len(visits)):
        if visits[action]:
            bound = means[action] / scale + optimism * math.sqrt(logarithm / visits[action])
        else:
            bound = 1e9 * (1 + uniform(seed))
        if bound > highest:
            best, highest = action, bound
    return best


@kernel
def exact_values(
    trees: Trees, search: Search, recent: Array, payoffs: Array, span: float, seed: Array
) -> Array:
    """Return the mean return of each action after `recent`; minus infinity for the untried."""
    actions, horizon, simulations, discount, optimism = search
    fields = len(trees.alphabets)
    # A simulation adds one decision node at most. Its chance nodes are the columns of its row.
    visits = np.zeros((simulations + 1, actions), np.int64)
    means = np.zeros((simulations + 1, actions))
    first_child = np.zeros((simulations + 1, actions), np.int64)
    sibling = np.zeros(simulations + 1, np.int64)
    percepts = np.zeros((simulations + 1, fields), np.int32)
    history = np.zeros(len(recent) + horizon * (fields + 1), np.int32)
    for place in range(len(recent)):
        history[place] = recent[place]
    path, rewards, nodes = np.zeros((horizon, 2), np.int64), np.zeros(horizon), 1
    for _ in range(simulations):
        node, end, steps, goes_on = 0, len(recent), 0, True
        while steps < horizon and goes_on:
            if node < 0:
                action = int(uniform(seed) * actions)
            else:
                action = _chosen(visits[node], means[node], horizon * span, optimism, seed)
            history[end] = action
            _imagine(trees, history, end + 1, payoffs, seed)
            path[steps, 0], path[steps, 1] = node, action
            rewards[steps], goes_on = payoffs[0, history[end + 1]], payoffs[1, history[end + 1]] > 0
            if node >= 0:
                child, field = first_child[node, action], 0
                while child and field < fields:
                    if percepts[child, field] == history[end + 1 + field]:
                        field += 1
                    else:
                        child, field = sibling[child], 0
                if not child:  # A new node, from which the rest is played at random.
                    for field in range(fields):
                        percepts[nodes, field] = history[end + 1 + field]
                    sibling[nodes], first_child[node, action] = first_child[node, action], nodes
                    nodes, child = nodes + 1, -1
                node = child
            end, steps = end + fields + 1, steps + 1
        undo(trees.tables, trees.journal, steps * fields)
        total = 0.0
        for level in range(steps - 1, -1, -1):
            total = rewards[level] + discount * total
            node, action = path[level, 0], path[level, 1]
            if node >= 0:
                visits[node, action] += 1
                means[node, action] += (total - means[node, action]) / visits[node, action]
    for action in range(actions):
        if not visits[0, action]:
            means[0, action] = -math.inf
    return means[0]
