_target_: repere.head.options.PaperFace
recognisers: [dct_svm]
