"""Audio and video decoding."""
