# @package _global_
# Evaluates one configuration of the paper's system under its protocol; intended for sweeps.
defaults:
  - /system: paper
  - /verifier@system: ${system}

_target_: ebd.training.evaluation.schmm.SchmmEvaluation
manifest: ${data_root}/passphrase/arabic/manifest.csv
