"""The features of the log-linear model. Each module computes one group, without side effects."""
