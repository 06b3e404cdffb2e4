# @package _global_
# Tables 1 to 4 of Bredin et al. ecapa, facenet and easyocr are the default system with one model replaced.
defaults:
  - /voice@systems.paper.voice: paper
  - /face@systems.paper.face: paper
  - /ocr@systems.paper.ocr: paper
  - /voice@systems.default.voice: default
  - /voice@systems.ecapa.voice: ecapa
  - /face@systems.facenet.face: facenet
  - /ocr@systems.easyocr.ocr: easyocr

_target_: repere.training.experiments.evaluate.paper_tables.PaperTables
train: ${data_root}/studio/train
test: ${data_root}/studio/test
faces: ${data_root}/faces
