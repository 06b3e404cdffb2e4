"""Data types shared by all of repere. Imports neither torch nor any model."""
