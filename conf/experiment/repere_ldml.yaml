# @package _global_
# Train the LDML metric of H2.
_target_: repere.training.experiments.train.ldml.LdmlTraining
manifest: ${data_root}/faces
