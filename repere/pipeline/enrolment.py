"""Gallery samples of named people, from annotated shows, photographs and recordings."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from avcore.errors import FileError
from avcore.io.hashing import compute_file_digest
from avcore.media.decoder import Media
from avcore.media.frame import downscale_image
from avcore.progress import Progress, ignore_progress
from repere.core.analysis import Analysis, Sample, SpokenOutput, WrittenOutput, find_overlaps, iter_labels
from repere.core.identity import Track, get_tracks, get_turns, group_by_cluster
from repere.core.names import is_anonymous, to_display_name
from repere.fusion.log_linear.active_speaker import CONFIDENT_SPEAKING_SCORE, ActiveSpeakerScorer
from repere.gallery.store import Gallery, GalleryEntry
from repere.head.face import Face
from repere.pipeline.analysis import diarize_audio, track_faces
from repere.pipeline.cache import AnalysisCache
from repere.pipeline.models import (
    ModelRegistry,
    get_compatible_model_ids,
    get_model_registry,
    get_sample_model_ids,
)
from repere.pipeline.naming import StrPath
from repere.settings import Settings

_PHOTOGRAPH_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff"}
_MAX_PHOTOGRAPH_PIXELS = 80_000_000
_PHOTOGRAPH_SIDE_PIXELS = 2048
_MIN_FACE_SCORE = 0.9
_MIN_MAIN_CLUSTER_FRACTION = 0.85  # of the time in one person's recording; the rest may be clustering errors
_MIN_SPEECH_SECONDS = 1.5
_MIN_REFERENCE_OVERLAP_FRACTION = 0.8  # of a track, for a reference head to be its candidate
_MIN_CONCURRENT_FRACTION = 0.5  # of a track, for another track to be on screen with it


class _NamedSample(NamedTuple):
    name: str
    modality: str
    sample: Sample


def enrol(
    gallery: StrPath | Gallery,
    name: str,
    files: StrPath | Iterable[StrPath],
    settings: Settings | None = None,
) -> None:
    """Add a person to a gallery.

    Args:
        gallery: A gallery or its path. It is created if necessary.
        name: The person's name.
        files: Photographs and recordings of that person alone.
        settings: The models that make the samples; by default, `Settings()`.

    Raises:
        FileError: A file cannot be read, or holds nobody or several people. Nothing is added then.
    """
    models, name = get_model_registry(settings or Settings()), to_display_name(name)
    paths = [files] if isinstance(files, str | PathLike) else files
    entries = [entry for path in paths for entry in extract_file_entries(Path(path), name, models)]
    if not isinstance(gallery, Gallery):
        gallery = Gallery(gallery, create=True)
    gallery.add_entries(entries, get_compatible_model_ids(models.settings))


def extract_show_entries(
    media: Media,
    reference: Analysis,
    models: ModelRegistry,
    cache_directory: Path | None = None,
    progress: Progress = ignore_progress,
) -> list[GalleryEntry]:
    """Return entries for the turns that `reference` names in `media`, less overlaps, and its face tracks.

    A face track whose name is ambiguous is left out.
    """
    cache = AnalysisCache(cache_directory, media.path, models.settings)
    single_speaker = reference.speaker.extrude(reference.speaker.get_overlap())
    names_by_span = {span: name for span, name in iter_labels(single_speaker) if not is_anonymous(name)}
    voices = models.diarizer.extract_samples(media.iter_audio, list(names_by_span)) if names_by_span else []
    samples = [_NamedSample(names_by_span[sample.span], "speaker", sample) for sample in voices]
    if reference.head:
        analysis = _analyse_voices_and_faces(media, models, cache, progress)
        tracks, scorer = get_tracks(analysis), ActiveSpeakerScorer(analysis.loudness)
        samples += [
            _NamedSample(name, "head", track.to_sample())
            for track, name in assign_reference_names(tracks, reference, scorer)
        ]
    return _build_entries(samples, media.path, models)


def assign_reference_names(
    tracks: list[Track], reference: Analysis, scorer: ActiveSpeakerScorer
) -> Iterator[tuple[Track, str]]:
    """Yield each of `tracks` that can be tied to one named head of `reference`, with that name.

    A reference has no boxes. Where it lists several heads, a track is tied by `scorer`'s active-speaker
    score, by the shots in which its cluster is alone, or by elimination.
    """
    spans = [track.span for track in tracks]
    heads, turns = list(iter_labels(reference.head)), list(iter_labels(reference.speaker))
    overlap_seconds: list[dict[str, float]] = [defaultdict(float) for _ in tracks]
    for index, head_index, overlap in find_overlaps(spans, [span for span, _ in heads]):
        overlap_seconds[index][heads[head_index][1]] += overlap.duration
    candidates = [
        {
            name
            for name, seconds in by_name.items()
            if seconds > _MIN_REFERENCE_OVERLAP_FRACTION * span.duration
        }
        for span, by_name in zip(spans, overlap_seconds, strict=True)
    ]
    concurrent_tracks = defaultdict(list)
    for index, other_index, overlap in find_overlaps(spans, spans):
        if index != other_index and overlap.duration > _MIN_CONCURRENT_FRACTION * spans[index].duration:
            concurrent_tracks[index].append(other_index)

    assigned_names = {
        index: min(names)
        for index, names in enumerate(candidates)
        if len(names) == 1 and not concurrent_tracks[index]
    }
    speaking_pairs = {
        (index, turns[turn_index][1])
        for index, turn_index, overlap in find_overlaps(spans, [span for span, _ in turns])
        if (scorer.score_track(tracks[index].face, overlap) or 0) > CONFIDENT_SPEAKING_SCORE
    }
    names_by_cluster = defaultdict(set)
    for index, name in assigned_names.items():
        names_by_cluster[tracks[index].cluster].add(name)
    supported_names = [
        {
            name
            for name in names
            if (index, name) in speaking_pairs or name in names_by_cluster[tracks[index].cluster]
        }
        for index, names in enumerate(candidates)
    ]
    for index, names in enumerate(supported_names):
        if len(names) == 1 and not any(names <= supported_names[other] for other in concurrent_tracks[index]):
            assigned_names.setdefault(index, min(names))
    for index, names in enumerate(candidates):  # By elimination, if every listed head has a track.
        unassigned_names = names - {assigned_names.get(other) for other in concurrent_tracks[index]}
        if len(unassigned_names) == 1 and len(names) == len(concurrent_tracks[index]) + 1:
            assigned_names.setdefault(index, min(unassigned_names))
    return ((tracks[index], name) for index, name in assigned_names.items() if not is_anonymous(name))


def extract_file_entries(
    path: Path, name: str, models: ModelRegistry, progress: Progress = ignore_progress
) -> list[GalleryEntry]:
    """Return entries for `name` from the photograph or recording at `path`; refuse one of several people."""
    if path.suffix.lower() in _PHOTOGRAPH_SUFFIXES:
        rgb = read_photograph(path)
        faces = detect_confident_faces(rgb, models)
        if len(faces) != 1:
            raise FileError(path, f"shows {len(faces) or 'no'} faces; crop it to that of {name}")
        sample = models.face_encoder.extract_sample(faces[0], rgb)
        return _build_entries([_NamedSample(name, "head", sample)], path, models)
    media = Media.open(path, models.settings.stream_selection)
    cache = AnalysisCache(None, path, models.settings)
    analysis = _analyse_voices_and_faces(media, models, cache, progress)
    samples: list[_NamedSample] = []
    for modality, members, noun in (
        ("speaker", get_turns(analysis), "voices"),
        ("head", get_tracks(analysis), "faces"),
    ):
        clusters = group_by_cluster(members)
        seconds = [sum(member.span.duration for member in cluster) for cluster in clusters]
        if clusters and max(seconds) < _MIN_MAIN_CLUSTER_FRACTION * sum(seconds):
            raise FileError(
                path, f"holds {len(clusters)} {noun}; give a part with {name} alone, or --reference"
            )
        if clusters and (modality == "head" or max(seconds) >= _MIN_SPEECH_SECONDS):
            main_cluster = clusters[int(np.argmax(seconds))]
            samples += [_NamedSample(name, modality, member.to_sample()) for member in main_cluster]
    if not samples:
        raise FileError(path, f"holds no face, and under {_MIN_SPEECH_SECONDS} s of speech")
    return _build_entries(samples, path, models)


def read_photograph(path: Path) -> np.ndarray:
    """Return the image at `path` as upright, downscaled RGB, with transparency composited on white."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.width * image.height > _MAX_PHOTOGRAPH_PIXELS:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I"):  # Converting 16-bit greyscale would clip it.
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            opaque = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
            return downscale_image(np.array(opaque.convert("RGB")), _PHOTOGRAPH_SIDE_PIXELS)
    except Image.DecompressionBombError as error:
        raise FileError(path, f"the image is over {_MAX_PHOTOGRAPH_PIXELS // 10**6} megapixels") from error
    except OSError as error:
        raise FileError(path, error if error.errno else "not an image, or a damaged one") from error


def detect_confident_faces(rgb: np.ndarray, models: ModelRegistry) -> list[Face]:
    """Return the faces in the image `rgb` whose detection score is high enough for enrolment."""
    return [face for face in models.face_detector.detect_faces(rgb) if face.score >= _MIN_FACE_SCORE]


def _analyse_voices_and_faces(
    media: Media, models: ModelRegistry, cache: AnalysisCache, progress: Progress
) -> Analysis:
    speaker, head = diarize_audio(media, models, cache, progress), track_faces(media, models, cache, progress)
    return Analysis.from_outputs(speaker, head, WrittenOutput(), SpokenOutput())


def _build_entries(samples: list[_NamedSample], path: Path, models: ModelRegistry) -> list[GalleryEntry]:
    model_ids, digest = get_sample_model_ids(models.settings), compute_file_digest(path)
    return [
        GalleryEntry(name, modality, model_ids[modality], digest, path.name, sample)
        for name, modality, sample in samples
    ]
