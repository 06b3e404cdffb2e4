_target_: ebd.common.options.TwoChecks
