"""Detectors that draw a boundary around the good rows."""
