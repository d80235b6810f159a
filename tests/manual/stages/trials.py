import runpy
from pathlib import Path

HERE = Path(__file__).parent


def stage():
    for folder, answer in (
        ("people", "not well"),
        ("parry", "Why do you ask?"),
        ("random", "Horses."),
    ):
        Path(folder).mkdir()
        Path(folder, "1.txt").write_text(f"Doctor: How do you sleep?\nPatient: {answer}\n")
    Path("played.trial").write_bytes((HERE.parents[1] / "stored" / "imitation.trial").read_bytes())
    for with_a_model in runpy.run_path(str(HERE / "agents.py"))["stage"]():
        yield {
            "replace": with_a_model["replace"]
            | {"--games imitation.trial": "--games played.trial"},
            "waits": {
                "typica trial imitation eliza": "person 2 ",
                "typica trial transcripts": "judge 12 ",
            },
        }
