"""The file `STEM.debug.mp4`, which a metadata tag distinguishes from a user's recording of that name."""

from pathlib import Path

from avcore.errors import FileError
from avcore.io.atomic import remove_temporary_files

DEBUG_VIDEO_SUFFIX = ".debug.mp4"
DEBUG_VIDEO_METADATA = {"comment": "repere debug video"}


def is_debug_video(path: Path) -> bool:
    """Return whether `path` has the suffix and the metadata of a debug video."""
    if not (path.name.endswith(DEBUG_VIDEO_SUFFIX) and path.is_file()):
        return False
    from avcore.media.container import open_container  # The other formats need no PyAV.

    try:
        with open_container(path) as container:
            return DEBUG_VIDEO_METADATA.items() <= container.metadata.items()
    except FileError:
        return False


def check_debug_video_destination(path: Path) -> None:
    """Raise `FileError` if `path` exists and is not a debug video."""
    if path.exists() and not is_debug_video(path):
        raise FileError(path, "exists and is not a debug video; move it, or choose another output directory")


def remove_debug_video(path: Path) -> bool:
    """Delete `path` if it is a debug video, and return whether it was. A write in progress is discarded."""
    try:
        remove_temporary_files(path.parent, path.name)
        if is_removed := is_debug_video(path):
            path.unlink()
    except OSError as error:
        raise FileError(path, error) from error
    return is_removed
