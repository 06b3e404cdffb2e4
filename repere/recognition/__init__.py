"""Scoring of voice and face probes against a gallery: S1, S2, H1, H2 and the embedding recognisers."""
