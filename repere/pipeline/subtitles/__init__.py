"""Subtitles as a replacement for transcription: their sources, their text, and their alignment to speech."""
