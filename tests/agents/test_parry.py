import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from typica import InputError
from typica.agents import Parry
from typica.agents.parry import DEFAULT_SCRIPT
from typica.agents.parry.affect import Affect

INTERVIEW = {
    "What's your name?": "Dunmore",
    "How old are you?": "Thirty-one",
    "What do you do for a living?": "clerk",
    "Why are you in the hospital?": "police brought me",
    "How long have you been here?": "Three weeks",
    "Where are you from?": "mill town",
    "How is your mood?": "Steady",
    "Tell me about your family.": "one sister",
    "What is your father's name?": "My father",
    "Are you married?": "never been married",
    "How have you been sleeping?": "Lightly",
    "Do you take any medication?": "pill",
}


def told(parry, *inputs):
    return [parry.reply(text) for text in inputs]


def test_the_worked_example():
    parry = Parry("mild")
    parry.reply("Do you know any bookies?")
    assert parry.trace.jumps == {"fear": 0.225}
    stirred = {"fear": 4.5, "anger": 0, "mistrust": 2.25, "shame": 0}
    assert parry.trace.stirred == pytest.approx(stirred)
    assert (parry.fear, parry.mistrust) == pytest.approx((4.3, 2.2))
    assert parry.affect.mistrust.floor == pytest.approx(0.45)


def naive_affect(version, steps):
    fear = anger = mistrust = shame = f0 = a0 = m0 = s0 = 5.0 * (version == "strong")
    weak = version == "weak"
    for (js, jf, ja), subject in steps:
        used = []
        if js:
            used.append(js / 2 if weak else js)
            shame += used[-1] * (20 - shame)
            s0 = max(s0, shame / 2)
            f0, a0 = max(f0, s0 / 2), max(a0, s0 / 2)
            fear, anger = max(fear, f0), max(anger, a0)
        if jf:
            used.append(min(1, (jf + shame / 50) * (0.3 if weak else 1)))
            fear += used[-1] * (20 - fear)
        if ja:
            used.append(min(1, (ja + shame / 50) * (0.7 if weak else 1)))
            anger += used[-1] * (20 - anger)
        for j in used:
            mistrust += 0.5 * j * (20 - mistrust)
            m0 += 0.1 * j * (20 - m0)
        anger, shame = max(anger - 1, a0), max(shame - 0.5, s0)
        mistrust = max(mistrust - 0.05, m0)
        step, lift = {"delusion": (0.1, 5), "flare": (0.2, 3), "other": (0.3, 0)}[subject]
        fear = max(fear - step, f0 + lift)
    return {"fear": fear, "anger": anger, "mistrust": mistrust, "shame": shame}


JUMP = st.sampled_from([0, 0, 0.1, 0.3, 0.6, 1])
STEP = st.tuples(st.tuples(JUMP, JUMP, JUMP), st.sampled_from(["delusion", "flare", "other"]))


@given(st.sampled_from(["weak", "mild", "strong"]), st.lists(STEP, max_size=12))
def test_affect_matches_a_naive_twin(version, steps):
    affect = Affect(5.0 * (version == "strong"), version == "weak")
    for (shame, fear, anger), subject in steps:
        affect.provoke({"anger": anger, "fear": fear, "shame": shame})
        affect.settle(subject)
    assert affect.levels() == pytest.approx(naive_affect(version, steps))
    assert all(0 <= level <= 20 for level in affect.levels().values())


@pytest.mark.parametrize("version", ["weak", "mild", "strong"])
def test_the_usual_interview(version):
    parry = Parry(version)
    for question, expected in INTERVIEW.items():
        assert expected in parry.reply(question.upper().replace("'", "’"))


def test_follow_ups_and_pronouns_lean_on_the_last_reply():
    replies = told(Parry(), "What is your job?", "Where?", "Why?", "Do you like it?", "Go on.")
    for reply, word in zip(replies[1:], ["depot", "steady", "all right", "was fine"], strict=True):
        assert word in reply
    parry = Parry()
    told(parry, "What is your job?", "Who sank the Bismarck?")
    assert parry.trace.noncommittal


def test_one_typo_rarely_changes_the_intent():
    matcher, chance, kept = Parry().script.matcher, random.Random(0), []
    for question in list(INTERVIEW) * 20:
        place = chance.choice([i for i, letter in enumerate(question) if letter.isalpha()])
        typo = chance.choice(["", question[place] * 2, chance.choice(string.ascii_lowercase)])
        slipped = question[:place] + typo + question[place + 1 :]
        kept.append(matcher.read(slipped).concept == matcher.read(question).concept)
    assert sum(kept) / len(kept) > 0.9


@pytest.mark.parametrize("text", ["Do you like to run?", "Is your house big?", "Who is Bill?"])
def test_a_real_word_is_not_repaired_into_an_alarming_one(text):
    parry = Parry()
    parry.reply(text)
    assert (parry.fear, parry.trace.topic) == (0, "")


@pytest.mark.parametrize(
    "text",
    [
        "Did you have a good night?",
        "Do you lie awake?",
        "Did it creep up on you?",
        "Do you smell gas?",
    ],
)
def test_a_plain_question_is_neither_a_farewell_nor_an_insult(text):
    parry = Parry()
    parry.reply(text)
    assert (parry.ended, parry.anger) == (False, 0)
    parry.reply("Good night.")
    assert parry.ended


def test_flares_frighten_once_and_lead_to_the_story():
    parry, topics = Parry(), []
    told(parry, "Do you like horses?", "Tell me about horses.")
    assert parry.trace.jumps == {}
    story = []
    for _ in range(22):
        reply = parry.reply("I see.")
        topics.append(parry.trace.topic)
        story += [reply] * (parry.trace.strategy == "story")
    assert list(dict.fromkeys(topics)) == ["racing", "bookies", "rackets", "delusion", ""]
    assert story[:6] == [line.text for line in parry.script.story]


def test_the_heaviest_flare_wins_and_horses_displace_none():
    parry = Parry()
    parry.reply("Did the police catch the gangsters?")
    assert (parry.trace.topic, parry.trace.jumps) == ("gangsters", {"fear": 15 / 40})
    parry.reply("And horses?")
    assert parry.trace.topic == "gangsters"


def test_the_weak_version_has_no_delusion():
    parry = Parry("weak")
    replies = told(parry, "Tell me about the Mafia.", *["Go on."] * 6, "Who is after you?")
    assert "rackets" in replies[0]
    assert not any("Mafia" in reply for reply in replies)


def test_an_insult_makes_the_strong_version_paranoid_at_once():
    mild, strong = Parry("mild"), Parry("strong")
    for parry in mild, strong:
        parry.reply("You are stupid.")
    assert (mild.trace.intention, mild.beliefs["incompetent"]) == ("vent", "neutral")
    assert (strong.trace.intention, strong.trace.strategy) == ("paranoia", "rage")
    assert (strong.beliefs["incompetent"], strong.beliefs["competent"]) == ("accepted", "rejected")


def test_negation_and_apology():
    parry = Parry()
    parry.reply("You are not crazy.")
    assert parry.anger == 0
    parry.reply("I don't believe you.")
    before = parry.anger
    parry.reply("I am sorry.")
    assert parry.anger == pytest.approx(before - 2)


@pytest.mark.parametrize(("text", "most"), [("", 11), ("How old are you?", 11), ("Damn you.", 5)])
def test_he_leaves_and_never_repeats_himself(text, most):
    parry = Parry("weak")
    replies = told(parry, *[text] * (most - 1))
    assert not parry.ended
    replies += told(parry, text)
    assert parry.ended
    assert len({*replies, *told(parry, *[text] * (30 - most))}) == 30


INPUT = st.sampled_from([*INTERVIEW, "Why?", "ok", "The mafia", "You idiot", "", "zzq xxv", "Bye"])


@given(
    st.sampled_from(["weak", "mild", "strong", "random"]),
    st.lists(INPUT | st.text(max_size=30), min_size=30, max_size=30),
)
def test_thirty_turns_have_thirty_replies(version, inputs):
    assert len(set(told(Parry(version, seed=0), *inputs)) - {""}) == 30


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weight = 9", "wieght = 9", r"in \[flares.bookies\], 'wieght'.*Did you mean 'weight'"),
        ('next = "delusion"', 'next = "horses"', "leads back to itself"),
        ("{ friendly = 1 }", "{ friendly = 11 }", "from 0 to 10"),
        ("[stock]", "[stock", "not a script in TOML"),
        ('hears = "thanks"', 'hears = "the"', "only fillers"),
    ],
)
def test_a_faulty_script_is_explained(tmp_path, old, new, message):
    (path := tmp_path / "own.toml").write_text(DEFAULT_SCRIPT.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        Parry(script=path)
