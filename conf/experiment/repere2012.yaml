# @package _global_
# Speaker identification, the co-occurrence rule and the supervised fusion on the test set of Bredin et al.
_target_: repere.training.experiments.evaluate.repere2012.Repere2012Evaluation
timelines:
  - ${data_root}/repere2012/auto_speaker_diarization.mdtm
  - ${data_root}/repere2012/auto_overlaid_names.repere
identified: ${data_root}/repere2012/auto_speaker_identification.repere
models: ${data_root}/repere2012/sid_models.lst
reference: ${data_root}/repere2012/manual_speaker.mdtm
frames: ${data_root}/repere2012/annotated_frames.uem
