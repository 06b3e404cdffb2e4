"""The assignment of caption names to voices and faces, by caption and then over the whole show."""
