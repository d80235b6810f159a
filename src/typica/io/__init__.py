"""Tables as people save them, read the same way for every command; and tables written safely."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
