from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

import typica
from typica.base.errors import InputError
from typica.base.files import check_outputs
from typica.cli.console import note, note_saved, show
from typica.cli.options import Output

command = App(name="operator", help="Make data for, train and use a neural operator.")


@command.command
def generate(
    problem: Literal["burgers", "darcy", "navier-stokes"],
    /,
    *,
    output: Output,
    samples: int = 1000,
    resolution: int | None = None,
    viscosity: float | None = None,
    time: float | None = None,
    frames: int | None = None,
    seed: int = 0,
) -> None:
    """Solve a PDE for random inputs, and write the arrays x and y as a .npz file.

    Parameters
    ----------
    resolution
        Points along each axis; by default 256, 85 and 64 for the three problems.
    viscosity
        By default 0.1 for Burgers and 0.001 for Navier-Stokes.
    time
        How far to solve; by default 1 for Burgers and 10 for Navier-Stokes.
    frames
        For Navier-Stokes: how many states to keep; by default 10.
    """
    import inspect

    from typica.operators.files import write_fields

    check_outputs([output])
    make = getattr(typica.operators.pdes, problem.replace("-", "_"))
    wished = {"resolution": resolution, "viscosity": viscosity, "time": time, "frames": frames}
    settings = {name: value for name, value in wished.items() if value is not None}
    for name in settings.keys() - inspect.signature(make).parameters.keys():
        raise InputError(f"--{name} does not apply to {problem}. Leave it out.")
    x, y = make(samples, seed=seed, **settings)
    write_fields(output, x=x, y=y)
    note_saved(data=output)


@command.command
def train(
    data: Path,
    /,
    *,
    output: Output,
    max_seconds: float | None = None,
    epochs: int | None = None,
    ndim: int | None = None,
    modes: int | None = None,
    width: int = 32,
    layers: int = 4,
    loss: Literal["l2", "h1"] = "l2",
    dtype: Literal["float32", "bfloat16", "float64"] = "float32",
    checkpoint: Path | None = None,
    seed: int = 0,
    report: Path | None = None,
) -> None:
    """Learn y from x, and measure the error on held-out samples.

    Parameters
    ----------
    data
        A .npz file with x and y, shaped (samples, *grid), and points if there is no grid.
    max_seconds
        The time budget; 60 where --epochs is not given either.
    ndim
        The number of grid axes, needed where x has a last axis of channels.
    checkpoint
        A file that is written while training, from which the same command resumes.
    report
        Write truth, prediction and error as one HTML file.
    """
    from typica.monitor.surrogate import Surrogate
    from typica.operators.files import read_fields

    check_outputs([output, report, checkpoint], [data])
    fields = read_fields(data, "x", "y")
    regressor = typica.operators.OperatorRegressor(
        max_seconds=60 if max_seconds is None and epochs is None else max_seconds,
        epochs=epochs,
        ndim=ndim,
        n_modes=modes,
        hidden_channels=width,
        n_layers=layers,
        loss=loss,
        dtype=dtype,
        checkpoint=checkpoint,
        random_state=seed,
    )
    surrogate, held_out = Surrogate.train(regressor, **fields)
    typica.storage.save(surrogate, output)
    _tell(surrogate, held_out, report, held_out=True)
    note_saved(model=output, report=report)


@command.command
def predict(
    model: Path,
    data: Path,
    /,
    *,
    output: Output | None = None,
    resolution: Annotated[list[int] | None, Parameter(consume_multiple=True)] = None,
    report: Path | None = None,
) -> None:
    """Predict y for each x, and warn of inputs that are unlike the training inputs.

    Parameters
    ----------
    data
        A .npz file with x, at any resolution, or a .npy file. If it has y, the error is measured.
    output
        A .npz file for y and, for each sample, whether its input is familiar.
    resolution
        The output's points along each axis; by default the input's.
    report
        Write truth, prediction and error as one HTML file.
    """
    from typica.monitor.surrogate import Surrogate
    from typica.operators.files import read_fields, write_fields

    check_outputs([output, report], [model, data])
    surrogate = typica.storage.load(model, Surrogate)
    prediction = surrogate.predict(**read_fields(data, "x"), output_shape=resolution)
    if output is not None:
        write_fields(output, y=prediction.y, familiar=prediction.familiar)
    _tell(surrogate, prediction, report)
    if count := prediction.findings.flagged_count:
        note(
            f"Warning: {count:,} of {len(prediction.y):,} inputs are unlike the training inputs; "
            "chance explains about 1 in 100."
        )
    note_saved(predictions=output, report=report)


def _tell(surrogate: Any, prediction: Any, report: Path | None, held_out: bool = False) -> None:
    from typica.monitor.surrogate.page import prediction_page

    if report is not None:
        typica.report.write_page(prediction_page(surrogate, prediction, True, held_out), report)
    show(prediction_page(surrogate, prediction, False, held_out))
