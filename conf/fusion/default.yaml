_target_: repere.fusion.log_linear.model.LogLinearFusion
