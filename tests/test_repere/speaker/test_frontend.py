"""Streaming feature extraction."""

import numpy as np
import torch
from demo_media import read_audio

from avcore.models.voice.ge2e import GE2E
from repere.speaker.frontend import AudioFrontend


def test_features_do_not_depend_on_chunk_sizes(demo_clip):
    samples, compute_features = read_audio(demo_clip), GE2E().compute_features
    frontend = AudioFrontend(compute_features, 0.6, "cpu")
    unchunked, chunked = map(frontend.extract_features, ([samples], np.array_split(samples, 777)))
    assert torch.equal(unchunked.features, chunked.features)
    assert torch.equal(unchunked.energy, chunked.energy)
    assert unchunked.speech_regions == chunked.speech_regions
    torch.testing.assert_close(
        (unchunked.features[2:], unchunked.energy[2:]), compute_features(torch.from_numpy(samples[80:]))
    )
