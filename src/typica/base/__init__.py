"""Shared numerics, errors and file plumbing. Import from the modules; this file stays light."""
