import itertools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from typica import storage
from typica.base.errors import InputError
from typica.induction import ContextTree, complexity, distance


def trees(alphabet, depth, path=()):
    """Every tree, as its leaves (newest symbol first) and its cost in bits."""
    yield [path], int(depth > 0)
    if depth:
        below = [list(trees(alphabet, depth - 1, (*path, s))) for s in range(alphabet)]
        for choice in itertools.product(*below):
            yield [leaf for leaves, _ in choice for leaf in leaves], 1 + sum(c for _, c in choice)


def decisions(low, high):
    if high - low > 1:
        middle = (low + high) // 2
        yield from [(low, middle, high), *decisions(low, middle), *decisions(middle, high)]


def tree_probability(leaves, data, start, low, middle, high):
    total, share = 0.0, (high - middle) / (high - low)
    for leaf in leaves:
        seen = [
            data[i] >= middle
            for i in range(start, len(data))
            if low <= data[i] < high and tuple(data[i - len(leaf) : i][::-1]) == leaf
        ]
        total += math.lgamma(sum(seen) + share) + math.lgamma(len(seen) - sum(seen) + 1 - share)
        total -= math.lgamma(len(seen) + 1) + math.lgamma(share) + math.lgamma(1 - share)
    return math.exp(total)


def markov(alphabet, count, seed):
    rng = np.random.default_rng(seed)
    table, data = rng.dirichlet(np.full(alphabet, 0.3), (alphabet, alphabet)), [0, 1]
    for _ in range(count):
        data.append(int(rng.choice(alphabet, p=table[data[-2], data[-1]])))
    return data


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("alphabet", "depth"), [(2, 0), (2, 3), (3, 2), (5, 1), (4, 2)])
def test_code_length_is_the_mixture_of_all_trees(alphabet, depth, seed):
    data = markov(alphabet, 60, seed)
    expected = sum(
        -math.log2(
            sum(
                2.0**-cost * tree_probability(leaves, data, depth, *decision)
                for leaves, cost in trees(alphabet, depth)
            )
        )
        for decision in decisions(0, alphabet)
    )
    tree = ContextTree.plain(alphabet, depth).condition(data[:depth])
    assert tree.code_length(data[depth:]) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("alphabet", "depth"), [(2, 3), (3, 2)])
def test_most_probable_tree_is_the_best_of_all(alphabet, depth, seed):
    data = markov(alphabet, 150, seed)

    def weight(tree):
        parts = (tree_probability(tree[0], data, depth, *d) for d in decisions(0, alphabet))
        return 2.0 ** -tree[1] * math.prod(parts)

    best = max(trees(alphabet, depth), key=weight)[0]
    occurring = {tuple(data[i - k : i]) for i in range(depth, len(data)) for k in range(depth + 1)}
    found = ContextTree.plain(alphabet, depth).condition(data[:depth]).update(data[depth:])
    assert set(found.most_probable_tree()) == {leaf[::-1] for leaf in best} & occurring


@given(st.lists(st.integers(0, 4), max_size=80), st.sampled_from([0.002, 256]))
def test_probabilities_add_up_and_price_the_next_symbol(data, memory):
    tree = ContextTree(5, 4, memory_mb=memory).update(data)
    chances = tree.probabilities()
    assert chances.sum() == pytest.approx(1)
    for adapt in (True, False):
        assert tree.surprise([3], adapt=adapt)[0] == pytest.approx(-np.log2(chances[3]))


@given(st.lists(st.tuples(st.booleans(), st.lists(st.integers(0, 2), max_size=30)), max_size=6))
def test_undo_restores_the_tree_exactly(steps):
    tree = ContextTree(3, 5).update(markov(3, 40, 0))
    before = pickle.dumps(tree), tree.code_length([0, 1, 2] * 9)
    for learned, data in steps:
        (tree.update if learned else tree.condition)(data)
    tree.undo(sum(len(data) for _, data in steps))
    assert (pickle.dumps(tree), tree.code_length([0, 1, 2] * 9)) == before


def test_learning_in_parts_or_across_a_model_file_changes_nothing(tmp_path):
    data = np.array(markov(4, 5000, 1))
    whole = ContextTree(4).surprise(data)
    storage.save(ContextTree(4).update(data[:7]).update(data[7:3000]), tmp_path / "tree")
    resumed = storage.load(tmp_path / "tree", ContextTree)
    np.testing.assert_array_equal(resumed.surprise(data[3000:]), whole[3000:])


def test_memory_stays_bounded_and_learning_goes_on():
    tree = ContextTree(memory_mb=0.25).update(np.random.default_rng(0).bytes(50_000))
    assert tree.nbytes <= 2**18
    assert tree.code_length(b"a" * 1000) < 2000


def test_samples_follow_the_probabilities():
    tree = ContextTree.plain("abc", 0).update("a" * 60 + "b" * 30 + "c" * 10)
    drawn = tree.sample(20_000, seed=0, adapt=False)
    shares = [drawn.count(symbol) / len(drawn) for symbol in "abc"]
    np.testing.assert_allclose(shares, tree.probabilities(), atol=0.01)
    assert len(tree) == 100


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ContextTree(2).update([0, 2]), "2 is not in the alphabet"),
        (lambda: ContextTree("ab").update("abc"), "'c' is not in the alphabet"),
        (lambda: ContextTree(4).update([0.5]), "integers"),
        (lambda: ContextTree(depth=-1), "depth"),
        (lambda: ContextTree(undo_limit=2).update(b"abc").undo(3), "undo_limit"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_complexity_lies_just_above_the_entropy():
    rng = np.random.default_rng(0)
    assert 8000 < complexity(rng.bytes(1000)) < 8030
    assert 4000 < complexity("".join(rng.choice(list("ACGT"), 2000))) < 4100
    assert complexity(rng.bytes(500) * 20) < 5000


def test_distance_grows_with_the_edits():
    rng = np.random.default_rng(0)
    text, other = rng.bytes(600), rng.bytes(600)
    distances = [distance(text, other[:cut] + text[cut:]) for cut in (0, 100, 300, 600)]
    assert distances == sorted(distances)
    assert distances[0] == 0 and 0.4 < distances[2] < 0.7 and distances[3] > 0.99
    assert distance(text, other[:99] + text) == distance(other[:99] + text, text)
