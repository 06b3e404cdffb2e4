"""Argument parsing, console output and setting overrides, shared by the commands."""
