"""Experiments that measure the error rates of a verification system under the paper's protocol."""
