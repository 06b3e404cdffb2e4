"""The default fusion: constrained name propagation, then a log-linear model over candidate names."""
