_target_: repere.fusion.supervised.Supervised
