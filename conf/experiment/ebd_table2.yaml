# @package _global_
# Table II of Larcher et al.: the speaker GMM, and EBD without and with video-learnt synchronisation.
defaults:
  - /system: paper
  - /verifier@system: ${system}

_target_: ebd.training.evaluation.paper_tables.VideoSyncTable
manifest: ${data_root}/passphrase/grid/manifest.csv
ubm: shipped # grid has no second group to train a UBM on
