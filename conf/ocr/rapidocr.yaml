_target_: repere.written.options.OcrOptions
