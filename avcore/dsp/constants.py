"""The sample rate and the framing of the audio that every model takes."""

SAMPLE_RATE_HZ = 16_000
FRAME_RATE_HZ = 100  # feature frames per second
HOP_SAMPLES = SAMPLE_RATE_HZ // FRAME_RATE_HZ
WINDOW_SAMPLES = 400
