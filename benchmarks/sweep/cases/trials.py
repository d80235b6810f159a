import json
import os
import time
from pathlib import Path

import numpy as np

from benchmarks.sweep._case import Work, case, served, typica

WORDS = np.array(
    ["sleep", "work", "worry", "home", "tired", "people", "money", "why", "you", "not"]
)


def afresh(path):
    Path(path).unlink(missing_ok=True)
    return path


def play(judges, path):
    """Scripts stand in for the judges and the people."""
    from typica.trials import ImitationGame

    with ImitationGame("eliza", afresh(path), judges=judges, beat=0) as trial:
        for judge, person in zip(trial.judges, trial.people, strict=True):
            trial.join(judge), trial.join(person)
            for turn in range(3):
                trial.ask(judge, "What do you do for a living?")
                trial.answer(person, "I mend pumps")
                while trial.view(judge)["chats"]["A"][turn][1] is None:
                    time.sleep(0.0001)
            trial.decide(judge, "A", 50)
        return str(trial.results())


@case("trials.ImitationGame", size="15 games of 3 questions")
def imitation(scale):
    return Work(lambda: play(15 * scale, "games.trial"))


@case("typica trial imitation", doing="to the first page", size="200 seats")
def imitation_page(scale):
    return Work(served(f"trial imitation eliza parry --judges {100 * scale}"))


@case("typica trial imitation", doing="`--results --report`", size="15 games")
def imitation_report(scale):
    play(15 * scale, "imitation.trial")
    return Work(typica("trial imitation --results --report trial.html --export games.jsonl"))


def write_transcripts(count):
    rng = np.random.default_rng(count)
    for folder in "people", "program":
        os.mkdir(folder)
        for number in range(count):
            lines = [f"{who}: {' '.join(rng.choice(WORDS, 9))}" for who in "QA" * 15]
            Path(folder, f"{number}.txt").write_text("\n".join(lines))


@case("trials.TranscriptTest", size="40 transcripts, 50 verdicts")
def transcripts(scale):
    write_transcripts(20 * scale)

    def ours():
        from typica.trials import TranscriptTest

        with TranscriptTest("people", "program", afresh("t.trial"), judges=5 * scale) as test:
            for place, judge in enumerate(test.judges):
                for number in range(1, test.pairs + 1):
                    ratings = dict.fromkeys(test.qualities, (place % 10, number - 1))
                    test.decide(judge, number, "AB"[number % 2], ratings)
            return str(test.results())

    return Work(ours)


@case("typica trial transcripts", doing="to the first page", size="100 transcripts, 20 judges")
def transcripts_page(scale):
    write_transcripts(50 * scale)
    return Work(served(f"trial transcripts people program --judges {20 * scale}"))


def write_scenes(path, first, count):
    rng, kinds = np.random.default_rng(first), ["crate", "worker", "truck", "drum", "cone"]
    with open(path, "w") as file:
        for number in range(first, first + count):
            objects = [
                {
                    "type": kinds[min(int(rng.exponential(1.5)), 4)],
                    "box": [*corner, *(corner + rng.uniform(8, 30, 2))],
                    "attributes": {name: rng.random() < 0.4 for name in ("red", "moving")},
                }
                for corner in rng.uniform(0, 70, (rng.poisson(5), 2))
            ]
            print(
                json.dumps({"id": number, "width": 100, "height": 100, "objects": objects}),
                file=file,
            )


@case("trials.VisualTuringTest", size="300 scenes, 3 images", quality="blind guesser's share right")
def visual(scale):
    write_scenes("train.jsonl", 0, 300 * scale)
    write_scenes("test.jsonl", 10**6, 3)

    def ours():
        from typica.trials.visual import BlindGuesser, VisualTuringTest, read_scenes

        test = VisualTuringTest("train.jsonl")
        asked = test.ask_all(read_scenes("test.jsonl"))
        return test.score({"blind": BlindGuesser(test.scenes)}, asked)

    return Work(ours, score=lambda scores: scores.accuracy("blind")[0])


@case("typica trial visual", size="3 images among 300 scenes")
def visual_command(scale):
    write_scenes("train.jsonl", 0, 300)
    write_scenes("test.jsonl", 0, 3 * scale)
    return Work(typica("trial visual train.jsonl --test test.jsonl -o answers.jsonl"))


@case("trials.GameBattery", doing="with Q-learning", size="12 runs of 1,000 moves")
def battery(scale):
    def ours():
        from typica.trials import GameBattery

        battery = GameBattery(["cheese", "Taxi-v4"], sampled=4, repeats=2, cycles=1000 * scale)
        return str(battery.run(["q-learning"]))

    return Work(ours)


@case("typica trial games", doing="with two agents", size="17 runs of 200 moves each")
def games(scale):
    size = f"--sampled 4 --repeats 1 --cycles {200 * scale}"
    return Work(typica(f"trial games --agent random --agent q-learning {size} -o runs.csv"))


@case("typica trial games play", doing="to the first page", size="10 people")
def games_page(scale):
    people = " ".join(f"seat{number}" for number in range(10 * scale))
    return Work(served(f"trial games play games.db {people}"))


@case("typica trial games report", size="100 runs, 1,000 outside results")
def games_report(scale):
    from typica.trials import GameBattery

    battery = GameBattery([], sampled=25 * scale, cycles=20)
    battery.run(["random", "q-learning"], records="games.db")
    rng, kinds = np.random.default_rng(scale), {True: "agent", False: "person"}
    rows = [
        f"task {n % 20},player {n // 20},{kinds[n < 40]},{rng.normal():.3f}"
        for n in range(1000 * scale)
    ]
    Path("tasks.csv").write_text("\n".join(["task,player,kind,score", *rows]))
    return Work(typica("trial games report games.db --outside tasks.csv --report games.html"))
