_target_: repere.speaker.options.PaperVoice
recognisers: [gmm_ubm]
