"""The supervised fusion of Bredin et al., 4.1."""
