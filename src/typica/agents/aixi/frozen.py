"""rho-UCT on a frozen model.

Histories that end in the same state share a node, and a node's percepts are worked out once.
Their probabilities are then known, so values are backed up as expectations, not as sample means.
The graph lasts until the model is frozen anew.
"""

import math
from typing import NamedTuple

import numpy as np

from typica.agents.aixi.exact import Search
from typica.agents.aixi.model import INNER, Trees, chance_of, drawn, uniform
from typica.agents.aixi.states import States, spell, state_after, states_of
from typica.base.kernel import kernel
from typica.induction.weighting import Array

_NODES, _OUTCOMES, _CREDIT = range(3)
"""Places in `Graph.used`. The credit is the number of predictions left for making new nodes."""
_UNEXPLORED = 0
"""The node of every state that has none yet. Its values are typical ones."""
_MOST_PERCEPTS, _RAREST_REWARD = 128, 0.002
_MOST_CELLS = 2**22
_FIRST_CREDIT, _CREDIT_A_SIMULATION = 3000, 2


class Graph(NamedTuple):
    """A node has one arm for each action, and an arm has a run of outcomes."""

    node_of: Array
    values: Array
    """For each node, the best return with 0, 1, 2 and so on steps left."""
    visits: Array
    rewards: Array
    starts: Array
    targets: Array
    chances: Array
    used: Array
    payoffs: Array


@kernel(**INNER)
def _percepts(
    trees: Trees, payoffs: Array, history: Array, end: int, rows: Array, weights: Array, seed: Array
) -> tuple[int, float, int]:
    """List the percepts after `history[:end]` in `rows[0]` and `weights[0]`.

    Likely ones get their own probability, and a systematic sample stands for the rest.
    Return their number, the expected reward and the number of predictions made.
    """
    fields = len(trees.alphabets)
    resolution = 1 / 64 if fields <= 3 else 1 / 12
    side, count, calls, reward, total = (fields - 1) % 2, 0, 0, 0.0, 0.0
    for code in range(payoffs.shape[1]):
        if not math.isnan(payoffs[0, code]):
            chance = chance_of(trees, 0, history, end, code)
            reward, total, calls = reward + chance * payoffs[0, code], total + chance, calls + 1
            if chance > _RAREST_REWARD * total:
                rows[side, count, 0], weights[side, count] = code, chance
                count += 1
    for field in range(1, fields):
        found = 0
        for row in range(count):
            weight = weights[side, row]
            if weight < _RAREST_REWARD * total:
                continue
            for known in range(field):
                history[end + known] = rows[side, row, known]
            gap, last = min(resolution * total / weight, 1.0), -1
            draw = gap * uniform(seed)
            while draw < 1 and found < _MOST_PERCEPTS:
                symbol, chance = drawn(trees, field, history, end + field, draw)
                calls += 1
                if symbol == last:
                    draw += gap
                    continue
                history[end + field] = last = symbol
                for known in range(field + 1):
                    rows[1 - side, found, known] = history[end + known]
                weights[1 - side, found] = weight * max(chance, gap)
                found += 1
                draw += gap * max(1, int(chance / gap))
        side, count = 1 - side, found
    return count, reward / total, calls


@kernel(**INNER | {"_nrt": True})
def _open(trees: Trees, states: States, graph: Graph, actions: int, state: int, seed: Array) -> int:
    """Give `state` a node, and return it."""
    node_of, values, _, rewards, starts, targets, chances, used, payoffs = graph
    fields = len(trees.alphabets)
    history = np.zeros(trees.depth + fields + 1, np.int32)
    rows, weights = np.empty((2, _MOST_PERCEPTS, fields), np.int32), np.empty((2, _MOST_PERCEPTS))
    end = spell(states, state, history) + 1
    node = node_of[state] = used[_NODES]
    used[_NODES] += 1
    for left in range(values.shape[1]):
        values[node, left] = values[_UNEXPLORED, left]
    for action in range(actions):
        arm, history[end - 1] = node * actions + action, action
        count, rewards[arm], calls = _percepts(trees, payoffs, history, end, rows, weights, seed)
        used[_CREDIT] -= calls
        total = 0.0
        for row in range(count):
            total += weights[0, row]
        for row in range(count):
            if not payoffs[1, rows[0, row, 0]]:
                continue
            for field in range(fields):
                history[end + field] = rows[0, row, field]
            target, place = state_after(states, history, end + fields), starts[arm]
            while place < used[_OUTCOMES] and targets[place] != target:
                place += 1
            if place == used[_OUTCOMES]:
                targets[place], chances[place] = target, 0
                used[_OUTCOMES] += 1
            chances[place] += weights[0, row] / total
        starts[arm + 1] = used[_OUTCOMES]
    return node


@kernel(fastmath={"contract"})
def _simulate(
    trees: Trees, states: States, graph: Graph, search: Search, recent: Array, seed: Array
) -> Array:
    """Return the value of each action after `recent`."""
    node_of, values, visits, rewards, starts, targets, chances, used, _ = graph
    actions, horizon, simulations, discount, optimism = search
    start = state_after(states, recent, len(recent))
    root = node_of[start] or _open(trees, states, graph, actions, start, seed)
    path, worth = np.zeros(horizon, np.int64), np.zeros(actions)
    ahead, best = np.zeros(horizon), np.zeros(horizon)
    for simulation in range(simulations + 1):
        node, steps, fresh = root, 0, False
        while node != _UNEXPLORED:
            path[steps] = node
            steps += 1
            if fresh or (steps == horizon and steps > 1):
                break
            tries, low, high = 0, 1e300, -1e300
            for action in range(actions):
                arm, future = node * actions + action, 0.0
                for place in range(starts[arm], starts[arm + 1]):
                    future += chances[place] * values[node_of[targets[place]], horizon - steps]
                worth[action] = value = rewards[arm] + discount * future
                tries, low, high = tries + visits[arm], min(low, value), max(high, value)
            if simulation == simulations:
                return worth
            if steps == horizon:
                break
            bonus = optimism * (high - low + 1e-9) * math.sqrt(math.log(tries + 2))
            chosen, highest = 0, -1e300
            for action in range(actions):
                tried = visits[node * actions + action]
                bound = worth[action] + (bonus / math.sqrt(tried) if tried else 1e6)
                if bound > highest:
                    chosen, highest = node * actions + action, bound
            visits[chosen] += 1
            draw, node = uniform(seed), _UNEXPLORED
            for place in range(starts[chosen], starts[chosen + 1]):
                draw -= chances[place]
                if draw < 0:
                    node = node_of[targets[place]]
                    fresh = node == _UNEXPLORED
                    if fresh and used[_CREDIT] > 0 and _has_room(graph, actions):
                        node = _open(trees, states, graph, actions, np.int64(targets[place]), seed)
                    break

        for level in range(steps - 1, -1, -1):
            node = path[level]
            for action in range(actions):
                arm = node * actions + action
                reward = rewards[arm]
                for left in range(horizon):
                    ahead[left] = reward
                for place in range(starts[arm], starts[arm + 1]):
                    target, share = node_of[targets[place]], discount * chances[place]
                    for left in range(horizon):
                        ahead[left] += share * values[target, left]
                for left in range(horizon):
                    best[left] = max(best[left], ahead[left]) if action else ahead[left]
            for left in range(horizon):
                values[node, left + 1] = best[left]
        for left in range(horizon):
            values[_UNEXPLORED, left + 1] += (best[left] - values[_UNEXPLORED, left + 1]) / 4096
    return worth


@kernel(**INNER)
def _has_room(graph: Graph, actions: int) -> bool:
    outcomes = graph.used[_OUTCOMES] + actions * _MOST_PERCEPTS
    return graph.used[_NODES] < len(graph.values) and outcomes <= len(graph.targets)


class FrozenModel:
    """The search graph of `trees`, which must not learn while it is in use."""

    def __init__(
        self, trees: Trees, search: Search, payoffs: Array, earlier: "FrozenModel | None"
    ) -> None:
        self.trees, self.search, self.states = trees, search, states_of(trees)
        states, actions = len(self.states.parents), search.actions
        nodes = 2 + min(states, _MOST_CELLS // max(actions, search.horizon))
        outcomes = min(states * actions * _MOST_PERCEPTS, _MOST_CELLS) + actions * _MOST_PERCEPTS
        self.graph = Graph(
            node_of=np.zeros(states, np.int32),
            values=np.zeros((nodes, search.horizon + 1)),
            visits=np.zeros(nodes * actions, np.int64),
            rewards=np.zeros(nodes * actions),
            starts=np.zeros(nodes * actions + 1, np.int32),
            targets=np.empty(outcomes, np.int32),
            chances=np.empty(outcomes),
            used=np.array([1, 0, _FIRST_CREDIT]),
            payoffs=payoffs,
        )
        if earlier is not None:
            self.graph.values[_UNEXPLORED] = earlier.graph.values[_UNEXPLORED]
            self.graph.used[_CREDIT] = max(earlier.graph.used[_CREDIT], _FIRST_CREDIT)

    @property
    def full(self) -> bool:
        return not _has_room.py_func(self.graph, self.search.actions)

    def values(self, recent: Array, seed: Array) -> Array:
        self.graph.used[_CREDIT] += _CREDIT_A_SIMULATION * self.search.simulations
        return _simulate(self.trees, self.states, self.graph, self.search, recent, seed)
