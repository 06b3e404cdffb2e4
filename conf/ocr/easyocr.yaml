_target_: repere.written.options.OcrOptions
engine: easyocr
