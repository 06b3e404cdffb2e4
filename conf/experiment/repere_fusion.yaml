# @package _global_
# Train the supervised fusion for a system's recognisers.
defaults:
  - /system: paper
  - /voice@settings.voice: ${system}
  - /face@settings.face: ${system}
  - /ocr@settings.ocr: ${system}

_target_: repere.training.experiments.train.supervised_fusion.SupervisedFusionTraining
train: ${data_root}/studio/train
