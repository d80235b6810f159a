"""The model file: a zip of JSON and `.npy` arrays. It never holds code."""

from typica.storage.archive import FORMAT_VERSION, load, save

__all__ = ["FORMAT_VERSION", "load", "save"]
