_target_: repere.head.options.PaperFace
recognisers: [hog_ldml]
