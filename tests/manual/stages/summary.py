from pathlib import Path

TEXT = (
    "Dry running is the main cause of seal leaks in pumps. Lunch was late on Monday. "
    "The crew replaced all seals within a week. Never start a dry pump."
)


def stage():
    Path("notes").mkdir()
    for name in "report.md", "paper.txt", "new.txt", "notes/monday.txt", "notes/friday.md":
        Path(name).write_text(TEXT)
    Path("page.html").write_text(f"<html><p>{TEXT}</p></html>")
    rows = [f"Shift {i} began on time. Valve {i} is worn.,valve {i} is worn" for i in range(20)]
    Path("pairs.csv").write_text("\n".join(["text,summary", *rows]))
    yield {}
