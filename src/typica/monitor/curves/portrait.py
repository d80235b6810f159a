"""What was learned from curves, in words and as a picture of normal."""

from typica.modes.page import mode_sections
from typica.monitor.curves.judges import DenseJudge, Judge
from typica.monitor.curves.normal import CurvesNormal
from typica.monitor.curves.pictures import aligned_form, draw_together
from typica.monitor.curves.reasons import usual_band
from typica.monitor.kind import suspects_section
from typica.report.blocks import Listing, Section, Text

_MOST_GROUPS_DRAWN = 6
_COMPARED = {
    "as given": "",
    "from the start": "Curves are compared from their own first points, which lines them up best.",
    "stretched": "Curves are stretched to one length, which lines them up best; "
    "the length is judged too.",
}


def portrait(normal: CurvesNormal, pictures: bool) -> list[Section]:
    remarks = dict.fromkeys(filter(None, [normal.description, *map(_method, normal.judges)]))
    sections = [Section("Curves", [Text(remark) for remark in remarks])]
    if normal.form.by:
        sizes = [len(judge.calibration) for judge in normal.judges]
        rows = [
            (label or "all together", (f"{size:,}", size))
            for label, size in zip(normal.labels, sizes, strict=True)
        ]
        sections.append(Section("Groups", [Listing(["group", "good curves"], rows)]))
    sections.append(Section("Notes", [Text(note) for note in normal.notes]))
    if normal.suspects:
        sections.append(
            suspects_section(normal.noun, normal.suspects, normal.dropped_suspects, pictures)
        )
    alone = len(normal.judges) == 1
    for judge, label in list(zip(normal.judges, normal.labels, strict=True))[:_MOST_GROUPS_DRAWN]:
        of = f", for {label}" * bool(label)
        if pictures:
            band = draw_together(judge, usual_band(judge), normal.form, [], label)
            sections.append(Section(f"A picture of normal{of}", [band]))
        if pictures or alone:
            form, title = aligned_form(judge, normal.form), f"How the good curves vary{of}"
            sections += mode_sections(judge.modes(), form, pictures, title=title, slider=alone)
    return sections


def _method(judge: Judge) -> str:
    if isinstance(judge, DenseJudge):
        return _COMPARED[judge.alignment.how]
    return "With so few points, each curve is judged by a smooth model of them all."
