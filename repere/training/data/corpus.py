"""Video corpora: a directory of shows with a .repere reference and a .uem file of the scored frames."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from avcore.cli.console import show_progress_bars
from avcore.errors import FileError
from avcore.media.decoder import Media
from repere.core.analysis import Analysis, Sample
from repere.core.identity import GalleryPerson
from repere.core.names import get_name_key
from repere.formats.timelines import format_field, read_timelines, read_uem
from repere.gallery.store import GalleryEntry
from repere.pipeline.analysis import analyse_media
from repere.pipeline.cache import AnalysisCache
from repere.pipeline.enrolment import extract_show_entries
from repere.pipeline.models import ModelRegistry
from repere.recognition.base import EnrolledSamples
from repere.training.data.ground_truth import GroundTruth

EntriesByUri = Mapping[str, Sequence[GalleryEntry]]

_CACHE_SUBDIRECTORY = "repere"
_NON_MEDIA_SUFFIXES = {
    *(".repere", ".uem", ".rttm", ".mdtm"),
    *(".srt", ".vtt", ".txt", ".json", ".csv", ".html", ".eaf"),
}


@dataclass(frozen=True)
class VideoCorpus(GroundTruth):
    """A ground truth with the video of each scored show."""

    video_paths: Mapping[str, Path]  # by URI, sorted

    @classmethod
    def read(cls, directory: Path) -> Self:
        """Return the corpus in `directory`. Each show of its .uem file needs a video and a reference."""
        reference_paths, uem_paths = sorted(directory.glob("*.repere")), sorted(directory.glob("*.uem"))
        if not reference_paths or len(uem_paths) != 1:
            raise FileError(
                directory, "a corpus is a directory of videos with a .repere reference and one .uem"
            )
        references, frames = read_timelines(reference_paths), read_uem(uem_paths[0])
        media_paths = {
            format_field(path.stem): path
            for path in directory.iterdir()
            if path.suffix.lower() not in _NON_MEDIA_SUFFIXES
        }
        for uri in frames:
            if uri not in media_paths:
                raise FileError(uem_paths[0], f"the show {uri} has no video")
            if uri not in references:
                raise FileError(uem_paths[0], f"the show {uri} has no reference")
        return cls(references, frames, {uri: media_paths[uri] for uri in sorted(frames)})

    def analyse_videos(self, models: ModelRegistry, cache_root: Path) -> dict[str, Analysis]:
        """Return each show's analysis by `models`, by URI. It is cached under `cache_root`."""
        analyses = {}
        for uri, path in self.video_paths.items():
            with show_progress_bars(path.name) as progress:
                media = Media.open(path, models.settings.stream_selection)
                cache = AnalysisCache(cache_root / _CACHE_SUBDIRECTORY, path, models.settings)
                analyses[uri] = analyse_media(media, models, cache, progress)
        return analyses

    def extract_entries(self, models: ModelRegistry, cache_root: Path) -> EntriesByUri:
        """Return the gallery entries that each show's reference yields, using the cache in `cache_root`."""
        return {
            uri: extract_show_entries(
                Media.open(path, models.settings.stream_selection),
                self.references[uri],
                models,
                cache_root / _CACHE_SUBDIRECTORY,
            )
            for uri, path in self.video_paths.items()
        }


def build_enrolled_samples(
    entries_by_uri: EntriesByUri, excluded_uri: str | None = None
) -> dict[str, EnrolledSamples]:
    """Return, by modality, an in-memory gallery of `entries_by_uri` without the show `excluded_uri`."""
    people_by_key: dict[str, GalleryPerson] = {}
    samples_by_modality: dict[str, dict[GalleryPerson, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for uri, entries in entries_by_uri.items():
        if uri == excluded_uri:
            continue
        for entry in entries:
            person = people_by_key.setdefault(get_name_key(entry.name), GalleryPerson(entry.name))
            samples_by_modality[entry.modality][person].append(entry.sample)
    return dict(samples_by_modality)
