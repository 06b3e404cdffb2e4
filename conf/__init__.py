"""Hydra groups, installed as `avcore_conf`."""
