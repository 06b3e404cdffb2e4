"""Automatic enrolment of the people who are named in a show."""

from collections.abc import Sequence
from functools import partial

from repere.core.analysis import Analysis, Sample
from repere.core.identity import Identity
from repere.core.names import is_full_name, is_valid_name
from repere.core.result import get_status
from repere.gallery.homonyms import is_same_person
from repere.gallery.model_ids import CompatibleModelIds, get_source_model_ids
from repere.gallery.store import Gallery, Observation

_MIN_NAME_CONFIDENCE = 0.7
_MAX_SAMPLES_PER_MODALITY = 8
_MIN_SPEECH_SECONDS = 2.0


def update_gallery(
    gallery: Gallery,
    analysis: Analysis,
    identities: Sequence[Identity],
    confirmed_only: bool = False,
    compatible_model_ids: CompatibleModelIds | None = None,
) -> None:
    """Replace the samples that `gallery` learnt from the show `analysis` with those of `identities`.

    With `confirmed_only`, only identities that a user confirmed are enrolled. `compatible_model_ids` lists,
    by modality, the ids that count as the same model. An analysis without a source changes nothing.
    """
    if not analysis.source:
        return
    observations = [
        Observation(identity.name, get_status(identity.evidence), samples, identity.former_name)
        for identity in identities
        if _should_enrol(identity, confirmed_only) and (samples := select_samples(identity))
    ]
    gallery.replace_observations(
        analysis.source.digest,
        analysis.source.path.name,
        get_source_model_ids(analysis.source, compatible_model_ids),
        observations,
        partial(
            is_same_person,
            voice_thresholds=analysis.voice_thresholds,
            face_thresholds=analysis.face_thresholds,
        ),
    )


def select_samples(identity: Identity) -> dict[str, list[Sample]]:
    """Return the longest embedding samples of `identity`, by modality.

    A modality without embeddings is omitted, as is speech that totals less than `_MIN_SPEECH_SECONDS`.
    """
    voice_samples = [turn.to_sample() for turn in identity.turns if turn.embedding is not None]
    if sum(sample.span.duration for sample in voice_samples) < _MIN_SPEECH_SECONDS:
        voice_samples = []
    face_samples = [
        track.to_sample()
        for track in identity.tracks
        if track.face and track.face.views is None and track.face.embedding.size
    ]
    return {
        modality: sorted(samples, key=lambda sample: -sample.span.duration)[:_MAX_SAMPLES_PER_MODALITY]
        for modality, samples in (("speaker", voice_samples), ("head", face_samples))
        if samples
    }


def _should_enrol(identity: Identity, confirmed_only: bool) -> bool:
    """A name that came from a gallery is no new evidence, and a first name alone is ambiguous."""
    status, name = get_status(identity.evidence), identity.name or ""
    if status == "confirmed" and (name or identity.is_hidden):
        return True
    return (
        not confirmed_only
        and status != "recognised"
        and is_valid_name(name)
        and is_full_name(name)
        and (identity.name_confidence or 0) >= _MIN_NAME_CONFIDENCE
    )
