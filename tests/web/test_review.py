import subprocess
import sys

import httpx
import numpy as np
import polars as pl
import pytest

import typica
from typica.web import Review

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def folder(pumps, tmp_path):
    good, new = (rows.rename({"flow": f"flow {MARKUP}"}) for rows in (pumps(300), pumps(5, seed=5)))
    typica.learn(good).save(tmp_path / "pump.typica")
    new.with_columns(
        temperature=pl.Series([900, 60, 60, 20, 60]),
        site=pl.Series(["Köln", MARKUP, *["Köln"] * 3]),
    ).write_csv(tmp_path / "new.csv")
    return tmp_path


def test_review_and_learn_in_a_browser(folder, browser):
    review = Review(folder / "pump.typica", folder / "new.csv")
    page = browser.new_page()
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    with review.serving() as server:
        page.goto(server.link())
        for place in "1 of 3", "2 of 3", "3 of 3":
            page.get_by_text(place, exact=True).wait_for()
            assert page.locator("#card .listing tbody").count() == 6
            assert page.locator("img").count() == 0
            page.keyboard.press("g" if MARKUP in page.inner_text(".headline") else "f")
        page.get_by_text("Every finding has a verdict.").wait_for()
        page.get_by_role("button", name="Learn from verdicts").click()
        page.get_by_text("2 confirmed faults and 1 dismissed row").wait_for()
    assert errors == []
    page.keyboard.press("z")
    page.get_by_text("typica does not answer").wait_for()
    found = typica.load(folder / "pump-refined.typica").check(folder / "new.csv").table
    assert found["flagged"].to_list() == [True, False, False, True, False]
    assert Review(folder / "pump.typica", folder / "new.csv").output.name == "pump-refined-2.typica"


def test_verdicts_outlive_a_kill_and_their_file(folder, typica_cli):
    command = [sys.executable, "-m", "typica", "review", "pump.typica", "new.csv"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=link, trust_env=False) as client:
                item = client.get("card").json()["item"]
                client.post("verdict", json={"item": item, "choice": "fine"}).raise_for_status()
        finally:
            process.kill()
    with Review(folder / "pump.typica", folder / "new.csv").serving() as server:
        card = httpx.get(server.link() + "card", trust_env=False).json()
    assert (card["position"], card["tally"]) == (1, {"fine": 1})
    (folder / "new.csv").rename(folder / "moved.csv")
    assert typica_cli("refine", "pump.typica", "pump.verdicts", "-o", "better")[0] == 0
    assert typica.load("better").check("moved.csv").flagged_count == 2


def test_nothing_to_review_and_outputs_over_inputs(folder, typica_cli):
    pl.read_csv("new.csv").tail(1).write_csv("calm.csv")
    status, _, notes = typica_cli("review", "pump.typica", "calm.csv")
    assert status == 0 and "nothing to review" in notes and not (folder / "pump.verdicts").exists()
    for option, cause in ("--verdicts", "also an input"), ("-o", "also an input"):
        status, _, notes = typica_cli("review", "pump.typica", "new.csv", option, "new.csv")
        assert status == 2 and cause in notes


def test_saved_findings_take_verdicts_on_names_that_look_like_formulas(pumps, tmp_path):
    monitor = typica.learn(pumps(300), id="serial")
    new = pumps(1, seed=5).with_columns(serial=pl.lit("=P1"), temperature=900)
    monitor.check(new).save(path := tmp_path / "findings.csv")
    pl.read_csv(path).with_columns(verdict=pl.lit("fine")).write_csv(path)
    assert monitor.refine(path, new).check(new).flagged_count == 0


def test_a_series_is_reviewed_by_incident_and_cannot_be_refined(tmp_path):
    steps = np.arange(3000)
    level = np.random.default_rng(0).normal(0, 0.05, 3000) + np.sin(steps / 20)
    level[2500:2530] = 9
    rows = pl.DataFrame(
        {"time": np.datetime64("2024-01-01", "ms") + 60_000 * steps, "level": level}
    )
    monitor = typica.learn(rows[:2400], "series")
    monitor.save(tmp_path / "tank")
    review = Review(tmp_path / "tank", rows[2400:])
    assert 0 < len(review.items()) == monitor.check(rows[2400:]).incidents.height < 10
    assert "level" in review.show("", review.items()[0])[0].headline and not review.actions
    with pytest.raises(typica.InputError, match="Only models of tables"):
        monitor.refine({0: "fine"}, rows)


def test_a_folder_of_documents_is_reviewed_with_its_text(tmp_path):
    rng, words = np.random.default_rng(0), ["pump", "seal", "valve", "flow", "motor", "oil", "leak"]
    texts = [" ".join(rng.choice(words, 30)) + "." for _ in range(124)]
    typica.learn(texts[4:], "documents").save(tmp_path / "model")
    (tmp_path / "notes").mkdir()
    for number, text in enumerate([f"Invoice overdue, lawyer called. {MARKUP} " * 5, *texts[:4]]):
        (tmp_path / "notes" / f"{number}.txt").write_text(text)
    review = Review(tmp_path / "model", tmp_path / "notes")
    with review.serving() as server:
        card = httpx.get(server.link() + "card", trust_env=False).json()["html"]
    assert review.title == "Review of 5 files in notes"
    assert "0.txt" in card and "<mark" in card and "<img" not in card
