_target_: repere.fusion.cooccurrence.Cooccurrence
