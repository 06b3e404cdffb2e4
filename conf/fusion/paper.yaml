_target_: repere.fusion.supervised.model.Supervised
