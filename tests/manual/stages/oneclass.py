import runpy
from pathlib import Path

stage = runpy.run_path(str(Path(__file__).with_name("tables.py")))["stage"]
