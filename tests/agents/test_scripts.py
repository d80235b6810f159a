"""Any script is refused in words or can hold a conversation."""

import copy
import json
import random
import tomllib

import pytest

from typica import InputError
from typica.agents import Eliza, Parry
from typica.agents.talk import own_script

ODD = [
    "",
    " ",
    "'",
    "\u0301",
    "*",
    "/",
    "a/",
    ",",
    "0",
    "9" * 5000,
    "{1}",
    "{0}",
    "=next",
    "=my",
    "@",
]
ODD += [
    "filler",
    "not",
    "delusion",
    "horses",
    "hostile",
    "you",
    "水",
    "a b",
    "{" + "9" * 5000 + "}",
]
SAID = [
    "Hello.",
    "My mother hates me",
    "Why?",
    "",
    "You are stupid",
    "Any horses?",
    "Go on",
    "I see",
]
SAID += [
    "The mafia",
    "not filler a b 水",
    "I am sad if you are like my dog",
    "Sorry",
    "hw old ar yuo",
]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(k)} = {toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def write(path, script):
    path.write_text("\n".join(f"{toml(k)} = {toml(v)}" for k, v in script.items()), "utf-8")
    return path


def short_script(name):
    script = tomllib.loads(own_script(name))
    if name == "parry":
        kept = ("why", "more", "hello", "sorry", "age", "called_stupid", "reassurance", "praise")
        script["concepts"] = {key: script["concepts"][key] for key in kept[:-1]}
        script["words"] = dict(list(script["words"].items())[::20])
        script["vocabulary"]["ordinary"] = "able"
    return script


def mutate(script, chance):
    """Change, rename or drop one entry at any depth, mostly keeping its type."""
    holder, key = script, chance.choice(list(script))
    while isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9:
        holder = holder[key]
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    value, how, odd = holder[key], chance.random(), chance.choice(ODD)
    if how < 0.15:
        del holder[key]
    elif how < 0.4 and isinstance(holder, dict):
        holder[odd] = holder.pop(key)
    elif how < 0.9 and isinstance(value, str):
        holder[key] = chance.choice([odd, f"{value}, {odd}", f"{odd} {value}"])
    else:
        holder[key] = chance.choice([0, -1, 1, 40, 0.5, True, odd, [], {}, [odd], [[]], {odd: odd}])


@pytest.mark.parametrize(("name", "agent"), [("eliza", Eliza), ("parry", Parry)])
def test_mutated_scripts(name, agent, tmp_path, rounds=150):
    original, chance, refused = short_script(name), random.Random(0), 0
    for _ in range(rounds):
        mutate(script := copy.deepcopy(original), chance)
        try:
            talker = agent(script=write(tmp_path / "own.toml", script))
        except InputError as error:
            assert "own.toml" in str(error)
            refused += 1
        else:
            assert all(isinstance(talker.reply(text), str) for text in chance.choices(SAID, k=30))
    assert 0.1 < refused / rounds < 0.9


def test_long_chains_and_numbers(tmp_path):
    path, links = tmp_path / "own.toml", range(1200)
    keywords = {f"k{i}": {"rules": {"0": [f"=k{(i + 1) % 1200}"]}} for i in links}
    script = {"greeting": "Hi.", "stock": ["Stock."], "keywords": keywords}
    assert Eliza(write(path, script)).reply("k0") == "Stock."

    script = short_script("parry")
    script["beliefs"] |= {f"b{i}": {} for i in range(1201)}
    script["rules"] = {f"r{i}": {"when": [f"b{i}"], "evidence": {f"b{i + 1}": 10}} for i in links}
    script["concepts"]["hello"]["evidence"] = {"b0": 10}
    parry = Parry(script=write(path, script))
    parry.reply("Hello")
    assert parry.beliefs["b1200"] == "accepted"

    path.write_text("greeting = " + "9" * 5000)
    with pytest.raises(InputError, match="not a script in TOML"):
        Eliza(path)
