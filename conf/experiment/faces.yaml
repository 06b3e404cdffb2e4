# @package _global_
# Every face recogniser on the same trials.
defaults:
  - /face@systems.dct_svm: dct_svm
  - /face@systems.hog_ldml: hog_ldml
  - /face@systems.dlib: dlib
  - /face@systems.facenet: facenet

_target_: repere.training.experiments.evaluate.recognisers.FaceComparison
manifest: ${data_root}/faces
