# The fields and their defaults are in repere/settings.py.
defaults:
  - _self_
  - system: default
  - voice: ${system}
  - face: ${system}
  - ocr: ${system}
  - spoken: ${system}
  - fusion: ${system}

_target_: repere.settings.Settings
