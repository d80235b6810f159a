"""Blending: what each of several aligned images shows best, in one."""
