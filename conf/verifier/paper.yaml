_target_: ebd.common.options.Paper
