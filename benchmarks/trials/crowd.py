"""Many imitation games at once: the command serves, and every seat polls as its page does."""

import http.client
import json
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from benchmarks.harness import TYPICA, options, print_table

POLL_SECONDS, QUESTIONS = 0.6, 5


def play(line):
    """Play one seat to its end, and return how long each request took."""
    address, judging, waits = urlsplit(line.split()[-1]), line.startswith("judge"), []
    connection = http.client.HTTPConnection(address.netloc, timeout=60)

    def call(path, body=None):
        start, headers = time.perf_counter(), {"Content-Type": "application/json"}
        if body is None:
            connection.request("GET", address.path + path)
        else:
            connection.request("POST", address.path + path, json.dumps(body), headers)
        view = json.load(connection.getresponse())
        waits.append(time.perf_counter() - start)
        return view

    time.sleep(random.uniform(0, POLL_SECONDS))
    call("join", {})
    while True:
        time.sleep(POLL_SECONDS)
        view = call("view")
        if view["game"] and "chats" not in view:
            return waits
        if view["phase"] != "chat":
            continue
        chat = next(iter(view["chats"].values()))
        unanswered = bool(chat) and chat[-1][1] is None
        if judging and not unanswered and len(chat) == QUESTIONS:
            call("verdict", {"game": 1, "choice": "A", "confidence": 50})
        elif judging != unanswered:
            texts = dict.fromkeys(view["chats"], "What do you do for a living?")
            call("say", {"game": 1, "turn": len(chat) - unanswered, "texts": texts})


def crowd(games):
    with tempfile.TemporaryDirectory() as folder:
        words = ["trial", "imitation", "parry", "eliza", f"--judges={games}", "--beat=0"]
        command, start = [*TYPICA, *words, "--export=games.jsonl"], time.perf_counter()
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(command, cwd=folder, **streams) as server:
            try:
                links = [server.stdout.readline() for _ in range(2 * games)]
                ready = time.perf_counter() - start
                with ThreadPoolExecutor(len(links)) as pool:
                    waits = 1000 * np.concatenate(list(pool.map(play, links)))
                server.communicate(timeout=60)
            finally:
                server.kill()
        rows = map(json.loads, Path(folder, "games.jsonl").read_text().splitlines())
        whole = sum(r["status"] == "judged" and len(r["messages"]) == 2 * QUESTIONS for r in rows)
    return [games, whole, ready, len(waits), *np.percentile(waits, [50, 99]).tolist()]


if __name__ == "__main__":
    options(__doc__)
    columns = ["games", "recorded whole", "s to the links", "requests", "median ms", "99th ms"]
    print_table(columns, [crowd(games) for games in (50, 250)])
