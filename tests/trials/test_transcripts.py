import json
from collections import Counter

import pytest
from scipy import stats

from typica import InputError
from typica.trials import TranscriptTest
from typica.trials.transcripts.reading import read, tidied

CLEAN = [("How are you?", "Fine. Note: a bit tired."), ("Why?", "Café noise at 10:30.")]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Doctor: How are you?\nPatient: Fine. Note: a bit tired.\nDoctor: Why?\nPatient: {}", "utf-8"),
        ("Visit\r\nDate: 1 May\r\n\r\nQ:How are you?\r\n"
         "a: Fine.\r\nNote: a bit tired.\r\nq: Why?\r\nA: {}\r\n", "utf-16"),
        ("[10:02] Ann: How are you?\n[10:03] Bo: Fine.\n"
         "[10:03] Bo: Note: a bit tired.\n---\nAnn (10:04): Why?\nBo: {}\nAnn: Bye", "utf-8-sig"),
        ("**Eliza:** Hi\n**You:** How are you?\n**Eliza:** Fine. Note: a bit tired.\n"
         "**You:** Why?\n**Eliza:** {}", "utf-8"),
    ],
)  # fmt: skip
def test_transcripts_as_people_save_them(tmp_path, text, encoding):
    (path := tmp_path / "t.txt").write_bytes(text.format(CLEAN[1][1]).encode(encoding))
    assert read(str(path)) == CLEAN


@pytest.mark.parametrize(
    ("text", "message"), [("Just prose.", "two speakers"), ("A: x\nB: y\nC: z\n" * 2, "Keep two")]
)
def test_an_unclear_transcript_is_explained(tmp_path, text, message):
    (path := tmp_path / "t.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read(str(path))


def test_a_terminals_colours_are_dropped(tmp_path):
    (path := tmp_path / "t.txt").write_text("Q: Well?\n\x1b[32mA: Fine.\x1b[0m\n")
    assert read(str(path)) == [("Well?", "Fine.")]


def test_typing_is_evened_out():
    assert (
        tidied("i’m  fine , i think. you")
        == tidied("I'M FINE, I THINK. YOU.")
        == "I'm fine, I think. You."
    )


def made(word, count, length=2):
    return [[("Well?", f"{word} {number}.")] * length for number in range(count)]


def test_dealing_ratings_and_resuming(tmp_path):
    given = (
        made("Person", 4, 3),
        {"weak": made("Weak", 2), "strong": made("Strong", 2)},
        tmp_path / "t",
    )
    reads, sides, gaps = Counter(), Counter(), []
    with TranscriptTest(*given, judges=12, qualities=["fear"]) as test:
        for place, judge in enumerate(test.judges):
            seen = []
            for number in range(1, 5):
                pair = test.pair(judge, number)
                assert len(pair["A"]) == len(pair["B"]) == 2
                words = [pair[side][0][1] for side in "AB"]
                seen += words
                program = "B" if "Person" in words[0] else "A"
                sides[program] += 1
                marks = [{"P": 3, "W": 2, "S": 5 + place % 3}[word[0]] for word in words]
                test.decide(judge, number, program, {"fear": tuple(marks)})
            assert len(set(seen)) == 8
            reads.update(seen)
            gaps.append(2 + place % 3)
        first = test.pair("judge 1", 1)
        with pytest.raises(InputError, match="already"):
            test.decide("judge 1", 1, "A", {"fear": (1, 1)})
        results = test.results()
    assert (set(reads.values()), len(sides)) == ({12}, 2)
    assert (results.scores["weak"].wins, results.scores["weak"].finding) == (0, "told apart")
    strong = results.comparisons[0]
    assert (strong.first, strong.means) == ("strong", (6, 3))
    assert strong.interval == pytest.approx(tuple(stats.ttest_1samp(gaps, 0).confidence_interval()))
    results.export(tmp_path / "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert Counter(row["program"] for row in rows) == {"weak": 24, "strong": 24}
    with TranscriptTest(*given, judges=13, qualities=["fear"]) as test:
        assert test.pair("judge 1", 1) == first
        assert "enlarged" in str(test.results())
    with pytest.raises(InputError, match="other settings for transcripts"):
        TranscriptTest(made("Other", 4), *given[1:], judges=13, qualities=["fear"])
