# @package _global_
# Table I of Larcher et al.: the speaker GMM, and EBD with 5, 10 and 20 states.
defaults:
  - /system: paper
  - /verifier@system: ${system}

_target_: ebd.training.evaluation.paper_tables.StateCountTable
manifest: ${data_root}/passphrase/arabic/manifest.csv
states: ${oc.select:system.states,[5,10,20]}
