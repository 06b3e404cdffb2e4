"""Speaker embedding networks."""
