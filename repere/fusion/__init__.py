"""Fusions, which map an `Analysis` to the identities of its people."""
