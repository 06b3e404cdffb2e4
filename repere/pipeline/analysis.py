"""From a media file to its `Analysis`. The video is decoded once, and the modalities are independent."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from pyannote.core import Segment

from avcore.concurrency import BackgroundTask, SerialExecutor, limit_threads
from avcore.dsp.constants import SAMPLE_RATE_HZ
from avcore.media.decoder import Media
from avcore.progress import Progress, ignore_progress
from repere.core.analysis import (
    Analysis,
    HeadOutput,
    Source,
    SpeakerOutput,
    SpokenOutput,
    WrittenOutput,
    build_spoken_timeline,
)
from repere.core.geometry import Box
from repere.head.base import FaceTracker
from repere.head.shot_detection import CutDetector
from repere.nlp.transcript import remove_overlaps
from repere.pipeline.cache import AnalysisCache
from repere.pipeline.models import ModelRegistry, get_model_ids
from repere.pipeline.subtitles.transcript import LanguageModels, read_subtitles
from repere.spoken.mentions import find_mentions
from repere.spoken.segments import select_segments_near_changes, split_turns
from repere.written.captions import classify_lines
from repere.written.line_parser import has_name_candidate
from repere.written.overlay.cues import ShowContext
from repere.written.positions import filter_captions_by_position, read_positions
from repere.written.tracking import TextTracker

ANALYSIS_FRAME_RATE_HZ = 15.0  # resolves the jaw motion of syllables
MAX_FRAME_SIDE_PIXELS = 1280
_MIN_DAMAGED_SPAN_SECONDS = 0.04


class ModalityOutputs(NamedTuple):
    """The output of each modality for one file."""

    speaker: SpeakerOutput
    head: HeadOutput
    written: WrittenOutput
    spoken: SpokenOutput


def analyse_media(
    media: Media,
    models: ModelRegistry,
    cache: AnalysisCache,
    progress: Progress = ignore_progress,
    uri: str | None = None,
) -> Analysis:
    """Return the analysis of `media`, computing what `cache` lacks. `uri` defaults to the file's stem."""
    settings = models.settings
    positions = read_positions(settings.ocr.positions) if settings.ocr.positions else {}
    source = Source(
        media.path.absolute(),
        media.duration_seconds,
        media.has_audio,
        media.has_video,
        get_model_ids(settings),
        cache.digest,
    )
    analysis = Analysis.from_outputs(
        *(_load_cached_outputs(cache) or run_modalities(media, models, cache, progress)),
        uri=uri or media.path.stem,
        source=source,
        voice_thresholds=settings.voice.get_thresholds(),
        face_thresholds=settings.face.thresholds,
    )
    return filter_captions_by_position(analysis, positions)


def run_modalities(
    media: Media, models: ModelRegistry, cache: AnalysisCache, progress: Progress
) -> ModalityOutputs:
    """Process the audio, faces and text of `media` on a thread each, skipping what `cache` holds."""

    def process_audio(progress: Progress) -> tuple[SpeakerOutput, SpokenOutput]:
        speaker = diarize_audio(media, models, cache, progress)
        exclusive = replace(speaker, timeline=remove_overlaps(speaker.timeline))  # Each word is read once.
        spoken = cache.load(SpokenOutput) or cache.store(
            transcribe_speech(media, models, exclusive, progress)
        )
        return speaker, spoken

    with limit_threads(3 if media.has_video else 1):
        # Before the audio thread starts, since two threads must not import at once.
        face_tracker, text_tracker = create_trackers(media, models, cache, read_text=True)
        with BackgroundTask(process_audio) as audio_task:
            cut_times, content_box = process_frames(
                media, face_tracker, text_tracker, audio_task.wrap_progress(progress)
            )
            head = _finalize_heads(media, models, cache, face_tracker, cut_times)
            lines = text_tracker.finish(media.video_end_seconds) if text_tracker else []
            speaker, spoken = audio_task.wait_for_result(progress)
    show = ShowContext(cut_times, content_box, media.video_end_seconds)
    written = (
        classify_lines(lines, show, models.name_extractor)
        if lines
        else WrittenOutput(content_box=content_box)
    )
    unread_scripts = text_tracker.unread_scripts if text_tracker else []
    written = cache.load(WrittenOutput) or cache.store(replace(written, unread_scripts=unread_scripts))
    return ModalityOutputs(speaker, head, written, spoken)


def diarize_audio(
    media: Media, models: ModelRegistry, cache: AnalysisCache, progress: Progress = ignore_progress
) -> SpeakerOutput:
    """Return the speaker turns of `media`, from `cache` if it holds them."""
    if cached := cache.load(SpeakerOutput):
        return cached
    output = models.diarizer.diarize(partial(_iter_audio_with_progress, media, progress), progress)
    return cache.store(replace(output, damaged_spans=_get_damaged_spans(media, "audio")))


def track_faces(
    media: Media, models: ModelRegistry, cache: AnalysisCache, progress: Progress = ignore_progress
) -> HeadOutput:
    """Return the clustered face tracks of `media`, from `cache` if it holds them. No text is read."""
    face_tracker, _ = create_trackers(media, models, cache, read_text=False)
    cut_times, _ = process_frames(media, face_tracker, None, progress)
    return _finalize_heads(media, models, cache, face_tracker, cut_times)


def transcribe_speech(
    media: Media, models: ModelRegistry, speaker_output: SpeakerOutput, progress: Progress = ignore_progress
) -> SpokenOutput:
    """Return the names that are said in the turns of `speaker_output`, from subtitles or else by ASR."""
    options, turns = models.settings.spoken, list(speaker_output.timeline.itersegments())
    if options.transcribe == "nothing" or not turns:
        return SpokenOutput()
    is_full_transcript = options.transcribe == "everything"
    language_models = LanguageModels(
        transcribe=lambda spans: models.transcriber.transcribe(media.iter_audio(), spans, progress),
        tag_words=lambda sentence: models.person_tagger.predict_word_probabilities(sentence).tolist(),
        find_names=lambda line: [extracted.name for extracted in models.name_extractor.extract_names([line])],
    )
    if options.subtitles and (transcript := read_subtitles(media, speaker_output, language_models)):
        words, mentions = transcript
    else:
        words = language_models.transcribe(
            split_turns(turns, speaker_output.loudness)
            if is_full_transcript
            else select_segments_near_changes(speaker_output.timeline, speaker_output.loudness)
        )
        mentions = list(find_mentions(words, turns, language_models.tag_words))
    return SpokenOutput(build_spoken_timeline(mentions), mentions, words if is_full_transcript else ())


def create_trackers(
    media: Media, models: ModelRegistry, cache: AnalysisCache, read_text: bool
) -> tuple[FaceTracker | None, TextTracker | None]:
    """Return a face tracker and, if `read_text`, a text tracker; None for one whose output `cache` holds."""
    if not media.has_video:
        return None, None
    face_tracker = None if cache.load(HeadOutput) else models.create_face_tracker()
    if not read_text or cache.load(WrittenOutput):
        return face_tracker, None
    settings = models.settings
    script_reader = settings.ocr.create_script_reader(settings.spoken.language)
    return face_tracker, TextTracker(
        models.ocr_engine, settings.written.shortest, has_name_candidate, script_reader
    )


def process_frames(
    media: Media, face_tracker: FaceTracker | None, text_tracker: TextTracker | None, progress: Progress
) -> tuple[list[float], Box]:
    """Give each frame of `media` to the trackers. Return the cut times, and the area inside black bars."""
    cut_detector, cut_times = CutDetector(), []
    has_tracker = face_tracker or text_tracker
    with SerialExecutor() as face_executor, SerialExecutor() as text_executor:
        for frame in media.iter_frames(ANALYSIS_FRAME_RATE_HZ, MAX_FRAME_SIDE_PIXELS) if has_tracker else ():
            if is_cut := cut_detector.detect_cut(frame):
                cut_times.append(frame.time_seconds)
            if face_tracker:
                face_executor.submit(face_tracker.process_frame, frame, is_cut)
            if text_tracker:
                text_executor.submit(text_tracker.process_frame, frame)
            progress("faces and text", frame.time_seconds, media.duration_seconds)
    return cut_times, cut_detector.active_area


def _load_cached_outputs(cache: AnalysisCache) -> ModalityOutputs | None:
    speaker, head = cache.load(SpeakerOutput), cache.load(HeadOutput)
    written, spoken = cache.load(WrittenOutput), cache.load(SpokenOutput)
    return (
        ModalityOutputs(speaker, head, written, spoken) if speaker and head and written and spoken else None
    )


def _finalize_heads(
    media: Media,
    models: ModelRegistry,
    cache: AnalysisCache,
    face_tracker: FaceTracker | None,
    cut_times: list[float],
) -> HeadOutput:
    if not face_tracker:
        return cache.load(HeadOutput) or cache.store(HeadOutput())
    tracks = face_tracker.finalize_tracks(media.video_end_seconds)
    output = HeadOutput(
        timeline=models.settings.face.cluster_tracks(tracks, models.settings.head),
        face_tracks={index: face_track for index, (_, face_track) in enumerate(tracks)},
        damaged_spans=_get_damaged_spans(media, "video"),
        cut_times=cut_times,
    )
    return cache.store(output)


def _get_damaged_spans(media: Media, stream_type: str) -> list[Segment]:
    return [
        Segment(start, max(end, start + _MIN_DAMAGED_SPAN_SECONDS))
        for start, end in media.damaged_spans.get(stream_type, ())
    ]


def _iter_audio_with_progress(media: Media, progress: Progress) -> Iterator[np.ndarray]:
    sample_count = 0
    for chunk in media.iter_audio():
        sample_count += len(chunk)
        progress("speech", sample_count / SAMPLE_RATE_HZ, media.duration_seconds)
        yield chunk
