"""The training and evaluation experiments of ebd. Inference never imports this package."""
