import json
import math
import time

import numpy as np
import pytest

from typica.base.errors import InputError
from typica.induction import Language, Operator, ProgramMixture
from typica.induction.programs.bank import Bank
from typica.induction.programs.language import N
from typica.induction.programs.transforms import TRANSFORMS


def fit(terms, language=None):
    return ProgramMixture(language, max_steps=60_000, max_seconds=60).fit(terms)


def partitions(count):
    ways = [1] + [0] * (count - 1)
    for part in range(1, count):
        for total in range(part, count):
            ways[total] += ways[total - part]
    return ways


def recurring(start, rule):
    terms = list(start)
    while len(terms) < 35:
        terms.append(rule(terms))
    return terms


SEQUENCES = {
    "cubic": [7 * n**3 - 1000 * n + 123_456_789 for n in range(35)],
    "huge": [10**40 * 7**n + 1 for n in range(35)],
    "derangements": recurring([1, 0], lambda a: (len(a) - 1) * (a[-1] + a[-2])),
    "apery": [
        sum((math.comb(n, k) * math.comb(n + k, k)) ** 2 for k in range(n + 1)) for n in range(35)
    ],
    "somos": recurring([1] * 4, lambda a: (a[-1] * a[-3] + a[-2] ** 2) // a[-4]),
    "partitions": partitions(35),
    "primes": [n for n in range(2, 150) if all(n % d for d in range(2, n))],
    "pascal": [math.comb(n, k) for n in range(8) for k in range(n + 1)][:35],
    "ternary": [int(f"{n:b}", 3) for n in range(35)],
    "non-squares": [n for n in range(1, 42) if math.isqrt(n) ** 2 != n],
    "thue-morse": [n.bit_count() % 2 for n in range(35)],
    "squares of divisors": [
        sum(d * d for d in range(1, n + 1) if n % d == 0) for n in range(1, 36)
    ],
}


@pytest.mark.parametrize("name", SEQUENCES)
def test_sequences_are_continued_by_programs_in_a_prefix_code(name):
    terms, language = SEQUENCES[name], Language()
    mixture = fit(terms[:25])
    assert mixture.predict(10) == terms[25:]
    assert mixture.probability(terms[25]) > 0.8
    for program in mixture.programs_:
        bits = language.encode(program.tree)
        stream = iter(bits + "0110")
        assert len(bits) == program.bits
        assert language.run(language.decode(stream), 25) == terms[:25]
        assert "".join(stream) == "0110"


def test_weights_halve_with_each_bit_and_chances_stay_below_one():
    mixture = fit([1, 2, 4])
    weights = [2.0**-p.bits for p in mixture.programs_] + [2**-mixture.random_bits_]
    shares = [p.posterior for p in mixture.programs_] + [mixture.random_posterior_]
    np.testing.assert_allclose(shares, np.array(weights) / sum(weights))
    assert len({program.next_term for program in mixture.programs_}) > 2
    assert 0.9 < sum(map(mixture.probability, range(-300, 300))) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_called_random(seed):
    rng = np.random.default_rng(seed)
    assert fit(rng.integers(100, size=20)).random_posterior_ > 0.9
    coin = fit("".join(map(str, rng.integers(2, size=64))))
    assert coin.random_posterior_ > 0.9
    assert sum(coin.distribution().values()) == pytest.approx(1)


def test_a_shift_register_is_found_in_bits():
    bits = [1, 0, 0, 1, 1, 0, 1]
    while len(bits) < 120:
        bits.append(bits[-6] ^ bits[-7])
    assert fit("".join(map(str, bits[:100]))).predict(20) == bits[100:]


def test_the_language_is_the_prior():
    collatz = Operator("collatz", 1, lambda k: 3 * k + 1 if k % 2 else k // 2, weight=4)
    terms = recurring([27], lambda a: collatz.exact(a[-1]))
    mixture = fit(terms[:12], Language(operators=[collatz]))
    assert mixture.predict(10) == terms[12:22]
    assert "collatz(a(n-1))" in mixture.programs_[0].text
    assert not fit([2, 3, 5, 7, 11, 13], Language(only=["n", "constant", "+"])).programs_
    with pytest.raises(InputError, match="Did you mean 'prime'"):
        Language({"primes": 0})


def test_the_enumeration_agrees_with_exact_evaluation():
    language = Language()
    bank = Bank(language, {N: np.arange(1.0, 13)}, 30_000, time.perf_counter() + 60)
    for place in range(0, len(bank._values), 7):
        exact = [language.value(bank.term(place), [], i, 1) for i in range(12)]
        assert exact == bank._values[place].tolist()


@pytest.mark.parametrize("transform", TRANSFORMS, ids=lambda transform: transform.name)
def test_transforms_undo_their_inverses(transform):
    samples = [[1, 2, 4, 8, 24, 48], [1, -3, 0, 7, 2, 9], [4, 16, 36, 0], [1, 1, 2, 2, 2, 4, 5]]
    cases = [(terms, *found) for terms in samples for found in transform.inverse(terms)]
    assert cases
    for terms, numbers, inners in cases:
        streams = (iter([*inner, *[99] * 9]) for inner in inners)
        assert [
            t for _, t in zip(terms, transform.forward(*streams, *numbers), strict=False)
        ] == terms


def test_a_spent_time_budget_still_gives_an_answer():
    mixture = ProgramMixture(max_seconds=1e-9).fit([3, 8, 1, 9])
    assert mixture.random_posterior_ == 1 and len(mixture.predict(2)) == 2


def test_the_command(typica_cli, tmp_path):
    status, out, _ = typica_cli("induce", 1, 1, 2, 3, 5, 8)
    assert status == 0 and out.startswith("Next: 13 21 34 55 89\n")
    (tmp_path / "terms.txt").write_text("[-1, 2, -3,\r\n 4; -5 6.0, ...]")
    from_file = json.loads(typica_cli("induce", "--file", "terms.txt", "--json", "-n", 2)[1])
    assert from_file["next"] == ["-7", "8"]
    assert typica_cli("induce", "011011011011")[1].startswith("Next: 01101\n")
    for arguments, words in [((1, "2.5"), "Term 2, '2.5'"), ((), "Give 1 to")]:
        status, _, notes = typica_cli("induce", *arguments)
        assert status == 2 and words in notes
