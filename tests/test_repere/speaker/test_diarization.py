"""The behaviour that every `Diarizer` must have."""

import numpy as np
import pytest
from demo_media import read_audio, slice_audio

from repere.core.analysis import iter_labels
from repere.speaker.options import PaperVoice, SpeakerOptions, VoiceEmbedding


@pytest.fixture(scope="module", params=["campplus", "ge2e", "paper"])
def diarizer(request):
    if request.param == "campplus":
        request.getfixturevalue("requires_campplus")
    options = PaperVoice() if request.param == "paper" else VoiceEmbedding(network=request.param)
    return options.build_diarizer(SpeakerOptions(), "cpu")


def test_speaker_change_is_detected_without_a_pause(demo_clip, diarizer):
    samples = read_audio(demo_clip)
    chunks = [slice_audio(samples, 8.0, 12.0), slice_audio(samples, 13.5, 18.0)]
    timeline = diarizer.diarize(lambda: chunks).timeline
    assert len(timeline.labels()) == 2
    assert timeline.label_timeline("speaker#2")[0].start == pytest.approx(4, abs=0.4)


def test_two_turns_of_one_voice_have_the_same_label(demo_clip, diarizer):
    samples = read_audio(demo_clip)
    chunks = [slice_audio(samples, 2, 7), np.zeros(48_000, np.float32), slice_audio(samples, 21.8, 26.5)]
    assert [label for _, label in iter_labels(diarizer.diarize(lambda: chunks).timeline)] == ["speaker#1"] * 2


def test_empty_audio_has_no_turns(diarizer):
    output = diarizer.diarize(list)
    assert not output.timeline
    assert output.loudness.shape == (0,)
