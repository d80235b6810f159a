import httpx
from playwright.sync_api import expect

from typica.trials import GameBattery
from typica.web.games import serving


def test_a_run_survives_a_restart_and_gives_a_level(tmp_path):
    battery, path = GameBattery(["tiger"], sampled=1, cycles=20), tmp_path / "games.db"
    tokens = set()
    for turns in range(4), range(4, 11):
        with serving(battery, path, ["a", "b"], cycles=10) as (_, links):
            tokens.add(links["a"].split("/")[-2])
            with httpx.Client(base_url=links["a"], trust_env=False) as client:
                assert client.get("game").json()["turn"] == turns[0]
                for turn in [*turns, 0]:  # The last is stale.
                    view = client.post("move", json={"game": 0, "turn": turn, "action": 0}).json()
                wrong = client.post("move", json={"game": 1, "turn": 0, "action": 5})
                assert wrong.status_code == client.get("game?place=2").status_code == 400
                assert battery.tasks[1].name not in client.get("game?place=1").json().values()
            assert httpx.get(links["b"] + "game", trust_env=False).json()["turn"] == 0
    assert (view["turn"], view["total"], view["finished"], len(tokens)) == (
        10,
        "-10",
        [True, False],
        1,
    )
    results = battery.run(["random"], records=path)
    (standing,) = results.standings("random")
    assert (standing.people, standing.median) == (1, -1)
    assert results.level("random") == ("below emerging", None)


def test_playing_in_a_browser(browser, tmp_path):
    battery = GameBattery(["grid", "tic-tac-toe"], sampled=0)
    with serving(battery, tmp_path / "games.db", ["<i>x</i>"], cycles=10) as (_, links):
        page = browser.new_page()
        page.goto(links["<i>x</i>"])
        expect(page.get_by_text("You play as <i>x</i>")).to_be_visible()
        expect(page.locator("#title")).to_have_text("4x4 grid")
        for key in ["ArrowRight", "3"] * 5:
            page.keyboard.press(key)
        expect(page.locator("#sight")).to_contain_text("This game is finished")
        expect(page.locator("#log tr").first).to_contain_text("down")
        page.get_by_role("button", name="Tic-tac-toe").click()
        page.get_by_role("button", name="square 5").click()
        expect(page.locator("#sight")).to_contain_text("X")
        page.reload()
        expect(page.locator("#place")).to_have_text("Move 2 of 10 (practice)")
