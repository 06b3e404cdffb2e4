"""Speech regions from VAD probabilities."""

import numpy as np

from repere.speaker.vad import find_speech_regions


def test_speech_regions_bridge_short_pauses_and_drop_short_uncertain_regions():
    probabilities = np.repeat(
        [0, 0.99, 0, 0.99, 0, 0.7, 0, 0.3, 0, 0.99], repeats=[50, 100, 10, 100, 50, 40, 50, 200, 50, 30]
    )
    assert find_speech_regions(probabilities, 0.6) == [(50, 260), (650, 680)]
