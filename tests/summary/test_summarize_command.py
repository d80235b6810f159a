import io
import json
from pathlib import Path

import pytest

BEST = "Dry running is the main cause of seal leaks in pumps."
TEXT = f"# Why pump seals leak\n\n{BEST} Lunch was late on Monday.\nThe car park is full again.\n"


def test_standard_input_and_explanation(typica_cli, monkeypatch):
    stream = io.TextIOWrapper(io.BufferedReader(io.BytesIO(TEXT.encode())))
    monkeypatch.setattr("sys.stdin", stream)
    status, out, _ = typica_cli("summarize", "-", "--sentences", 1, "--explain")
    assert (status, out.splitlines()[0]) == (0, BEST)
    assert "sentence 1 of 3" in out
    assert "title_words +" in out


def test_a_bad_file_does_not_cost_the_others(typica_cli):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("")
    Path("notes/b.md").write_text(TEXT, "utf-16")
    status, out, err = typica_cli("summarize", "notes", "-n", 1, "--json")
    [sentence] = json.loads(out)["sentences"]
    assert TEXT[sentence["start"] : sentence["end"]] == sentence["text"] == BEST
    assert status == 2
    assert "a.txt: there is no text" in err


def test_refusals(typica_cli):
    Path("a.md").write_text(TEXT)
    for options, message in [
        (["--report", "a.md"], "also an input"),
        (["--words", 2], "Allow more words"),
        (["--weight", "short"], "NAME=NUMBER"),
        (["--format", "pdf"], "Unknown format"),
    ]:
        status, out, err = typica_cli("summarize", "a.md", *options)
        assert (status, out) == (2, "")
        assert message in err
    assert Path("a.md").read_text() == TEXT


def test_fit_save_and_use(typica_cli):
    rows = [
        {
            "text": f"Shift {i} began on time. Nobody was absent then. Verdict: valve {i} is worn out."
        }
        | {"summary": f"valve {i} is worn out"}
        for i in range(30)
    ]
    Path("pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("a.txt").write_text(
        "The night began quietly. All staff were present. Verdict: the fan is worn."
    )
    assert typica_cli("summarize", "--fit", "pairs.jsonl", "--save", "own.typica")[0] == 0
    assert typica_cli("summarize", "a.txt", "-n", 1)[1] == "The night began quietly.\n"
    assert typica_cli("summarize", "a.txt", "-n", 1, "--method", "own.typica")[1].startswith(
        "Verdict"
    )


def test_report_highlights_and_text_stays_text(typica_cli, browser):
    odd = "The tag <img src=x> and the code \x1b[2J are only text."
    Path("a.txt").write_text(f"Why pump seals leak\n\n{BEST} {odd}")
    assert "\x1b" not in typica_cli("summarize", "a.txt")[1]
    assert typica_cli("summarize", "a.txt", "-n", 1, "--report", "a.html")[0] == 0
    page = browser.new_page()
    page.goto(Path("a.html").resolve().as_uri())
    assert page.locator("mark").all_inner_texts() == [BEST]
    assert "<img src=x>" in page.locator(".passage").inner_text()


@pytest.mark.parametrize("option", ["--report", "--save"])
def test_a_full_disk_leaves_nothing(typica_cli, full_disk, tmp_path, option):
    (tmp_path / "a.txt").write_text("The seal leaks at the inlet. It was replaced in May.")
    before = set(tmp_path.iterdir())
    with full_disk():
        status, _, notes = typica_cli("summarize", "a.txt", option, "out.html")
    assert (status, "cannot be written" in notes, set(tmp_path.iterdir())) == (2, True, before)
