_target_: repere.speaker.options.VoiceEmbedding
network: ge2e
