_target_: repere.speaker.options.VoiceEmbedding
network: campplus
