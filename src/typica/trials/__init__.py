"""Tests of machines against people: imitation games, the visual Turing test, and games."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
