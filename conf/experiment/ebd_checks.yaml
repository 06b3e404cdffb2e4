# @package _global_
# Trains the packaged weights and thresholds of the default system.
_target_: ebd.training.train_two_checks.TwoCheckTraining
manifest: ${data_root}/voices/manifest.csv
calibration: ${data_root}/passphrase/arabic/manifest.csv
