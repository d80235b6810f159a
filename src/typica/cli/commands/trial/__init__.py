import importlib
import pkgutil

from cyclopts import App

command = App(name="trial", help="Test machines against people.")
for module in pkgutil.iter_modules(__path__):
    command.command(importlib.import_module(f"{__name__}.{module.name}").command, name=module.name)
