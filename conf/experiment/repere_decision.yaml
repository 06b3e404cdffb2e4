# @package _global_
# Train the bundled weights of the default, log-linear fusion.
_target_: repere.training.experiments.train.log_linear.LogLinearTraining
train: ${data_root}/studio/train
corpora:
  repere2012:
    timelines:
      - ${data_root}/repere2012/auto_speaker_diarization.mdtm
      - ${data_root}/repere2012/auto_overlaid_names.repere
    identified: ${data_root}/repere2012/auto_speaker_identification.repere
    reference: ${data_root}/repere2012/manual_speaker.mdtm
    frames: ${data_root}/repere2012/annotated_frames.uem
  repere2014:
    timelines:
      - ${data_root}/repere2014/auto_speaker.repere
      - ${data_root}/repere2014/auto_written.repere
      - ${data_root}/repere2014/auto_spoken.repere
    reference: ${data_root}/repere2014/reference.repere
    frames: ${data_root}/repere2014/frames.uem
