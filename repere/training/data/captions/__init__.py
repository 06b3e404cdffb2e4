"""Labelled caption text, generated from templates or read from a corpus."""
