"""Experiment infrastructure shared by both products. Inference code never imports this package."""
