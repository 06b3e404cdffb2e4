"""Spoken names: speech recognition (ASR), and the person names in the transcript."""
