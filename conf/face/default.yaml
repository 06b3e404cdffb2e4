_target_: repere.head.options.FaceEmbedding
