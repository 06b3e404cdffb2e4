"""The commands that modify or list a gallery: `enrol` and `gallery`."""

import logging
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from avcore.cli.console import EXIT_FAILURE, print_error, print_table, show_progress_bars
from avcore.cli.overrides import load_settings
from avcore.errors import FileError, UserError
from avcore.escaping import escape_control_characters
from avcore.media.decoder import Media
from repere.archive.erasure import forget_person
from repere.archive.storage.result_store import ResultStore
from repere.core.names import get_name_key, is_anonymous, to_display_name
from repere.formats.report.page import format_duration
from repere.formats.timelines import format_field, read_timelines
from repere.gallery.store import Gallery, GalleryEntry
from repere.pipeline.models import get_compatible_model_ids, get_model_registry

logger = logging.getLogger(__name__)


def run_enrol(arguments: Namespace) -> int:
    """Enrol the people in `arguments.files` in `arguments.gallery`, and return the exit status.

    A file that fails is reported, and the others continue.
    """
    settings = load_settings("repere", arguments.overrides)
    references = read_timelines([arguments.reference]) if arguments.reference else None
    name = "" if references is not None else to_display_name(arguments.name)
    if arguments.gallery.exists():
        Gallery(arguments.gallery, create=True)  # rejects an invalid file before the first analysis
    from repere.pipeline.enrolment import extract_file_entries, extract_show_entries  # slow to import

    models, exit_status = get_model_registry(settings), 0
    for path in dict.fromkeys(arguments.files):
        uri, reference_labels = format_field(path.stem), []
        try:
            with show_progress_bars(path.name) as progress:
                if references is None:
                    entries = extract_file_entries(path, name, models, progress)
                elif reference := references.get(uri):
                    media = Media.open(path, settings.stream_selection)
                    entries = extract_show_entries(media, reference, models, progress=progress)
                    reference_labels = reference.speaker.labels() + reference.head.labels()
                else:
                    raise FileError(path, f"{arguments.reference} has no show called {uri}")
            if not entries:
                raise FileError(path, "no voice or face was found for any person in the reference")
            Gallery(arguments.gallery, create=True).add_entries(entries, get_compatible_model_ids(settings))
        except FileError as error:
            print_error("repere", error)
            exit_status = EXIT_FAILURE
        else:
            _print_enrolment(path, entries, reference_labels)
    return exit_status


def run_gallery(arguments: Namespace) -> int:
    """Run `arguments.action` (list, rename or forget) on a gallery, and return the exit status."""
    names = [*arguments.names, *arguments.overrides]  # There are no settings: `a=b` is a name.
    if not (arguments.gallery or names):
        raise UserError("the gallery is required: --gallery FILE")
    gallery = Gallery(arguments.gallery or Path(names.pop(0)))
    match arguments.action, names:
        case "list", []:
            _print_members(gallery)
        case "rename", [old_name, new_name]:
            gallery.rename(old_name, new_name)
            print(escape_control_characters(f"Renamed {old_name} to {new_name}"))
        case "forget", [_, *_]:
            _forget_people(gallery, names, arguments.results)
        case _:
            raise UserError("list takes no name, rename the old and the new name, and forget at least one")
    return 0


def _print_enrolment(path: Path, entries: Sequence[GalleryEntry], reference_labels: Sequence[str]) -> None:
    """Print the names in `entries`, and warn about the people in `reference_labels` who have no entry."""
    enrolled_names = {get_name_key(entry.name): to_display_name(entry.name) for entry in entries}
    missing_names = {
        label
        for label in reference_labels
        if not is_anonymous(label) and get_name_key(label) not in enrolled_names
    }
    if missing_names:
        logger.warning(
            "%s: no unambiguous voice or face for %s",
            escape_control_characters(path),
            escape_control_characters(", ".join(sorted(missing_names))),
        )
    print(escape_control_characters(f"Enrolled from {path}: {', '.join(sorted(enrolled_names.values()))}"))


def _print_members(gallery: Gallery) -> None:
    rows = [
        [
            f"#{member.person.person_id}",
            member.person.name or "(never to be identified)",
            ", ".join(member.models),
            format_duration(member.seconds),
            str(member.faces),
            str(len(member.files)),
        ]
        for member in gallery.members()
    ]
    header = ["", "person", "models", "speech", "faces", "files"]
    print_table(f"{len(rows)} people", header, rows, text_column_count=3)


def _forget_people(gallery: Gallery, names: Sequence[str], output_directories: Sequence[Path]) -> None:
    for directory in output_directories:
        if not ResultStore(directory).exists():
            raise FileError(directory, "not an output directory")
    for name in names:
        changed_paths = [gallery.path, *forget_person(gallery, name, output_directories)]
        print(escape_control_characters(f"Forgot {name} in {', '.join(map(str, changed_paths))}"))
