from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import typica
from typica.base.errors import InputError
from typica.base.files import check_outputs
from typica.cli.console import note, note_saved, show
from typica.cli.options import Output


def command(
    scenes: Path,
    /,
    *,
    test: Path | None = None,
    photos: list[str] | None = None,
    records: Path | None = None,
    page: Annotated[bool, Parameter(negative="--no-page")] = True,
    system: Literal["blind", "detector"] = "blind",
    url: str | None = None,
    model: str | None = None,
    questions: int = 40,
    seed: int = 0,
    output: Output | None = None,
    report: Path | None = None,
    port: int = 0,
) -> None:
    """The visual Turing test: yes-or-no questions about images that only seeing can answer.

    Parameters
    ----------
    scenes
        Annotated scenes to learn the questions' chances from: COCO format or JSON Lines.
    test
        Annotations of the images to ask about, which answer in place of a person.
    photos
        The photos to ask about: files, globs or folders, named by their scenes' ids or file names.
    records
        A SQLite file for a person's answers, given on a local page; for photos with no annotations.
    page
        With --no-page, only score on the answers that are in the records already.
    system
        What to test beside the blind guesser; 'detector' is facebook/detr-resnet-50.
    url
        Test the vision model behind this OpenAI-compatible address.
    model
        That model's name.
    questions
        The most for one image.
    output
        Write every question with its answers as JSON Lines.
    report
        Write the scores as one HTML file.
    """
    from typica.io.images import PHOTO_ENDINGS
    from typica.trials import export, visual
    from typica.trials.visual.trial import find_photos

    files = typica.io.list_files(photos or (), PHOTO_ENDINGS)
    if (test and records) or not (test or files) or (not files and (url or system != "blind")):
        raise InputError(
            "Give --test, --photos or both; a system needs --photos, and so do --records."
        )
    export.check_export_name(output)
    check_outputs([output, report, records], [scenes, *filter(None, [test]), *files])
    known = visual.read_scenes(scenes)
    trial = visual.VisualTuringTest(known, questions=questions, seed=seed)
    annotated = visual.read_scenes(test) if test else known
    found = find_photos(files, annotated)
    if records:
        transcripts = _from_a_person(trial, found, records, page, port)
    elif asked := [scene for scene in annotated if scene.id in found or not files]:
        transcripts = trial.ask_all(asked)
    else:
        raise InputError(
            "No photo has annotations. Give them with --test, or answer with --records."
        )

    systems: dict[str, Any] = {"detector": visual.Detector()} if system == "detector" else {}
    if url:
        systems[model or "vision model"] = visual.VisionModel(
            typica.agents.ChatEndpoint(url, model)
        )
    others = [scene for scene in trial.scenes if scene.id not in transcripts]
    scores = trial.score(
        systems | {"blind guesser": visual.BlindGuesser(others)}, transcripts, found
    )
    if output:
        export.write_json_lines(scores.rows, output)
    if report:
        typica.report.write_page(scores.page(), report)
    show(scores.page(False))
    note_saved(answers=output, report=report)


def _from_a_person(trial: Any, photos: dict[str, Path], path: Path, page: bool, port: int) -> Any:
    from typica.storage.records import Records
    from typica.trials.visual.trial import PURPOSE, recorded

    with Records(path, PURPOSE, create=page) as records:
        if page:
            from typica.web import Server, desk_routes
            from typica.web.launch import open_in_browser
            from typica.web.operating import OperatorDeck

            with Server(
                desk_routes(OperatorDeck(trial, photos, records), records), port=port
            ) as server:
                note("Open this link, and press Ctrl-C here when you are done:")
                print(link := server.link(), flush=True)
                with open_in_browser(link):
                    server.wait()
        return {image: turns for image, turns in recorded(records).items() if image in photos}
