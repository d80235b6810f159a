"""The compiled loops of the network and of the search, which share the network's forward pass.

Words are read from their last letter to their first, because English stress hangs on the ending.
The network has one hidden layer. It sees the letters on both sides and the sounds chosen so far,
and gives the chance of each token of the present letter.
"""

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel

REACH = 6  # Letters seen on each side.
_ENDING = 3  # The word's last letters are seen from everywhere.
_FAR = 16  # Distances to the ends of the word are cut off here.
_LETTER_INPUTS = 2 * REACH + 1 + _ENDING + 2
_STRESS_STATES = 32
_SUMS = {"reassoc", "contract", "nsz"}

# The columns of the table of tokens, and of a hypothesis.
SOUND, PATTERN, SYLLABLES, PRIMARIES = range(4)
_NODE, _PATTERN, _PRIMARIES = range(3)


def input_count(letters: int, sounds: int) -> int:
    """Return the number of rows of the input weights: for the letters, then for the history."""
    return (_LETTER_INPUTS - 2) * (letters + 1) + 2 * _FAR + 2 * (sounds + 1) + _STRESS_STATES


@kernel(inline="always")
def _add(target: NDArray, source: NDArray, factor: float) -> None:
    for unit in range(len(target)):
        target[unit] += np.float32(factor) * source[unit]


@kernel
def _letter_inputs(word: NDArray, place: int, letters: int, rows: NDArray) -> None:
    for slot in range(_LETTER_INPUTS - 2):
        at = place + slot - REACH if slot <= 2 * REACH else slot - 2 * REACH - 1
        rows[slot] = slot * (letters + 1) + (word[at] if 0 <= at < len(word) else letters)
    base = (_LETTER_INPUTS - 2) * (letters + 1)
    rows[_LETTER_INPUTS - 2] = base + min(place, _FAR - 1)
    rows[_LETTER_INPUTS - 1] = base + _FAR + min(len(word) - 1 - place, _FAR - 1)


@kernel
def _history_inputs(
    path: NDArray, place: int, pattern: int, primaries: int, table: NDArray, top: int, rows: NDArray
) -> None:
    """These rows are counted down from `top`, the last one."""
    rows[_LETTER_INPUTS] = top - pattern - 16 * min(primaries, 1)
    for back in range(2):
        sound = table[path[place - 1 - back], SOUND] + 1 if place > back else 0
        rows[_LETTER_INPUTS + 1 + back] = top - _STRESS_STATES - 2 * sound - back


@kernel(inline="always")
def _extended(pattern: int, token: int, table: NDArray) -> int:
    """Return the stress of the last two syllables read, once `token` is read too."""
    return ((pattern << 2 * table[token, SYLLABLES]) | table[token, PATTERN]) & 15


@kernel(fastmath=_SUMS)
def _token_costs(hidden: NDArray, outputs: NDArray, low: int, high: int, costs: NDArray) -> None:
    """Rectify `hidden`, and set `costs[low:high]` to minus the log of those tokens' chances."""
    for unit in range(len(hidden)):
        hidden[unit] = max(hidden[unit], np.float32(0))
    hidden[0] = 1  # The bias.
    most = np.float32(-1e30)
    for token in range(low, high):
        total = np.float32(0)
        for unit in range(len(hidden)):
            total += outputs[token, unit] * hidden[unit]
        costs[token] = total
        most = max(most, total)
    mass = np.float32(0)
    for token in range(low, high):
        if costs[token] > most - 10:
            mass += np.exp(costs[token] - most)
    most += np.log(mass)
    for token in range(low, high):
        costs[token] = most - costs[token]


@kernel
def training_inputs(
    letters: NDArray, tokens: NDArray, edges: NDArray, table: NDArray, alphabet: int, top: int
) -> NDArray[np.int32]:
    """Return, for every letter of every word, the rows of the input weights that are on."""
    rows = np.empty((len(letters), _LETTER_INPUTS + 3), np.int32)
    for word in range(len(edges) - 1):
        first, last = edges[word], edges[word + 1]
        pattern = primaries = np.int64(0)
        for place in range(last - first):
            own = rows[first + place]
            _letter_inputs(letters[first:last], place, alphabet, own)
            _history_inputs(tokens[first:last], place, pattern, primaries, table, top, own)
            pattern = _extended(pattern, tokens[first + place], table)
            primaries += table[tokens[first + place], PRIMARIES]
    return rows


@kernel(fastmath=_SUMS)
def descend(
    rows: NDArray,
    letters: NDArray,
    tokens: NDArray,
    ranges: NDArray,
    inputs: NDArray,
    outputs: NDArray,
    rates: NDArray,
) -> None:
    """Take one step of stochastic gradient descent on each letter, in the order given."""
    hidden, blame = np.empty(inputs.shape[1], np.float32), np.empty(inputs.shape[1], np.float32)
    costs = np.empty(len(outputs), np.float32)
    for step in range(len(tokens)):
        low, high = ranges[letters[step]], ranges[letters[step] + 1]
        hidden[:] = 0
        for slot in range(rows.shape[1]):
            _add(hidden, inputs[rows[step, slot]], 1.0)
        _token_costs(hidden, outputs, low, high, costs)
        if costs[tokens[step]] < 0.005:  # Most consonants: nothing is left to learn.
            continue
        blame[:] = 0
        for token in range(low, high):
            if costs[token] < 6 or token == tokens[step]:
                error = rates[step] * ((token == tokens[step]) - np.exp(-costs[token]))
                _add(blame, outputs[token], error)
                _add(outputs[token], hidden, error)
        for unit in range(len(hidden)):
            blame[unit] = blame[unit] if hidden[unit] > 0 else np.float32(0)
        for slot in range(rows.shape[1]):
            _add(inputs[rows[step, slot]], blame, 1.0)


@kernel(inline="always")
def _first_from(values: NDArray, low: int, high: int, wanted: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def suffix_links(token: NDArray, first: NDArray) -> NDArray[np.int32]:
    """Return for each node of a trie the node of its n-gram without the first token."""
    links = np.zeros(len(token), np.int32)
    for parent in range(1, len(token)):
        low, high = np.int64(first[links[parent]]), np.int64(first[links[parent] + 1])
        for child in range(first[parent], first[parent + 1]):
            low = _first_from(token, low, high, token[child])
            links[child] = low
    return links


@kernel
def follow(trie: tuple, node: int, wanted: int) -> tuple[int, int]:
    """Return the node after `wanted` in the context `node`, and its cost in the trie's steps."""
    token, cost, backoff, first, links = trie
    total = 0
    while node:
        child = _first_from(token, np.int64(first[node]), np.int64(first[node + 1]), wanted)
        if child < first[node + 1] and token[child] == wanted:
            return child, total + cost[child]
        total += backoff[node]
        node = links[node]
    return wanted + 1, total + cost[wanted + 1]


@kernel
def _closing_cost(path: NDArray, node: int, end: int, tries: tuple, weights: NDArray) -> float:
    """Return what only a whole word shows: the cost of its end, and its cost left to right."""
    backward = follow(tries[0], node, end)[1]
    node, forward = end + 2, 0
    for place in range(len(path) - 1, -2, -1):
        node, cost = follow(tries[1], node, np.int64(path[place]) if place >= 0 else end)
        forward += cost
    return weights[0] * backward + weights[1] * forward


@kernel(fastmath=_SUMS)
def search(
    letters: NDArray,
    edges: NDArray,
    ranges: NDArray,
    table: NDArray,
    inputs: NDArray,
    outputs: NDArray,
    tries: tuple,
    primary_costs: NDArray,
    weights: NDArray,
    beam: int,
    margin: float,
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Return the tokens (beam, letters) and the costs (words, beam) of the best readings, unsorted.

    `weights` are those of the backward and forward n-grams, the network, and the costs of having
    no, one or several primary stresses. A hypothesis `margin` behind the best is dropped.
    """
    found = np.zeros((beam, len(letters)), np.int32)
    found_costs = np.full((len(edges) - 1, beam), np.inf)
    rows = np.empty(_LETTER_INPUTS + 3, np.int32)
    spelled, hidden = np.empty(inputs.shape[1], np.float32), np.empty(inputs.shape[1], np.float32)
    net_costs = np.empty(len(outputs), np.float32)
    costs, states = np.zeros((2, beam)), np.zeros((2, beam, 3), np.int64)
    steps = np.zeros((beam, 3), np.int64)  # The hypothesis extended, its token and the new node.
    for number in range(len(edges) - 1):
        word = letters[edges[number] : edges[number + 1]]
        paths = np.zeros((2, beam, len(word)), np.int32)
        now, alive = 0, 1
        costs[0, 0], states[0, 0, :] = 0.0, 0
        states[0, 0, _NODE] = len(table) + 2
        for place in range(len(word)):
            low, high = ranges[word[place]], ranges[word[place] + 1]
            _letter_inputs(word, place, len(ranges) - 1, rows)
            spelled[:] = 0
            for slot in range(_LETTER_INPUTS):
                _add(spelled, inputs[rows[slot]], 1.0)
            new, kept, bound = costs[1 - now], 0, np.inf
            for old in range(alive):
                if costs[now, old] >= bound:
                    break
                node, pattern = states[now, old, _NODE], states[now, old, _PATTERN]
                primaries = states[now, old, _PRIMARIES]
                _history_inputs(
                    paths[now, old], place, pattern, primaries, table, len(inputs) - 1, rows
                )
                hidden[:] = 0
                _add(hidden, spelled, 1.0)
                for slot in range(_LETTER_INPUTS, len(rows)):
                    _add(hidden, inputs[rows[slot]], 1.0)
                _token_costs(hidden, outputs, low, high, net_costs)
                for token in range(low, high):
                    cost = costs[now, old] + weights[2] * net_costs[token]
                    if primaries < 2 <= primaries + table[token, PRIMARIES]:
                        cost += weights[3] * primary_costs[2]
                    if cost >= bound or net_costs[token] > 9:
                        continue
                    reached, gram_cost = follow(tries[0], node, token)
                    cost += weights[0] * gram_cost
                    if cost >= bound:
                        continue
                    kept = min(kept + 1, beam)
                    rank = kept - 1
                    while rank and new[rank - 1] > cost:
                        new[rank] = new[rank - 1]
                        for column in range(3):
                            steps[rank, column] = steps[rank - 1, column]
                        rank -= 1
                    new[rank] = cost
                    steps[rank, 0], steps[rank, 1], steps[rank, 2] = old, token, reached
                    bound = min(new[0] + margin, new[kept - 1] if kept == beam else np.inf)
            alive = 0
            while alive < kept and new[alive] <= bound:
                old, token = steps[alive, 0], steps[alive, 1]
                for earlier in range(place):
                    paths[1 - now, alive, earlier] = paths[now, old, earlier]
                paths[1 - now, alive, place] = token
                state, before = states[1 - now, alive], states[now, old]
                state[_NODE] = steps[alive, 2]
                state[_PATTERN] = _extended(before[_PATTERN], token, table)
                state[_PRIMARIES] = before[_PRIMARIES] + table[token, PRIMARIES]
                alive += 1
            now = 1 - now
        for rank in range(alive):
            path = paths[now, rank]
            closing = _closing_cost(path, states[now, rank, _NODE], len(table), tries, weights)
            if states[now, rank, _PRIMARIES] == 0:
                closing += weights[3] * primary_costs[0]
            found_costs[number, rank] = costs[now, rank] + closing
            for place in range(len(word)):
                found[rank, edges[number] + place] = path[len(word) - 1 - place]
    return found, found_costs
