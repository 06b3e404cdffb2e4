# @package _global_
# Trains the packaged UBM and its thresholds.
defaults:
  - /system: paper
  - /verifier@system: ${system}

_target_: ebd.training.train_ubm.UbmTraining
manifest: ${data_root}/voices/manifest.csv
calibration: ${data_root}/passphrase/arabic/manifest.csv
