import contextlib
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from typica.base.errors import InputError
from typica.induction import Language, ProgramMixture
from typica.induction.programs.codes import signed, signed_length
from typica.induction.programs.language import N, Node, apply
from typica.induction.programs.terms import parse_terms
from typica.induction.programs.text import describe

PIECES = [*"0123456789", "0", "1", "1", "-", "−", "+", ".", "…", "e", "²", "٣", "\0", "9" * 30]
PIECES += [" ", " ", " ", " ", ",", ", ", ";", "\n", "[", ")"]


@pytest.mark.parametrize("seed", range(3))
def test_any_text_is_read_or_refused(seed):
    rng = random.Random(seed)
    for _ in range(2000):
        with contextlib.suppress(InputError):
            terms, _ = parse_terms("".join(rng.choices(PIECES, k=rng.randrange(12))))
            assert terms and parse_terms(" ".join(map(str, [*terms, 2])))[0] == [*terms, 2]


@pytest.mark.parametrize("seed", range(25))
def test_any_integers_are_continued_by_programs_that_print_them(seed):
    rng = random.Random(seed)
    reach = rng.choice([1, 2, 5, 400, 2**31, 2**44, 2**50, 2**63, 2**200])
    pool = [0, 1, reach, -reach, *(rng.randint(-reach, reach) for _ in range(4))]
    terms = rng.choices(pool[: rng.randint(1, 8)], k=rng.choice([1, 2, 3, 5, 9, 20]))
    terms = rng.choice([terms, sorted(terms), sorted(set(terms)), list(map(abs, terms))])
    mixture = ProgramMixture(max_steps=2000, max_seconds=0.1).fit(terms)
    assert sum(json.loads(mixture.to_json(1))["distribution"].values()) <= 1 + 1e-9
    assert all(Language().run(p.tree, len(terms)) == terms for p in mixture.programs_[:3])


@pytest.mark.parametrize("seed", range(3))
def test_any_bits_are_a_program_or_refused(seed):
    rng, language = random.Random(seed), Language()
    for _ in range(300):
        bits = "".join(rng.choices("01", k=rng.choice([10, 40, 400])))
        with contextlib.suppress(InputError):
            program = language.decode(bits)
            assert bits.startswith(language.encode(program))
            if language.run(program, 12) and "random" not in repr(program):
                assert describe(program).startswith("a")


@pytest.mark.parametrize(
    ("bits", "cause"),
    [("", "end in the middle"), ("2", "hold '2'"), (Language().words["sums"] * 5000, "nested")],
    ids=["short", "not bits", "deep"],
)
def test_what_is_no_program_says_why(bits, cause):
    with pytest.raises(InputError, match=cause):
        Language().decode(bits)


def test_a_tower_of_squares_stops_at_the_limit():
    tower = N
    for _ in range(60):
        tower = apply("square", tower)
    assert Language().run(Node("formula", (0,), (tower,)), 5) == [0, 1]


@given(st.integers())
def test_the_length_of_a_code_needs_no_code(value):
    assert signed_length(value) == len(signed(value))


@pytest.mark.parametrize("text", ["1 10 100 1,000 10,000", "512, 1,024, 2,048", "1,296\n7,776"])
def test_thousands_separators_are_not_taken_for_more_terms(text):
    with pytest.raises(InputError, match="one term or several"):
        ProgramMixture().fit(text)


@pytest.mark.parametrize("text", ["1,10,100,121", "1,10,\n100,121", "[1, 10, 100, 121, ...]"])
def test_commas_between_terms(text):
    assert parse_terms(text) == ([1, 10, 100, 121], False)


def test_calls_out_of_turn():
    for call in ProgramMixture().explain, ProgramMixture().to_json:
        with pytest.raises(InputError, match="fit"):
            call()
    with pytest.raises(InputError, match="a sequence"):
        ProgramMixture().fit(np.int64(5))


def test_wrong_programs_are_not_run_over_all_of_a_long_sequence():
    class Counting(Language):
        long_runs = 0

        def run(self, program, length):
            self.long_runs += length > 1000
            return super().run(program, length)

    bits, language = "".join(random.Random(0).choices("01", k=3000)), Counting()
    assert ProgramMixture(language, max_steps=2000).fit(bits).programs_ == []
    assert language.long_runs == 0
