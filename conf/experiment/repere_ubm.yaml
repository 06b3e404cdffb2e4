# @package _global_
# Train the bundled UBM, gender models and SVM impostors of SD, S1 and S2.
_target_: repere.training.experiments.train.ubm.UbmTraining
manifest: ${data_root}/voices/manifest.csv
