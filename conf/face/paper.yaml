_target_: repere.head.options.PaperFace
