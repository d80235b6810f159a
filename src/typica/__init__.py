"""Learn what normal looks like from good examples, flag what is unlike them, and say why."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
