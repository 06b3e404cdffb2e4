# @package _global_
# Evaluates the packaged default system on speakers outside its training data.
_target_: ebd.training.evaluation.two_checks.TwoCheckEvaluation
manifest: ${data_root}/passphrase/ravdess/manifest.csv
