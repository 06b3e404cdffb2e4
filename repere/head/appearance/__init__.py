"""Cues beside the face embedding, valid within one show: clothes, head-and-shoulder templates and insets."""
