_target_: repere.speaker.options.VoiceEmbedding
network: ecapa
