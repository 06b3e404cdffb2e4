_target_: repere.speaker.options.PaperVoice
