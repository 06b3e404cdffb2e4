_target_: repere.spoken.options.SpokenOptions
