from pathlib import Path

AGENT = """
class Agent:
    def __init__(self, briefing): pass
    def act(self, observation): return 0
    def observe(self, observation, reward, ended): pass
"""


def stage():
    Path("mine.py").write_text(AGENT)
    Path("tasks.csv").write_text("task,player,kind,score\ntea,aixi,agent,1\ntea,first,person,9\n")
    brief = "--sampled 2 --repeats 2 --cycles 60"
    yield {
        "replace": {
            "games --records": f"games {brief} --records",
            "games --game": f"games {brief} --game",
        },
        "waits": {"typica trial games play": "second +http://"},
    }
