"""Whether two sets of samples with the same name come from one person or from homonyms."""

from collections.abc import Mapping, Sequence

from scipy.spatial.distance import cdist

from repere.core.analysis import Sample, compute_mean_voice_embedding, to_builtin_samples
from repere.core.thresholds import BUILTIN_VOICE_MODEL, VOICE_THRESHOLDS, FaceThresholds, VoiceThresholds

type PersonSamples = Mapping[str, Sequence[Sample]]  # embeddings, by modality


def is_same_person(
    first: PersonSamples,
    second: PersonSamples,
    voice_thresholds: VoiceThresholds,
    face_thresholds: FaceThresholds,
) -> bool:
    """Return whether `first` and `second`, which have the same name, are samples of one person.

    The face distance decides, unless the voice similarity exceeds
    `voice_thresholds.homonym_conclusive_similarity`. Without two faces the voice similarity decides, and
    with no modality in common the result is True.
    """
    first_voices, second_voices = first.get("speaker", ()), second.get("speaker", ())
    if not all(sample.values.size for sample in (*first_voices, *second_voices)):  # of different models
        first_voices, second_voices = to_builtin_samples(first_voices), to_builtin_samples(second_voices)
        voice_thresholds = VOICE_THRESHOLDS[BUILTIN_VOICE_MODEL]
    voice_similarity = _compute_voice_similarity(first_voices, second_voices)
    face_distance = _compute_min_face_distance(first, second)
    if face_distance is not None:
        is_voice_conclusive = (voice_similarity or 0) > voice_thresholds.homonym_conclusive_similarity
        return face_distance < face_thresholds.homonym_max_distance or is_voice_conclusive
    return voice_similarity is None or voice_similarity > voice_thresholds.homonym_min_similarity


def _compute_voice_similarity(first: Sequence[Sample], second: Sequence[Sample]) -> float | None:
    """Return the cosine similarity of the mean voice embeddings, or None if either has no speech."""
    if not (first and second):
        return None
    return float(compute_mean_voice_embedding(first) @ compute_mean_voice_embedding(second))


def _compute_min_face_distance(first: PersonSamples, second: PersonSamples) -> float | None:
    """Return the L2 distance between the nearest face embeddings, or None if either has no face."""
    if not (first.get("head") and second.get("head")):
        return None
    first_embeddings = [sample.values[0] for sample in first["head"]]
    second_embeddings = [sample.values[0] for sample in second["head"]]
    return float(cdist(first_embeddings, second_embeddings).min())
