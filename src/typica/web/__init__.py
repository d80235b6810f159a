"""Local pages (extra `web`): a guarded server, and a desk that shows items and records verdicts."""

import lazy_loader

from typica.base.errors import require

require("fastapi", "web")
require("uvicorn", "web")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
