"""Diarization in two passes over the audio: segmentation, then the embedding of each segment."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pyannote.core import Segment

from avcore.dsp.constants import FRAME_RATE_HZ
from avcore.progress import Progress, ignore_progress
from repere.core.analysis import Sample, SpeakerOutput, VoiceSegments, build_timeline, find_overlaps
from repere.core.identity import Turn
from repere.core.thresholds import VoiceThresholds
from repere.speaker.base import AudioReader
from repere.speaker.embedding.clustering import label_segments
from repere.speaker.embedding.encoder import VoiceEncoder
from repere.speaker.embedding.overlap import label_remaining_speech
from repere.speaker.embedding.segmentation import Segmentation, Segmenter
from repere.speaker.embedding.segments import MIN_SEGMENT_FRAMES, estimate_continuity, find_segments
from repere.speaker.embedding.turns import group_into_turns
from repere.speaker.resegmentation import format_speaker_label


class EmbeddingDiarizer:
    """A `Diarizer` that finds overlapping speech, and describes each turn by the embeddings of `encoder`."""

    def __init__(
        self,
        encoder: VoiceEncoder,
        thresholds: VoiceThresholds,
        speech_threshold: float,
        max_pause_seconds: float,
        device: str,
    ) -> None:
        self._encoder, self._thresholds, self._max_pause_seconds = encoder, thresholds, max_pause_seconds
        self._segmenter = Segmenter(speech_threshold, device)

    def diarize(self, read_audio: AudioReader, progress: Progress = ignore_progress) -> SpeakerOutput:
        """Return the speaker turns of the recording, with the segments and mean embedding of each."""
        segmentation = self._segmenter.segment(read_audio())
        frame_ranges = find_segments(segmentation)
        if not len(frame_ranges):
            return SpeakerOutput(loudness=segmentation.loudness)
        segments = self._encoder.embed_segments(read_audio(), frame_ranges, progress)
        return build_speaker_output(
            segmentation, frame_ranges, segments, self._thresholds, self._max_pause_seconds
        )

    def extract_samples(self, read_audio: AudioReader, spans: Sequence[Segment]) -> list[Sample]:
        """Return a sample for each of `spans` that contains speech without overlap."""
        frame_ranges = find_segments(self._segmenter.segment(read_audio()))
        segment_spans = [Segment(start, end) for start, end in (frame_ranges / FRAME_RATE_HZ).tolist()]
        clipped_ranges = [
            (round(overlap.start * FRAME_RATE_HZ), round(overlap.end * FRAME_RATE_HZ), span_index)
            for span_index, _, overlap in find_overlaps(spans, segment_spans)
        ]
        rows = np.array(sorted(row for row in clipped_ranges if row[1] - row[0] >= MIN_SEGMENT_FRAMES))
        if not len(rows):
            return []
        segments = self._encoder.embed_segments(read_audio(), rows[:, :2], ignore_progress)
        return [
            Turn.from_segments(spans[span_index], "", segments[rows[:, 2] == span_index]).to_sample()
            for span_index in np.unique(rows[:, 2])
        ]


def build_speaker_output(
    segmentation: Segmentation,
    frame_ranges: np.ndarray,
    segments: VoiceSegments,
    thresholds: VoiceThresholds,
    max_pause_seconds: float,
) -> SpeakerOutput:
    """Return the turns of `segmentation`, given the embeddings `segments` of its `frame_ranges`."""
    labels = label_segments(segments, estimate_continuity(segmentation, frame_ranges), thresholds)
    labelled_ranges = np.concatenate(
        [np.column_stack([frame_ranges, labels]), label_remaining_speech(segmentation, frame_ranges, labels)]
    )
    turns = group_into_turns(
        labelled_ranges, len(segmentation.loudness), round(max_pause_seconds * FRAME_RATE_HZ)
    )
    spans = [Segment(start, end) for start, end in (turns[:, :2] / FRAME_RATE_HZ).tolist()]
    rows_by_turn = defaultdict(list)
    for turn_index, row, _ in find_overlaps(
        spans, [Segment(start, end) for start, end in segments.times.tolist()]
    ):
        if turns[turn_index, 2] == labels[row]:
            rows_by_turn[turn_index].append(row)
    segments_by_turn = {turn_index: segments[np.sort(rows)] for turn_index, rows in rows_by_turn.items()}
    return SpeakerOutput(
        timeline=build_timeline(zip(spans, map(format_speaker_label, turns[:, 2].tolist()), strict=True)),
        voice_embeddings={
            turn_index: turn_segments.compute_mean_embeddings()[0]
            for turn_index, turn_segments in segments_by_turn.items()
        },
        loudness=segmentation.loudness,
        voice_segments=dict(segments_by_turn.items()),
    )
