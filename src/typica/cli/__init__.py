"""The `typica` command. Each module under `commands` is one command, and imports lazily."""

import gc
import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

import typica
from typica.base.errors import InputError, MissingExtraError
from typica.cli import commands
from typica.cli.console import note, progress_shown

_MAIN_JOB = ("demo", "learn", "check", "show", "watch", "review")


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run one command and exit: 0 when it ran, 1 for `--fail`, 2 for bad input or usage."""
    for name in {"SIGTERM", "SIGHUP"} & vars(signal).keys():  # So that scratch files are removed.
        if signal.getsignal(signal.Signals[name]) != signal.SIG_IGN:  # As under nohup.
            signal.signal(signal.Signals[name], signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Sweeping the libraries' objects, as they load and at exit, would slow every short command.
    gc.set_threshold(*gc.get_threshold()[:2], 500)
    status = run(sys.argv[1:] if arguments is None else arguments)
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    try:
        with progress_shown():
            status = _app(arguments)(list(arguments), exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError:  # Cyclopts has printed it.
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has what it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, MissingExtraError, OSError) as error:
        note(f"typica: {error}")
        return 2
    except MemoryError:
        note("typica: out of memory. Use fewer rows or columns, or a larger machine.")
        return 2
    return status or 0


def _app(arguments: Sequence[str]) -> App:
    app = App(
        name="typica",
        help=typica.__doc__,
        version=typica.__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [name for name in names if name in arguments[:1]] or names:
        command = importlib.import_module(f"{commands.__name__}.{name}").command
        order = _MAIN_JOB.index(name) if name in _MAIN_JOB else len(_MAIN_JOB)
        app.command(command, name=name)
        app[name].sort_key = order
    return app
