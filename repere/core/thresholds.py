"""Decision thresholds that depend on the voice or face embedding model."""

from dataclasses import asdict, replace
from typing import Annotated

from pydantic import Field

from avcore.options import Positive, options

_CosineSimilarity = Annotated[float, Field(ge=-1, le=1)]
_CosineDistance = Annotated[float, Field(gt=0, le=2)]
_NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@options
class VoiceThresholds:
    """Thresholds on the embeddings of one voice model. The defaults are GE2E's.

    A segment distance is the mean cosine distance between two sets of speech segments, after the correction
    for their durations that `noise_seconds` controls.
    """

    noise_seconds: _NonNegative = 0.25
    """The duration of speech whose embedding is half noise. Shorter speech is less similar to any other."""
    cluster_distance: _CosineDistance = 0.24
    """Diarization: clusters with a larger segment distance are different speakers."""
    change_distance: _CosineDistance = 0.27
    """Diarization: a segment with a larger distance to the preceding speech may start a new turn."""
    new_speaker_distance: _CosineDistance = 0.4
    """Diarization: short speech with a larger cosine distance to every cluster starts a new cluster."""
    switch_cost: _NonNegative = 0.1
    """Resegmentation: the cost of a speaker change that segmentation denies, in similarity times seconds."""
    cut_distance: _CosineDistance = 0.25
    """Fusion: a turn is split at a shot cut or a new caption if its two sides have a larger distance."""
    different_person_distance: _CosineDistance = 0.27
    """Fusion: groups of turns whose mean embeddings are further apart, after that correction, differ."""
    match_similarity: _CosineSimilarity = 0.87
    """Recognition: a probe matches a gallery person above this similarity of their mean embeddings."""
    match_slope: Positive = 60.0
    """Recognition: log-odds per unit of cosine similarity above `match_similarity`."""
    homonym_conclusive_similarity: _CosineSimilarity = 0.9
    """Homonyms: above this similarity, two voices with one name are one person whatever their faces."""
    homonym_min_similarity: _CosineSimilarity = 0.72
    """Homonyms: with no faces to compare, two voices with one name are one person above this similarity."""

    def scale_distances(self, factor: float) -> VoiceThresholds:
        """Return the thresholds for a fine-tuned model, whose cosine distances are `factor` times these."""
        changes = {"switch_cost": self.switch_cost * factor, "match_slope": self.match_slope / factor}
        for name, value in asdict(self).items():
            if name.endswith("_distance"):
                changes[name] = min(2.0, value * factor)
            elif name.endswith("_similarity"):
                changes[name] = max(-1.0, 1 - (1 - value) * factor)
        return replace(self, **changes)


BUILTIN_VOICE_MODEL = "ge2e"
"""The model that ships. Every voice is also embedded with it, so that voices of any two models compare."""

VOICE_THRESHOLDS = {
    "ge2e": VoiceThresholds(),
    "campplus": VoiceThresholds(
        noise_seconds=0.5,
        cluster_distance=0.46,
        change_distance=0.6,
        new_speaker_distance=0.75,
        switch_cost=0.3,
        cut_distance=0.45,
        different_person_distance=0.45,
        match_similarity=0.64,
        match_slope=30.0,
        homonym_conclusive_similarity=0.7,
        homonym_min_similarity=0.35,
    ),
    # Not measured: these follow from SpeechBrain's verification threshold, a similarity of 0.25.
    "ecapa": VoiceThresholds(
        noise_seconds=0.5,
        cluster_distance=0.55,
        change_distance=0.65,
        new_speaker_distance=0.85,
        switch_cost=0.3,
        cut_distance=0.55,
        different_person_distance=0.75,
        match_similarity=0.675,
        match_slope=24.0,
        homonym_conclusive_similarity=0.75,
        homonym_min_similarity=0.3,
    ),
}
"""By network."""


@options
class FaceThresholds:
    """Thresholds on face embeddings. Distances are L2; the defaults are on the scale of dlib's ResNet."""

    track_continuation_distance: Positive = 0.6
    """Tracking: a detection closer than this to the mean embedding of an active track continues it."""
    track_recovery_distance: Positive = 0.4
    """Tracking: a detection closer than this to the mean embedding of a lost track resumes it."""
    same_view_distance: Positive = 0.45
    """Fusion: tracks of one cluster within this distance are one person, whichever voices overlap them."""
    different_person_distance: Positive = 0.62
    """Fusion: groups of tracks whose mean embeddings are further apart than this are different people."""
    match_distance: Positive = 0.5
    """Recognition: a probe matches a gallery person below this expected distance between their views."""
    match_slope: Positive = 40.0
    """Recognition: log-odds per unit of distance below `match_distance`."""
    homonym_max_distance: Positive = 0.58
    """Homonyms: two faces with one name are one person if their nearest tracks are closer than this."""
