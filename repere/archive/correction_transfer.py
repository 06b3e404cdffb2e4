"""Transfer of a correction to the other videos in which the same person is recognised."""

from collections.abc import Sequence
from dataclasses import dataclass

from repere.archive.storage.result_store import CorrectionsByVideo, ResultStore
from repere.archive.storage.snapshot import FusionSnapshot
from repere.core.analysis import Analysis, Sample
from repere.core.corrections import Correction, apply_corrections
from repere.core.identity import GalleryPerson, Identity, build_people
from repere.core.names import get_name_key
from repere.core.result import get_status
from repere.fusion.base import Matcher
from repere.fusion.gallery_scoring import find_gallery_matches
from repere.gallery.auto_enrolment import select_samples
from repere.gallery.model_ids import CompatibleModelIds, select_comparable_person_samples
from repere.recognition.base import EnrolledSamples
from repere.recognition.embedding import FaceEmbeddingRecogniser, VoiceEmbeddingRecogniser


@dataclass(frozen=True)
class ConfirmedIdentity:
    """An identity that a user named or hid in the video `video_digest`."""

    identity: Identity
    video_digest: str
    model_ids: CompatibleModelIds


def read_confirmed_identities(
    store: ResultStore, corrections_by_video: CorrectionsByVideo
) -> list[ConfirmedIdentity]:
    """Return the identities that `corrections_by_video` name or hide in the snapshots of `store`."""
    confirmed_identities = []
    for corrections_file in corrections_by_video.values():
        if not store.has_snapshot(corrections_file.uri):
            continue
        snapshot = store.read_snapshot(corrections_file.uri)
        if snapshot.video_digest == corrections_file.video_digest:
            confirmed_identities += [
                ConfirmedIdentity(identity, snapshot.video_digest, snapshot.model_ids)
                for identity in apply_corrections(snapshot.identities, corrections_file.corrections)
                if get_status(identity.evidence) == "confirmed" and (identity.name or identity.is_hidden)
            ]
    return confirmed_identities


def transfer_corrections(
    snapshot: FusionSnapshot, confirmed_identities: Sequence[ConfirmedIdentity]
) -> list[Correction]:
    """Return the corrections that `confirmed_identities` of other videos imply for `snapshot`.

    A matching identity is renamed only if it is unnamed or has the name that the user replaced. A match to
    a hidden person always applies.
    """
    enrolled: dict[str, dict[GalleryPerson, list[Sample]]] = {"speaker": {}, "head": {}}
    identity_by_person: dict[GalleryPerson, Identity] = {}
    model_ids = snapshot.model_ids
    for index, confirmed in enumerate(confirmed_identities):
        if confirmed.video_digest != snapshot.video_digest:
            identity = confirmed.identity
            person = GalleryPerson(identity.name or "", index, is_hidden=identity.is_hidden)
            identity_by_person[person] = identity
            comparable = select_comparable_person_samples(
                select_samples(identity), confirmed.model_ids, model_ids
            )
            for modality, samples in comparable.items():
                enrolled[modality][person] = samples
    matchers = build_embedding_matchers(enrolled["speaker"], enrolled["head"], snapshot.analysis)
    matches = find_gallery_matches(snapshot.identities, matchers)
    corrections = []
    for identity, match in zip(snapshot.identities, matches, strict=True):
        if match and _is_transferable(confirmed_identity := identity_by_person[match.person], identity):
            [target] = build_people([identity])
            corrections.append(
                Correction.from_person(target, confirmed_identity.name, confirmed_identity.is_hidden)
            )
    return corrections


def build_embedding_matchers(
    voice_samples: EnrolledSamples, face_samples: EnrolledSamples, analysis: Analysis
) -> list[Matcher]:
    """Return a matcher for each of `voice_samples` and `face_samples` that is not empty.

    The matchers use the thresholds of `analysis`.
    """
    matchers: list[Matcher] = []
    if voice_samples:
        matchers.append(VoiceEmbeddingRecogniser(voice_samples, analysis.voice_thresholds))
    if face_samples:
        matchers.append(FaceEmbeddingRecogniser(face_samples, analysis.face_thresholds))
    return matchers


def _is_transferable(confirmed_identity: Identity, target: Identity) -> bool:
    return (
        confirmed_identity.is_hidden
        or not target.name
        or get_name_key(target.name) == get_name_key(confirmed_identity.former_name or "")
    )
