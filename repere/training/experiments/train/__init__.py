"""Experiments that train a component and write it to a file."""
