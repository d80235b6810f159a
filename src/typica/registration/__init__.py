"""Symmetric registration of 2-D and 3-D images: swapping the two gives the inverse map."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
