"""The CMU Pronouncing Dictionary, and a letter-to-sound model for the words that it lacks."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
