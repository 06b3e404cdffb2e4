# @package _global_
# Every speaker recogniser on the same trials.
defaults:
  - /voice@systems.gsv_svm: gsv_svm
  - /voice@systems.gmm_ubm: gmm_ubm
  - /voice@systems.ge2e: ge2e
  - /voice@systems.campplus: campplus
  - /voice@systems.ecapa: ecapa

_target_: repere.training.experiments.evaluate.recognisers.VoiceComparison
manifest: ${data_root}/voices/manifest.csv
