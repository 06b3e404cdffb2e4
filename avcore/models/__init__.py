"""Models that both products share, and the loading of pretrained weights."""
