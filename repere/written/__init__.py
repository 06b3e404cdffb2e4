"""Written names: detection, tracking and OCR of overlaid text, and extraction of the names in captions."""
