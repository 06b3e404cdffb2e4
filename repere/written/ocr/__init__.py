"""OCR engines, which detect and recognize lines of text in an image."""
