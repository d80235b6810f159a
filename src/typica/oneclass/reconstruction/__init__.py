"""Detectors that rebuild a row from a few prototypes, and measure what is left over."""
