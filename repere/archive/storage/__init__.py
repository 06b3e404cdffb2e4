"""The files under `DIR/.repere`: their layout, their schemas and their lock."""
