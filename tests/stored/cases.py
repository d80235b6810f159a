"""Seeded inputs for the stored files beside this one. `python cases.py` makes any that is missing."""

import json
import os
import re
import time
from pathlib import Path

import httpx
import numpy as np
import polars as pl

import typica

HERE = Path(__file__).parent


def table(rng, count):
    x = rng.normal(size=count)
    return {"x": x, "y": 2 * x + rng.normal(size=count), "site": rng.choice(["a", "b"], count)}


def series(rng, count):
    steps = np.arange(10 * count)
    return {"time": steps, "level": np.sin(steps / 9) + rng.normal(0, 0.1, len(steps))}


def curves(rng, count):
    return rng.normal(1, 0.1, (count, 1)) * np.sin(np.arange(24) / 4) + rng.normal(
        0, 0.02, (count, 24)
    )


def logs(rng, count):
    return np.array(
        [f"INFO job {n} {rng.choice(['started', 'took 3 s'])}" for n in range(4 * count)]
    )


def sessions(rng, count):
    return np.array([" ".join(["1", *["2"] * rng.integers(1, 4), "3"]) for _ in range(count)])


def documents(rng, count):
    words = re.findall(
        r"\w+", "pump seal valve pressure flow motor bearing oil filter leak hose shaft"
    )
    return [" ".join(rng.choice(words, 12)) + "." for _ in range(count)]


def images(rng, count):
    return list(rng.integers(100, 140, (count // 8, 32, 32), dtype=np.uint8))


KINDS = {make.__name__: make for make in (table, series, curves, logs, sessions, documents, images)}


def results(kind):
    """Return the p-values that the stored model of `kind` gives to its seeded new items."""
    monitor = typica.load(HERE / f"{kind}.typica")
    if kind == "images":
        monitor.normal.backbone.name = str(HERE / "backbone")
    found = monitor.check(KINDS[kind](np.random.default_rng(1), 24)).table.head(12)
    return found["strangeness", "p_value"].to_dict(as_series=False)


def learn(kind):
    good = KINDS[kind](np.random.default_rng(0), 48)
    if kind != "images":
        return typica.learn(good, kind)
    import transformers

    from typica.monitor.images import backbone

    sizes = {"hidden_size": 4, "num_hidden_layers": 2, "num_attention_heads": 1}
    config = transformers.Dinov2Config(patch_size=2, image_size=32, **sizes)
    transformers.Dinov2Model(config).save_pretrained(HERE / "backbone")
    backbone._quickest_precision = lambda: "float32"
    monitor = typica.learn(good, kind, backbone=HERE / "backbone")
    monitor.normal.backbone.name = "backbone"  # Not this checkout's path.
    return monitor


def review(path):
    """Record one verdict as the review page does."""
    from typica.web import Review

    pl.DataFrame({"x": [0.0, 9.0], "y": [0.0, 0.0], "site": ["a", "b"]}).write_csv("new.csv")
    with Review("table.typica", ["new.csv"], verdicts=path).serving(0) as server:
        item = httpx.get(server.link() + "card").json()["item"]
        httpx.post(
            server.link() + "verdict", json={"item": item, "choice": "fault"}
        ).raise_for_status()
    os.remove("new.csv")


def imitation(path):
    """Play one game of ELIZA against a scripted stand-in for the person."""
    with typica.trials.ImitationGame("eliza", path, beat=0) as trial:
        trial.join("judge 1"), trial.join("person 1")
        trial.ask("judge 1", "How are you?")
        trial.answer("person 1", "fine")
        while (answer := trial.view("judge 1")["chats"]["A"][0][1]) is None:
            time.sleep(0.01)
        trial.decide("judge 1", "A" if answer == "fine" else "B", confidence=80)


if __name__ == "__main__":
    os.chdir(HERE)
    for kind in KINDS:
        if not Path(f"{kind}.typica").exists():
            learn(kind).save(f"{kind}.typica")
            Path(f"{kind}.json").write_text(json.dumps(results(kind)) + "\n")
    if not Path("table.verdicts").exists():
        review("table.verdicts")
    if not Path("imitation.trial").exists():
        imitation("imitation.trial")
