"""Plain data rendered as one self-contained HTML page, or as text. It knows no method."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
