"""Manifests, corpora and the training examples derived from them."""
