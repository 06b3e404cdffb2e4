# @package _global_
# Fine-tune a face embedding network on your own photographs.
defaults:
  - /face: default

_target_: repere.training.experiments.train.fine_tuning.FaceFineTuning
manifest: ${data_root}/faces
