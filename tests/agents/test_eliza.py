import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from typica import InputError
from typica.agents import Eliza
from typica.agents.eliza.script import Rule

SCRIPT = """
greeting = "Hi."
stock = ["Stock."]
swaps = { my = "your", me = "you" }
tags = { pet = "cat, dog" }
[keywords.low]
rules."0" = ["Low."]
[keywords.high]
rank = 5
rules."0 high 2 0" = ["First {3}.", "=next"]
[keywords.link]
rules."0" = ["=low"]
[keywords.my]
rules."0 my @pet 0" = ["The {3} {4}?"]
memory."0 my 0" = ["Back to your {3}."]
"""


@pytest.fixture
def eliza(tmp_path):
    (tmp_path / "own.toml").write_text(SCRIPT)
    return Eliza(tmp_path / "own.toml")


def test_ranks_cycling_and_passing_on(eliza):
    assert eliza.reply("Nothing here. Low and high one two three, link") == "First one two."
    assert eliza.trace.keywords == ["high", "low"]
    assert eliza.reply("low high four five") == "Low."


def test_links_tags_and_memory(eliza):
    assert eliza.reply("link") == "Low."
    assert eliza.reply("My dog bit me") == "The dog bit you?"
    assert [eliza.reply("hm"), eliza.reply("hm")] == ["Back to your dog bit you.", "Stock."]


@given(
    st.lists(st.sampled_from([0, 0, 1, 2, "a", "b"]), min_size=1, max_size=5),
    st.text("abc", max_size=7),
)
def test_decomposition_matches_a_regular_expression(parts, letters):
    rule = Rule("", tuple(frozenset(p) if isinstance(p, str) else p for p in parts), ())
    spelled = {0: ".*?", 1: ".", 2: ".."}
    expected = re.fullmatch("".join(f"({spelled.get(p, p)})" for p in parts), letters)
    assert rule.decompose(list(letters)) == (expected and [list(g) for g in expected.groups()])


@pytest.mark.parametrize("text", ["", "I am sad", "My mother hates me", "Why?", "{3} \\1 you"])
def test_no_reply_comes_twice_in_thirty_turns(text):
    eliza = Eliza()
    assert len({eliza.reply(text) for _ in range(30)}) == 30


def test_a_slot_that_the_pattern_lacks_is_explained(tmp_path):
    (tmp_path / "own.toml").write_text(SCRIPT.replace("First {3}", "First {7}"))
    with pytest.raises(InputError, match=r"keywords.high.rules.*Use \{1\} to \{4\}"):
        Eliza(tmp_path / "own.toml")
