"""Summaries by sentence extraction: each sentence's score is a weighted sum of named heuristics."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
