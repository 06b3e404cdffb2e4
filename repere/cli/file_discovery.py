"""Expansion of the file and directory arguments of a command into media files."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from avcore.errors import FileError
from avcore.escaping import escape_control_characters
from repere.formats.debug_file import is_debug_video

logger = logging.getLogger(__name__)

_MEDIA_SUFFIXES = """3gp aac aif aiff asf avi dv flac flv m2t m2ts m4a m4v mka mkv mov mp2 mp3 mp4 mpeg mpg
    mts mxf oga ogg ogv opus ts vob wav webm wma wmv"""


def find_media_files(paths: Iterable[Path]) -> list[Path]:
    """Return `paths` without duplicates, with each directory replaced by the media files under it.

    Directories are searched recursively by suffix, skipping hidden files and directories. Debug videos are
    skipped, even if listed in `paths`, where a shell pattern can put them.
    Raises FileError for a directory that contains no media file, or if `paths` has only debug videos.
    """
    files_by_resolved_path: dict[Path, Path] = {}
    debug_videos = []
    for path in paths:
        if is_debug_video(path):
            debug_videos.append(path)
            continue
        media_files = sorted(_iter_media_files(path)) if path.is_dir() else [path]
        if not media_files:
            raise FileError(path, "the directory contains no video or audio file")
        for media_file in media_files:
            files_by_resolved_path.setdefault(media_file.resolve(), media_file)
    for path in debug_videos:
        if not files_by_resolved_path:
            raise FileError(path, "is a debug video; pass the recording that it was made from")
        logger.warning("%s: skipped, since it is a debug video", escape_control_characters(path))
    return list(files_by_resolved_path.values())


def _iter_media_files(directory: Path) -> Iterator[Path]:
    suffixes = _MEDIA_SUFFIXES.split()
    for path in directory.rglob("*"):
        is_hidden = any(component.startswith(".") for component in path.relative_to(directory).parts)
        if (
            path.suffix[1:].lower() in suffixes
            and not is_hidden
            and not (path.is_dir() or is_debug_video(path))
        ):
            yield path
