"""Experiments that measure systems on held-out data."""
