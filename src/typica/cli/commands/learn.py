import typica
from typica.base.errors import InputError
from typica.base.files import check_outputs
from typica.cli.console import note_saved, show
from typica.cli.options import PLAINLY, Output, Reading


def command(
    good: list[str],
    /,
    *,
    output: Output,
    kind: str | None = None,
    false_alarms: float = 0.01,
    ignore: list[str] | None = None,
    id: str | None = None,
    type: list[str] | None = None,
    by: str | None = None,
    time: str | None = None,
    session: str | None = None,
    detector: str | None = None,
    backbone: str | None = None,
    align: bool = False,
    drop_suspects: bool = False,
    seed: int = 0,
    reading: Reading = PLAINLY,
) -> None:
    """Learn what normal looks like from good examples.

    Parameters
    ----------
    good
        Files, globs or folders of good examples; - is standard input.
    output
        The model file to write.
    kind
        The kind of data, where it is told wrongly.
    false_alarms
        The share of good items that check may flag.
    ignore
        A column to leave out. Can be repeated.
    id
        The column that names a row.
    type
        COLUMN=TYPE: number, category, boolean, date, text, id or time. Can be repeated.
    by
        Learn a separate normal for each value of this column.
    time
        The column that holds the time.
    session
        For logs: a regular expression that finds the key of a line's session.
    detector
        A one-class model in place of the default: svdd, ocsvm, knn, nnd, kcenters, gaussian,
        mixture, parzen, poisson, kmeans, lvq, som, typicality or bottleneck.
    backbone
        For photos: the pretrained network, by its name on huggingface.co or its folder.
    align
        For photos of parts in a fixture: register them, so that place matters too.
    drop_suspects
        Leave out the good items that look unlike the rest.
    seed
        Decides how items are held out for calibration.
    """
    pairs = [wish.rpartition("=") for wish in type or ()]
    if not all(column for column, _, _ in pairs):
        raise InputError("--type takes COLUMN=TYPE, as in --type zip=category.")
    check_outputs([output], typica.io.list_files(good, None))
    monitor = typica.learn(
        good,
        kind,
        false_alarms,
        ignore=ignore or (),
        id=id,
        type={column: wished for column, _, wished in pairs},
        by=by,
        time=time,
        session=session,
        detector=detector,
        backbone=backbone,
        align=align,
        drop_suspects=drop_suspects,
        seed=seed,
        **vars(reading),
    )
    monitor.save(output)
    show(monitor.page(pictures=False))
    note_saved(model=output)
