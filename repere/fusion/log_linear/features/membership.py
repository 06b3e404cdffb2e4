"""The probability that a turn or a face track belongs to the group that it was merged into."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from math import log

import numpy as np
from scipy.special import expit

from repere.core.identity import Member, Track, Turn
from repere.fusion.log_linear.active_speaker import CONFIDENT_SPEAKING_SCORE, SPEAKING_SCORE
from repere.fusion.log_linear.constraints import EmbeddingConstraints, PersonGroup


class MemberFeature(IntEnum):
    """A feature of one turn or track of a group. The value is its column in the feature vector.

    The anchors of a group are its captioned members and those that lip synchrony confidently ties to it.
    """

    TURN = 0
    """1 for a turn."""
    TRACK = 1
    """1 for a track."""
    CAPTIONED = 2
    """1 if a caption was assigned to the member."""
    LIPS = 3
    """How far the group's face speaks with its voice during the member, from 0 to 1."""
    RIVAL_LIPS = 4
    """How far the member goes with another group's face or voice instead, from 0 to 1."""
    SIMILARITY = 5
    """The similarity to the anchors, from -1 to 1; 0 at the distance that separates two people."""
    OVERLAP_ONLY = 6
    """1 for a turn that is all overlap, whose cluster is a guess."""
    BREVITY = 7
    """The log of the factor by which the member is shorter than 2 s."""
    SMALLNESS = 8
    """The log of the factor by which the face is smaller than a tenth of the frame's height."""


PRIOR_WEIGHTS = (2.0, 1.5, 2.0, 2.0, -2.0, 2.0, -1.5, -1.0, -1.5)
"""The mean of the prior on the weights, indexed by `MemberFeature`."""
FITTED_WEIGHTS = (2.33, 1.01, 2.18, 1.94, -2.0, 1.48, -1.5, -0.9, -2.06)
"""The weights that benchmarks/broadcast_accuracy.py fits on all the broadcasts."""

_BRIEF_SECONDS = 2.0
_SMALL_HEIGHT_FRACTION = 0.1
_MAX_LOG_FACTOR = 2.0
# The part of `different_person_distance` over which `SIMILARITY` falls from 1 to 0.
_VOICE_MARGIN_FRACTION = 0.6
_FACE_MARGIN_FRACTION = 0.35


def compute_member_features(
    group: PersonGroup, constraints: EmbeddingConstraints
) -> Mapping[Member, np.ndarray]:
    """Return the features of each member of `group`, indexed by `MemberFeature`."""
    similarities: dict[Member, float] = {}
    similarities.update(_compute_voice_similarities(group, constraints).items())
    similarities.update(_compute_face_similarities(group, constraints).items())
    features_by_member = {}
    for member in group.members:
        features = features_by_member[member] = np.zeros(len(MemberFeature))
        score, rival_score = group.speaking_scores.get(member, 0.0), group.rival_scores.get(member, 0.0)
        features[MemberFeature.TURN if isinstance(member, Turn) else MemberFeature.TRACK] = 1
        features[MemberFeature.CAPTIONED] = member in group.captioned_members
        features[MemberFeature.LIPS] = max(0.0, score - SPEAKING_SCORE) / (1 - SPEAKING_SCORE)
        rival_margin = max(0.0, rival_score - max(score, SPEAKING_SCORE))
        features[MemberFeature.RIVAL_LIPS] = rival_margin / (1 - SPEAKING_SCORE)
        features[MemberFeature.SIMILARITY] = np.clip(similarities.get(member, 0.0), -1, 1)
        features[MemberFeature.BREVITY] = _compute_log_shortfall(member.span.duration, _BRIEF_SECONDS)
        if isinstance(member, Turn):
            features[MemberFeature.OVERLAP_ONLY] = member.embedding is None and member.cepstra is None
        elif member.face:
            height = member.face.get_median_box(member.span).height
            features[MemberFeature.SMALLNESS] = _compute_log_shortfall(height, _SMALL_HEIGHT_FRACTION)
    return features_by_member


def compute_membership_probabilities(
    group: PersonGroup, constraints: EmbeddingConstraints, weights: Sequence[float]
) -> dict[Member, float]:
    """Return the probability that each member belongs to `group`, by logistic regression with `weights`."""
    return {
        member: float(expit(features @ np.asarray(weights)))
        for member, features in compute_member_features(group, constraints).items()
    }


def _select_anchors[T: Member](group: PersonGroup, members: Sequence[T]) -> list[T]:
    """Return the anchors among `members`, or else the one with the best lip synchrony, then the longest."""
    anchors = [
        member
        for member in members
        if member in group.captioned_members
        or group.speaking_scores.get(member, 0.0) > CONFIDENT_SPEAKING_SCORE
    ]
    if anchors or not members:
        return anchors
    return [max(members, key=lambda member: (group.speaking_scores.get(member, 0.0), member.span.duration))]


def _compute_voice_similarities(group: PersonGroup, constraints: EmbeddingConstraints) -> dict[Turn, float]:
    """Compare each turn with the mean of the anchors. A sole anchor defines the voice."""
    turns = [turn for turn in group.turns if turn.embedding is not None]
    anchors = set(_select_anchors(group, turns))
    anchor_group = PersonGroup.from_members(turns=[turn for turn in turns if turn in anchors])
    max_distance = constraints.voice_thresholds.different_person_distance
    similarities = {}
    for turn in turns:
        own, others = PersonGroup.from_members(turns=[turn]), anchor_group
        if turn in anchors and len(anchors) > 1:
            others = PersonGroup(
                voice_embedding_sum=anchor_group.voice_embedding_sum - own.voice_embedding_sum,
                voice_seconds=anchor_group.voice_seconds - own.voice_seconds,
            )
        distance = constraints.compute_voice_distance(own, others)
        similarities[turn] = (1 - distance / max_distance) / _VOICE_MARGIN_FRACTION
    return similarities


def _compute_face_similarities(group: PersonGroup, constraints: EmbeddingConstraints) -> dict[Track, float]:
    """Compare each track with the nearest other anchor, since a face varies with its pose."""
    embeddings = {
        track: track.face.embedding
        for track in group.tracks
        if track.face and track.face.views is None and track.face.embedding.size
    }
    anchors = _select_anchors(group, list(embeddings))
    anchor_embeddings = np.array([embeddings[anchor] for anchor in anchors])
    anchor_indices = {anchor: index for index, anchor in enumerate(anchors)}
    max_distance = constraints.face_thresholds.different_person_distance
    similarities = {}
    for track, embedding in embeddings.items():
        distances = np.linalg.norm(anchor_embeddings - embedding, axis=1)
        if track in anchor_indices:
            distances[anchor_indices[track]] = np.inf
        if np.isfinite(distance := distances.min()):
            similarities[track] = (1 - distance / max_distance) / _FACE_MARGIN_FRACTION
        else:
            similarities[track] = float(not group.turns)  # A sole anchor defines a group that has no voice.
    return similarities


def _compute_log_shortfall(value: float, reference: float) -> float:
    return min(_MAX_LOG_FACTOR, max(0.0, log(reference / max(value, 1e-6))))
