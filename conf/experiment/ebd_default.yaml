# @package _global_
# Evaluates the default system on clean and degraded channels, refitted for each client group.
_target_: ebd.training.evaluation.two_checks.TwoCheckEvaluation
manifest: ${data_root}/passphrase/arabic/manifest.csv
refit: true
