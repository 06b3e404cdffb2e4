from functools import cache

import numpy as np
import pytest
from demo_media import read_audio, slice_audio
from pyannote.core import Segment

from repere.core.analysis import VoiceSegments, iter_labels, normalize_rows
from repere.core.thresholds import VoiceThresholds
from repere.nlp.transcript import remove_overlaps
from repere.speaker.embedding.clustering import label_segments
from repere.speaker.embedding.segmentation import Segmenter
from repere.speaker.embedding.turns import group_into_turns
from repere.speaker.options import SpeakerOptions, VoiceEmbedding


@cache
def build_diarizer(network):
    return VoiceEmbedding(network=network).build_diarizer(SpeakerOptions(), "cpu")


def test_two_people_who_talk_at_once_both_have_turns(demo_clip, voice_model):
    samples, mixture = read_audio(demo_clip), np.zeros(11 * 16_000, np.float32)
    mixture[: 5 * 16_000] += slice_audio(samples, 7.6, 12.6)
    mixture[3 * 16_000 :] += slice_audio(samples, 13.4, 21.4)
    timeline = build_diarizer(voice_model).diarize(lambda: [mixture]).timeline
    assert len(timeline.labels()) == 2
    assert timeline.get_overlap().crop(Segment(3, 5)).duration() > 1.4
    assert timeline.get_overlap().duration() < 2.5
    exclusive = remove_overlaps(timeline)
    assert not exclusive.get_overlap()
    assert exclusive.get_timeline().duration() == pytest.approx(timeline.get_timeline().duration())


def test_a_turn_of_one_second_between_those_of_another_speaker_is_found(demo_clip, voice_model):
    samples, pause = read_audio(demo_clip), np.zeros(3200, np.float32)
    chunks = [
        slice_audio(samples, 2.2, 7),
        pause,
        slice_audio(samples, 7.4, 8.6),
        pause,
        slice_audio(samples, 22, 26),
    ]
    turns = list(iter_labels(build_diarizer(voice_model).diarize(lambda: chunks).timeline))
    assert [label for _, label in turns] == ["speaker#1", "speaker#2", "speaker#1"]
    assert tuple(turns[1][0]) == pytest.approx((5.0, 6.2), abs=0.3)


@pytest.mark.parametrize("sample_count", [159, 160_000, 160_161, 250_000])
def test_segmentation_does_not_depend_on_the_chunk_size(demo_clip, sample_count):
    samples, segmenter = read_audio(demo_clip)[:sample_count], Segmenter(0.6, "cpu")
    whole, chunked = segmenter.segment([samples]), segmenter.segment(np.array_split(samples, 37))
    np.testing.assert_array_equal(whole.speaker_counts, chunked.speaker_counts)
    padded = np.pad(samples, (240, 0))
    expected = [
        np.sqrt(np.square(padded[start : start + 400]).mean()) for start in range(0, sample_count - 159, 160)
    ]
    np.testing.assert_allclose(chunked.loudness, expected, atol=1e-6)


@pytest.mark.parametrize(("change_distance", "speaker_count"), [(0.25, 2), (0.5, 1)])
def test_embeddings_find_a_change_that_segmentation_missed(change_distance, speaker_count):
    embeddings = np.repeat(np.float32([[1.0, 0.0], [0.6, 0.8]]), 4, axis=0)  # at a cosine distance of 0.4
    segments = VoiceSegments(2.0 * np.arange(8)[:, None] + [0, 2], embeddings, embeddings)
    labels = label_segments(segments, np.ones(8), VoiceThresholds(change_distance=change_distance))
    assert len(set(labels)) == speaker_count


def test_planted_speakers_are_recovered_over_several_blocks():
    rng = np.random.default_rng(0)
    expected = np.repeat(rng.integers(40, size=1200), 4)
    voices = normalize_rows(rng.normal(size=(40, 64)))
    embeddings = normalize_rows(voices[expected] + 0.05 * rng.normal(size=(len(expected), 64))).astype(
        np.float32
    )
    segments = VoiceSegments(2.0 * np.arange(len(expected))[:, None] + [0, 2], embeddings, embeddings)
    labels = label_segments(segments, np.full(len(expected), 0.8), VoiceThresholds())
    assert len(set(zip(labels, expected, strict=True))) == len(set(labels)) == 40


def test_a_turn_spans_a_pause_and_an_overlap_but_not_another_turn():
    ranges = np.array([[100, 300, 0], [400, 900, 0], [600, 700, 1], [900, 1000, 1], [1000, 1200, 0]])
    assert group_into_turns(ranges, 2000, max_pause_frames=150).tolist() == [
        [90, 900, 0],
        [600, 700, 1],
        [900, 1000, 1],
        [1000, 1215, 0],
    ]
