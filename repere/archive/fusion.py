"""Fusion for an output directory: analyses to snapshots, and snapshots to corrected identities."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields, replace

from pyannote.core import Annotation

from repere.archive.correction_transfer import ConfirmedIdentity, transfer_corrections
from repere.archive.storage.snapshot import FusionSnapshot
from repere.core.analysis import Analysis
from repere.core.corrections import Correction, apply_corrections
from repere.core.identity import Identity
from repere.pipeline.models import get_compatible_model_ids
from repere.pipeline.naming import NamingResources, name_shows
from repere.settings import Settings


def fuse_shows(
    analyses: Collection[Analysis], settings: Settings, resources: NamingResources
) -> Iterator[FusionSnapshot]:
    """Name `analyses` together, using `settings` and `resources`, and yield the snapshot of each."""
    gallery_path = resources.gallery.path.resolve() if resources.gallery and resources.learn else None
    compatible_model_ids = get_compatible_model_ids(settings)
    for analysis, identities in name_shows(analyses, settings, resources):
        yield FusionSnapshot(
            _strip_turns_and_tracks(analysis),
            [_to_base_identity(identity) for identity in identities],
            settings.fusion_name,
            gallery_path,
            compatible_model_ids,
        )


def resolve_identities(
    snapshot: FusionSnapshot,
    corrections: Sequence[Correction],
    confirmed_identities: Sequence[ConfirmedIdentity],
) -> list[Identity]:
    """Return the identities of `snapshot` with all corrections applied.

    Those transferred from `confirmed_identities` come first, so the show's own `corrections` override them.
    """
    transferred_corrections = transfer_corrections(snapshot, confirmed_identities)
    identities = apply_corrections(snapshot.identities, transferred_corrections, is_transferred=True)
    return apply_corrections(identities, corrections)


def _strip_turns_and_tracks(analysis: Analysis) -> Analysis:
    """The identities contain the only stored copy of each embedding, so that erasure can remove it."""
    return replace(
        analysis,
        speaker=Annotation(),
        head=Annotation(),
        voice_embeddings={},
        voice_segments={},
        cepstra={},
        face_tracks={},
    )


def _to_base_identity(identity: Identity) -> Identity:
    """A fusion may return a subclass of Identity, which has no stored schema."""
    return Identity(**{field.name: getattr(identity, field.name) for field in fields(Identity)})
