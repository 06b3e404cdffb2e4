# @package _global_
# Learn the screen positions of each programme's name captions.
defaults:
  - /system: paper
  - /voice@settings.voice: ${system}
  - /face@settings.face: ${system}
  - /ocr@settings.ocr: ${system}

_target_: repere.training.experiments.train.positions.PositionTraining
train: ${data_root}/studio/train
