"""PARRY on interview questions, under typos and over 30 turns; the speed of both talkers."""

import random
import string
import sys
from pathlib import Path

from benchmarks.harness import TYPICA, options, print_table, timed, whole_process
from typica.agents import Eliza, Parry
from typica.agents.talk import converse

QUESTIONS = [
    line
    for line in Path(__file__).with_name("interview.txt").read_text().splitlines()
    if not line.startswith("#")
]
ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"


def neighbour(letter, chance):
    row = next((row for row in ROWS if letter in row), "cvbnm")
    place = row.find(letter)
    return chance.choice(row[max(place - 1, 0) : place + 2].replace(letter, "") or row)


TYPOS = {
    "a key missed": lambda rest, _: rest[1:],
    "a key doubled": lambda rest, _: rest[0] + rest,
    "two keys swapped": lambda rest, _: rest[1:2] + rest[0] + rest[2:],
    "the next key hit": lambda rest, chance: neighbour(rest[0].lower(), chance) + rest[1:],
    "any letter added": lambda rest, chance: chance.choice(string.ascii_lowercase) + rest,
    "any letter in its place": lambda rest, chance: (
        chance.choice(string.ascii_lowercase) + rest[1:]
    ),
}


def intent(text):
    """What a new interview makes of `text`: the concept, and the topic that it raises."""
    parry = Parry()
    parry.reply(text)
    return parry.trace.heard, parry.trace.topic


def coverage(show):
    vague = 0
    for question in QUESTIONS:
        parry = Parry()
        reply = parry.reply(question)
        vague += parry.trace.noncommittal
        if show:
            print("?" if parry.trace.noncommittal else " ", question, "|", reply)
    running = 0
    for start in range(0, len(QUESTIONS), 20):
        parry = Parry()
        for question in QUESTIONS[start : start + 20]:
            parry.reply(question)
            running += parry.trace.noncommittal or parry.ended
    rows = [["each to a new PARRY", vague], ["in interviews of 20", running]]
    print_table([f"{len(QUESTIONS)} questions", "noncommittal"], rows)


def typos(show):
    # Questions that mean nothing to him would keep that meaning too easily.
    understood = [(text, meant) for text in QUESTIONS if any(meant := intent(text))]
    chance, rows, lost = random.Random(0), [], []
    for name, slip in TYPOS.items():
        kept = []
        for text, meant in understood * 10:
            place = chance.choice([i for i, key in enumerate(text) if key.isalpha() or key == " "])
            typed = text[:place] + slip(text[place:], chance)
            if typed.lower() != text.lower():
                kept.append(intent(typed) == meant)
                lost += [(typed, intent(typed)[0])] * (not kept[-1])
        rows.append([name, len(kept), sum(kept) / len(kept)])
    total = sum(row[1] for row in rows)
    print_table(["typo", "inputs", "intent kept"], [*rows, ["all", total, 1 - len(lost) / total]])
    if show:
        print(chance.sample(lost, min(len(lost), 60)))


def repeats():
    chance, rows = random.Random(0), []
    for name in "weak", "mild", "strong", "eliza":
        repeated = left = 0
        for _ in range(200):
            agent = Eliza() if name == "eliza" else Parry(name)
            repeated += len(set(map(agent.reply, chance.choices(QUESTIONS, k=30)))) < 30
            left += getattr(agent, "ended", False)
        rows.append([name, repeated, left])
    print_table(["200 interviews of 30 turns", "with a repeated reply", "left early"], rows)


def speed():
    from nltk.chat.eliza import eliza_chatbot

    def interviews(make):
        for start in range(0, len(inputs), 20):
            reply = make()
            for text in inputs[start : start + 20]:
                reply(text)

    inputs = QUESTIONS + [text for _, text in converse(Parry(), Eliza(), 30)]
    peer = "from nltk.chat.eliza import eliza_chatbot as e; print(e.respond('Hello'))"
    entrants = {
        "Parry": (lambda: Parry().reply, [*TYPICA, "chat", "parry", "--with=eliza", "--turns=1"]),
        "Eliza": (lambda: Eliza().reply, [*TYPICA, "chat", "eliza", "--with=eliza", "--turns=1"]),
        "NLTK's ELIZA": (lambda: eliza_chatbot.respond, [sys.executable, "-c", peer]),
    }
    rows = []
    for name, (make, command) in entrants.items():
        seconds, _ = timed(lambda make=make: interviews(make), 5)
        cold = min(whole_process(*command)[0] for _ in range(2))
        rows.append([name, 1e6 * seconds / len(inputs), cold])
    print_table(["agent", "µs a reply", "s from a cold start"], rows)


if __name__ == "__main__":
    show = options(__doc__, show=False).show
    coverage(show)
    typos(show)
    repeats()
    speed()
