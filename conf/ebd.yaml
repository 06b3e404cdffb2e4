# The fields and their defaults are in ebd/settings.py.
defaults:
  - _self_
  - system: default
  - verifier@system: ${system}

_target_: ebd.settings.Settings
