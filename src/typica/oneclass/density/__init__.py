"""Detectors that estimate how probable a row is."""
