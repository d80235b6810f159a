"""Write docs/api.md from the docstrings: `python docs/make_api.py`."""

import importlib
import inspect
from pathlib import Path

PACKAGES = (
    *("", ".io", ".calibration", ".storage", ".oneclass", ".modes", ".hebbian", ".similarity"),
    *(".rules", ".induction", ".registration", ".fusion", ".operators", ".summary", ".phonetics"),
    *(".agents", ".trials"),
)
OPENING = """# API reference

Every public name, with its arguments and the first line of its docstring. `help(name)` has the rest.
`python docs/make_api.py` writes this page.
"""


def call(name, function):
    if inspect.isclass(function) and issubclass(function, str):  # It has no signature to read.
        return f"`{name}`"
    words, starred = [], False
    for argument in inspect.signature(function).parameters.values():
        stars = {argument.VAR_POSITIONAL: "*", argument.VAR_KEYWORD: "**"}.get(argument.kind, "")
        if argument.kind == argument.KEYWORD_ONLY and not starred:
            words.append("*")
        starred |= argument.kind in (argument.KEYWORD_ONLY, argument.VAR_POSITIONAL)
        plain = isinstance(argument.default, None | int | float | str | tuple)
        default = f"={argument.default!r}" if plain else "=..."
        if argument.name != "self":
            words.append(stars + argument.name + default * (argument.default is not argument.empty))
    return f"`{name}({', '.join(words)})`"


def line(name, thing, indent=""):
    summary = (inspect.getdoc(thing) or "").partition("\n")[0].replace(" [1]_", "")
    written = summary and not summary.startswith(f"{name}(")  # Not a dataclass's own.
    return f"{indent}- {call(name, thing)}" + f": {summary}" * bool(written)


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("typica")


def reference():
    lines = [OPENING]
    for package in (importlib.import_module(f"typica{suffix}") for suffix in PACKAGES):
        lines += [f"## {package.__name__}", ""]
        for name in sorted(package.__all__):
            thing = getattr(package, name)
            if inspect.isclass(thing) and issubclass(thing, Exception):
                lines.append(f"- `{name}`: {inspect.getdoc(thing).splitlines()[0]}")
            elif callable(thing) and is_ours(thing):
                lines.append(line(name, thing))
                for method_name, method in inspect.getmembers(thing, inspect.isroutine):
                    public = callable(method) and not method_name.startswith("_")
                    if public and is_ours(method) and method.__doc__:
                        lines.append(line(method_name, method, "  "))
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference())
