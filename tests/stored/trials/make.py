"""How the files beside this one were made. `python make.py` makes any that is missing.

Scripts stand in for the judges, the operator and the people who play.
"""

import json
import os
import tempfile
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

from typica.storage.records import Records
from typica.trials import GameBattery, TranscriptTest, VisualTuringTest
from typica.trials.games import Results
from typica.trials.transcripts import TranscriptResults
from typica.trials.visual.answers import PURPOSE, recorded
from typica.trials.visual.scenes import Scene, Thing
from typica.web import Server, desk_routes, games
from typica.web.operating import OperatorDeck


def transcript_test(path):
    people = [[("How do you sleep?", f"about {hours} hours")] for hours in (5, 8)]
    programs = {
        name: [[("How do you sleep?", f"WHY DO YOU ASK, {name}")]] for name in ("weak", "strong")
    }
    return TranscriptTest(people, programs, path, judges=4, qualities=["fear"])


def write_transcripts(path):
    """Three of four judges give their verdicts."""
    with transcript_test(path) as test:
        for place, judge in enumerate(test.judges[:3]):
            for number in 1, 2:
                test.decide(judge, number, "AB"[place % 2], {"fear": (place, 4 + number)}, "terse")


def transcript_results(path):
    results = TranscriptResults(path)
    return {
        "rows": list(results.rows()),
        "scores": {
            name: [own.wins, own.games, *own.by_judge, own.difference_p, own.finding]
            for name, own in results.scores.items()
        },
        "ratings": [
            [own.first, own.second, *own.means, own.p_value] for own in results.comparisons
        ],
    }


def visual_test(seed=0):
    rng, scenes = np.random.default_rng(0), []
    for number in range(120):
        things = [
            Thing(str(rng.choice(["person", "car"])), (x, y, x + 0.2, y + 0.2), {"red": red < 0.4})
            for x, y, red in rng.uniform(0, 0.8, (rng.integers(1, 5), 3)).tolist()
        ]
        scenes.append(Scene(str(number), tuple(things)))
    return VisualTuringTest(scenes, seed=seed)


def write_visual(path):
    with tempfile.TemporaryDirectory() as folder, Records(path, PURPOSE) as records:
        Image.new("RGB", (40, 30)).save(photo := Path(folder, "street.png"))
        deck = OperatorDeck(visual_test(), {"street": photo}, records)
        with (
            Server(desk_routes(deck, records)) as server,
            httpx.Client(base_url=server.link(), trust_env=False) as page,
        ):
            for choice in "yes", "ambiguous", "no", "no", "undo", "yes":
                answer = {"item": page.get("card").json()["item"], "choice": choice}
                page.post("undo" if choice == "undo" else "verdict", json=answer).raise_for_status()


def visual_results(path):
    with Records(path, PURPOSE, create=False) as records:
        turns = recorded(records)["street"]
    return [[question.text, answer, chance] for question, answer, chance in turns]


def battery():
    return GameBattery(["tiger"], sampled=2, cycles=40, repeats=2)


def write_games(path):
    """Two agents play everything. One seat finishes the first game and begins the second."""
    battery().run(["random", "q-learning"], records=path, autonomy="tool")
    with games.serving(battery(), path, ["seat 1"], cycles=10) as (_, links):
        for game, moves in (0, 10), (1, 4):
            for turn in range(moves):
                move = {"game": game, "turn": turn, "action": turn % 3}
                httpx.post(links["seat 1"] + "move", json=move, trust_env=False).raise_for_status()


def games_results(path):
    results = Results.read(path)
    with games.serving(battery(), path, ["seat 1"], cycles=10) as (_, links):
        page = httpx.get(links["seat 1"] + "game", trust_env=False).json()
    return {
        "table": results.table.rows(),
        "overall": {agent: results.overall(agent) for agent in results.agents},
        "standings": results.standings("q-learning"),
        "link": links["seat 1"].split("/")[-2],
        "page": {name: page[name] for name in ("game", "turn", "total", "log", "finished")},
    }


FILES = {
    "transcripts.trial": (write_transcripts, transcript_results),
    "visual.answers": (write_visual, visual_results),
    "games.runs": (write_games, games_results),
}

if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    for name, (write, read) in FILES.items():
        if not Path(name).exists():
            write(name)
            Path(name).with_suffix(".json").write_text(json.dumps(read(name)) + "\n")
