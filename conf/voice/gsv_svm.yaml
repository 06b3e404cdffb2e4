_target_: repere.speaker.options.PaperVoice
recognisers: [gsv_svm]
