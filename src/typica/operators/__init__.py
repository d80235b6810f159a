"""Neural operators: networks that map functions to functions, at any resolution (extra `torch`)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
