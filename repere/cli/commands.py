"""The commands that identify people in media: `identify`, `demo`, `correct` and `download`."""

import logging
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import resources
from pathlib import Path

from rich.console import Console

from avcore.cli.console import EXIT_FAILURE, print_error, show_progress_bars
from avcore.cli.overrides import load_settings
from avcore.errors import FileError, SettingError, UserError
from avcore.escaping import escape_control_characters
from avcore.io.atomic import write_files
from avcore.media.decoder import Media
from repere.archive.output_directory import OutputDirectory
from repere.cli.file_discovery import find_media_files
from repere.cli.tables import build_people_table
from repere.core.corrections import CorrectionsFile
from repere.core.result import Result
from repere.formats.debug_file import check_debug_video_destination
from repere.formats.warnings import list_warnings
from repere.gallery.store import Gallery
from repere.nlp.catalogue import Catalogue
from repere.pipeline.cache import AnalysisCache
from repere.pipeline.executors import FailureCauses, analyse_locally, analyse_on_slurm, describe_failure
from repere.pipeline.identification import LazyAnalyses
from repere.pipeline.models import ModelRegistry, check_gallery_models, get_model_ids
from repere.pipeline.naming import NamingResources
from repere.settings import Settings

logger = logging.getLogger(__name__)


def run_identify(arguments: Namespace) -> int:
    """Analyse and name `arguments.videos` into `arguments.out`, and return the exit status."""
    transcript_overrides = ["spoken.transcribe=everything"] if arguments.transcript else []
    settings = load_settings("repere", [*arguments.overrides, *transcript_overrides])
    if arguments.learn and not arguments.gallery:
        raise UserError("--learn needs --gallery FILE")
    if arguments.learn and not (settings.voice.supports_learning and settings.face.supports_learning):
        raise SettingError("--learn needs embeddings; for the paper's recognisers, use `repere enrol`")
    gallery = Gallery(arguments.gallery, create=arguments.learn) if arguments.gallery else None
    if gallery:
        check_gallery_models(gallery, settings)
    naming_resources = NamingResources(gallery, arguments.learn, Catalogue(arguments.names))
    videos, output_directory = find_media_files(arguments.videos), OutputDirectory(arguments.out)
    failure_causes: FailureCauses = {}
    if arguments.slurm or arguments.jobs:
        settings = replace(settings, voice=settings.voice.pin_model())  # so that all workers use one model
        cache_directory, job_count = output_directory.cache_directory, arguments.jobs or 1
        pending_videos = [
            video for video in videos if video.is_file() and not _is_cached(video, cache_directory, settings)
        ]
        analyse_videos = analyse_on_slurm if arguments.slurm else analyse_locally
        with show_progress_bars(f"{len(pending_videos)} videos") as progress:
            if pending_videos:
                failure_causes = analyse_videos(
                    pending_videos, settings, cache_directory, job_count, progress
                )
    return _identify_videos(
        videos, output_directory, settings, naming_resources, failure_causes, arguments.debug_video
    )


def run_demo(arguments: Namespace) -> int:
    """Identify the people in the packaged clip into `arguments.out`, and return the exit status."""
    settings = load_settings("repere", arguments.overrides)
    # The clip is copied beside its report, so that the directory can be moved.
    clip_path = arguments.out / "synthetic_news.mp4"
    write_files({clip_path: (resources.files("repere") / "demo" / clip_path.name).read_bytes()})
    return _identify_videos([clip_path], OutputDirectory(arguments.out), settings, NamingResources(), {})


def run_correct(arguments: Namespace) -> int:
    """Apply the corrections in `arguments.files` to an output directory, and return the exit status.

    The directory is `arguments.out`, else a directory among the files, else the parent of the first file.
    """
    corrections_paths = [path for path in arguments.files if not path.is_dir()]
    directory_paths = [path for path in arguments.files if path.is_dir()]
    if not corrections_paths or arguments.overrides:
        raise UserError("expected a corrections file saved from a report, and no settings")
    default_path = directory_paths[0] if directory_paths else corrections_paths[0].parent
    output_directory = OutputDirectory(arguments.out or default_path)
    gallery = Gallery(arguments.gallery, create=True) if arguments.gallery else None
    corrections_files = [CorrectionsFile.read(path) for path in corrections_paths]
    for result in output_directory.apply_corrections(corrections_files, gallery):
        _print_result(result, output_directory)
    output_directory.write_index()
    return 0


def run_download(arguments: Namespace) -> int:
    """Fetch and load every model that `arguments.overrides` select, and return the exit status."""
    settings = load_settings("repere", ["device=cpu", *arguments.overrides])
    settings.voice.allow_download()
    with show_progress_bars("models"):
        ModelRegistry(settings).load_all()
    print(f"Ready to work offline: {', '.join(get_model_ids(settings).values())}")
    return 0


def _is_cached(video: Path, cache_directory: Path, settings: Settings) -> bool:
    with suppress(FileError):
        return AnalysisCache(cache_directory, video, settings).is_complete()
    return False


def _identify_videos(
    videos: Sequence[Path],
    output_directory: OutputDirectory,
    settings: Settings,
    naming_resources: NamingResources,
    failure_causes: FailureCauses,
    write_debug_videos: bool = False,
) -> int:
    """Analyse `videos` and name them together. A video that fails is reported, and the others continue."""
    analyses, exit_status = LazyAnalyses(settings, output_directory.cache_directory), 0
    debug_media_by_uri: dict[str, Media] = {}
    for video in videos:
        try:
            if video in failure_causes:
                raise FileError(video, failure_causes[video])
            with show_progress_bars(video.name) as progress:
                media = Media.open(video, settings.stream_selection)
                uri = output_directory.claim_uri(video)
                if write_debug_videos:
                    check_debug_video_destination(output_directory.get_debug_video_path(uri))
                    debug_media_by_uri[uri] = media
                analyses.add(media, progress, uri)
        except Exception as error:
            _print_failure(video, error)
            exit_status = EXIT_FAILURE
    if analyses:
        for result in output_directory.name_shows(analyses, settings, naming_resources):
            _print_result(result, output_directory)
            for warning in list_warnings(result):
                logger.warning("%s: %s", escape_control_characters(result.uri), warning)
            if debug_media := debug_media_by_uri.get(result.uri):
                try:
                    _write_debug_video(result, debug_media, output_directory)
                except Exception as error:
                    _print_failure(debug_media.path, error)
                    exit_status = EXIT_FAILURE
        if index_path := output_directory.write_index():
            print(f"Index: {index_path.resolve()}")
    return exit_status


def _write_debug_video(result: Result, media: Media, output_directory: OutputDirectory) -> None:
    from repere.pipeline.debug_video.encoding import write_debug_video  # slow to import

    path = output_directory.get_debug_video_path(result.uri)
    with show_progress_bars(media.path.name) as progress:
        write_debug_video(result, media, path, progress)
    print(f"Debug video: {escape_control_characters(path.resolve())}\n")


def _print_failure(video: Path, error: Exception) -> None:
    print_error(
        "repere", error if isinstance(error, FileError) else FileError(video, describe_failure(error))
    )


def _print_result(result: Result, output_directory: OutputDirectory) -> None:
    console, report_path = Console(), (output_directory.path / f"{result.uri}.html").resolve()
    console.print(build_people_table(result))
    console.print(f"Report: {report_path}\n", markup=False, highlight=False, emoji=False, soft_wrap=True)
