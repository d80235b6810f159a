"""Several images of one scene made into one: pan-sharpening, focus stacking and blending."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
