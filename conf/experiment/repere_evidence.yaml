# @package _global_
# Ablate the default fusion's feature groups, on held-out programmes and shows.
defaults:
  - repere_decision
  - _self_

_target_: repere.training.experiments.evaluate.evidence_ablation.EvidenceAblation
test: ${data_root}/studio/test
