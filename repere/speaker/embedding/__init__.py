"""Diarization by neural segmentation and speaker embeddings, with overlapping speech."""
