from pathlib import Path

STORED = Path(__file__).parents[2] / "stored"


def stage():
    for ending in "typica", "verdicts":
        Path(f"pump.{ending}").write_bytes((STORED / f"table.{ending}").read_bytes())
    Path("today.csv").write_text("x,y,site\n0,0,a\n-9,0,b\n")
    yield {"waits": {"typica review": "http://"}}
