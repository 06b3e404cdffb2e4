"""Code that both verification systems use."""
