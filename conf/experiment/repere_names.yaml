# @package _global_
# Train the tagger that finds names and roles in caption text.
_target_: repere.training.experiments.train.caption_names.CaptionNameTraining
captions: ${data_root}/captions.jsonl
