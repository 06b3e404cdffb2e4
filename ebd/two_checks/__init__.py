"""The default system, which combines a speaker check and a phrase check."""
