"""Training and evaluation of repere. Inference never imports this package."""
