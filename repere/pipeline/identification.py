"""From media files to named people."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path

from avcore.media.decoder import Media
from avcore.progress import Progress, ignore_progress
from repere.core.analysis import Analysis
from repere.core.result import Result
from repere.gallery.store import Gallery
from repere.pipeline.cache import AnalysisCache
from repere.pipeline.models import get_model_registry
from repere.pipeline.naming import StrPath, name_together
from repere.settings import Settings


class LazyAnalyses(Collection[Analysis]):
    """The analyses of many files. With a `cache_directory` each is reloaded on iteration, to bound memory."""

    def __init__(self, settings: Settings, cache_directory: Path | None) -> None:
        self._settings, self._cache_directory = settings, cache_directory
        self._loaders: list[Callable[[], Analysis]] = []

    def add(self, media: Media, progress: Progress = ignore_progress, uri: str | None = None) -> None:
        """Analyse `media` now, and append it under `uri`, by default the file's stem."""
        # Imported here, so that an invalid file is refused before the seconds that this takes.
        from repere.pipeline.analysis import analyse_media

        models = get_model_registry(self._settings)
        cache = AnalysisCache(self._cache_directory, media.path, self._settings)
        load_analysis = partial(analyse_media, media, models, cache, uri=uri)
        analysis = load_analysis(progress)
        self._loaders.append(load_analysis if self._cache_directory else lambda: analysis)

    def __len__(self) -> int:
        return len(self._loaders)

    def __iter__(self) -> Iterator[Analysis]:
        return (load_analysis() for load_analysis in self._loaders)

    def __contains__(self, value: object) -> bool:
        return any(analysis is value for analysis in self)


def identify_together(
    paths: Iterable[StrPath | Media],
    settings: Settings | None = None,
    progress: Progress = ignore_progress,
    *,
    gallery: StrPath | Gallery | None = None,
    learn: bool = False,
    names: StrPath | None = None,
) -> list[Result]:
    """Identify the people of several files, which share voices, faces and spellings.

    Args:
        paths: Video or audio files. All are opened before any is analysed.
        settings: By default, `Settings()`.
        progress: Called with the stage's name, the amount completed and the total.
        gallery: A gallery of enrolled people, or its path.
        learn: Whether to add the people that the files name to `gallery`, which is created if necessary.
        names: The path of a CSV catalogue of spellings and ids.

    Returns:
        A result for each of `paths`, in order.
    """
    settings = settings or Settings()
    analyses = LazyAnalyses(settings, None)
    for media in [
        path if isinstance(path, Media) else Media.open(path, settings.stream_selection) for path in paths
    ]:
        analyses.add(media, progress)
    return name_together(analyses, settings, gallery=gallery, learn=learn, names=names)


def identify(
    path: StrPath | Media,
    settings: Settings | None = None,
    progress: Progress = ignore_progress,
    *,
    gallery: StrPath | Gallery | None = None,
    learn: bool = False,
    names: StrPath | None = None,
) -> Result:
    """Return who speaks and who is seen in one file. The models stay loaded for the next call.

    Args:
        path: A video or audio file.
        settings: By default, `Settings()`.
        progress: Called with the stage's name, the amount completed and the total.
        gallery: A gallery of enrolled people, or its path.
        learn: Whether to add the people that the file names to `gallery`, which is created if necessary.
        names: The path of a CSV catalogue of spellings and ids.

    Raises:
        FileError: The file is missing, empty, truncated or not a recording.
        ModelError: A model's weights are not available.
    """
    return identify_together([path], settings, progress, gallery=gallery, learn=learn, names=names)[0]
