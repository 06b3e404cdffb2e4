"""The per-user registry of the output directories that were named with each gallery.

It is stored outside the gallery, because most commands only read a gallery.
"""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from avcore.errors import FileError
from avcore.io.atomic import write_files
from avcore.io.hashing import compute_fingerprint


def register_output_directory(gallery_path: Path, output_directory: Path) -> None:
    """Record that `output_directory` was named with the gallery at `gallery_path`."""
    encoded_path = os.fsencode(output_directory.resolve())
    with suppress(FileError):  # A read-only home directory must not prevent identification.
        write_files({_get_registry_directory(gallery_path) / compute_fingerprint(encoded_path): encoded_path})


def get_output_directories(gallery_path: Path) -> list[Path]:
    """Return the sorted output directories that are registered for the gallery at `gallery_path`."""
    entry_paths = _get_registry_directory(gallery_path).glob("[!.]*")  # Temporary files start with a dot.
    return sorted(Path(os.fsdecode(entry_path.read_bytes())) for entry_path in entry_paths)


def _get_registry_directory(gallery_path: Path) -> Path:
    gallery_key = compute_fingerprint(os.fsencode(gallery_path.resolve()))
    return platformdirs.user_state_path("repere-ebd") / "folders" / gallery_key
