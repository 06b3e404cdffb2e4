# @package _global_
# Fine-tune a speaker embedding network on your own recordings.
defaults:
  - /voice: default

_target_: repere.training.experiments.train.fine_tuning.VoiceFineTuning
manifest: ${data_root}/voices/manifest.csv
