# @package _global_
# Train the SVMs of S1 and H1 and store them in a gallery, so that identify need not fit them.
_target_: repere.training.experiments.train.svms.SvmTraining
