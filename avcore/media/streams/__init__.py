"""Selection, timing and conversion of the streams of a recording."""
