"""Atomic writes, versioned file formats, text input and hashing."""
