"""Updating a gallery after a user has corrected a show."""

import logging
from collections.abc import Sequence

from avcore.escaping import escape_control_characters
from repere.archive.storage.snapshot import FusionSnapshot
from repere.core.corrections import Correction, apply_corrections
from repere.gallery.auto_enrolment import update_gallery
from repere.gallery.store import Gallery

logger = logging.getLogger(__name__)


def learn_corrections(
    snapshot: FusionSnapshot, corrections: Sequence[Correction], gallery: Gallery | None
) -> None:
    """Enrol the identities of `snapshot`, with `corrections` applied, in `gallery`.

    `gallery` defaults to the gallery that learnt from the show; if there is none, nothing is enrolled.
    Any other gallery receives only the identities that the user confirmed.
    """
    if gallery := gallery or _open_snapshot_gallery(snapshot):
        update_gallery(
            gallery,
            snapshot.analysis,
            apply_corrections(snapshot.identities, corrections),
            confirmed_only=gallery.path.resolve() != snapshot.gallery_path,
            compatible_model_ids=snapshot.compatible_model_ids,
        )


def _open_snapshot_gallery(snapshot: FusionSnapshot) -> Gallery | None:
    if snapshot.gallery_path is None:
        return None
    if not snapshot.gallery_path.exists():
        logger.warning(
            "%s: the gallery does not exist; if it has moved, pass --gallery",
            escape_control_characters(snapshot.gallery_path),
        )
        return None
    return Gallery(snapshot.gallery_path)
