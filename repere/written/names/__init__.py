"""The learned tagger of caption text: its tokens, features and network."""
