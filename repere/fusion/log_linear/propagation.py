"""Constrained propagation of caption names through clusters and active speaker links, most reliable first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from pyannote.core import Segment

from repere.core.analysis import Analysis
from repere.core.identity import Member, Track, Turn, get_tracks, group_by_cluster
from repere.core.names import is_full_name
from repere.core.result import Evidence
from repere.fusion.log_linear.active_speaker import (
    CONFIDENT_SPEAKING_SCORE,
    SPEAKING_SCORE,
    ActiveSpeakerScorer,
    TurnTrackOverlap,
    find_turn_track_overlaps,
)
from repere.fusion.log_linear.captions.assignment import CaptionAssignment, assign_captions
from repere.fusion.log_linear.captions.associations import ClusterAssociations
from repere.fusion.log_linear.captions.name_merging import merge_name_variants
from repere.fusion.log_linear.captions.pooling import pool_assignments
from repere.fusion.log_linear.constraints import EmbeddingConstraints, Partition, PersonGroup
from repere.fusion.turn_splitting import split_turns_at_video_cues

MIN_RELIABLE_CONFIDENCE = 0.6
"""A less confident caption assignment yields to any other name for its voice or face."""

_MAX_HANDOVER_OVERLAP_SECONDS = 0.1  # between two speaking faces, for the turn to be split between them
_MAX_VOICE_TURN_COUNT = 20  # to estimate the voice of a group of tracks

# The affinity of a voice and a face is the sum over their overlaps of seconds * (score - neutral score).
_NEUTRAL_SPEAKING_SCORE = 0.4
_MIN_AFFINITY_SECONDS = 0.2
_MIN_AFFINITY_SPEECH_FRACTION = 0.05  # of the voice's total speech
_MIN_AFFINITY_RATIO = 1.5  # to the second-highest affinity of the voice or the face

_CannotLinkTest = Callable[[PersonGroup, PersonGroup], bool]


def propagate_names(analysis: Analysis) -> list[PersonGroup]:
    """Return the turns, tracks and caption names of `analysis`, grouped by person."""
    constraints = EmbeddingConstraints.from_analysis(analysis)
    # An inset takes no name and no voice.
    tracks: list[Track] = []
    insets: list[Track] = []
    for track in get_tracks(analysis):
        (insets if track.face and track.face.is_inset else tracks).append(track)
    scorer = ActiveSpeakerScorer(analysis.loudness, [track.face for track in tracks if track.face])
    turns = list(_split_at_speaker_changes(split_turns_at_video_cues(analysis), tracks, scorer))
    overlaps = find_turn_track_overlaps(turns, tracks, scorer)
    assignments = merge_name_variants(
        assign_captions(
            analysis.get_captions(), turns, tracks, scorer, analysis.content_box, analysis.cut_times
        )
    )
    if analysis.has_descriptors:
        associations = ClusterAssociations(turns, tracks, overlaps, constraints)
        assignments = pool_assignments(assignments, associations, analysis.get_mentions(), turns, constraints)
    assignments.sort(key=lambda assignment: (-assignment.confidence, -assignment.caption.span.duration))
    reliable = [assignment for assignment in assignments if assignment.confidence >= MIN_RELIABLE_CONFIDENCE]
    unreliable = [assignment for assignment in assignments if assignment.confidence < MIN_RELIABLE_CONFIDENCE]
    crosstalk_turns = [
        turn for assignment in assignments if assignment.kind == "crosstalk" for turn in assignment.turns
    ]
    names = [assignment.name for assignment in assignments]

    partition = Partition([*turns, *crosstalk_turns], [*tracks, *insets], names, constraints)
    _apply_assignments(partition, reliable)
    _merge_within_clusters(partition, tracks, _make_lookalike_test(overlaps, constraints))
    _merge_within_clusters(partition, insets, constraints.are_faces_different)
    _link_turns_to_tracks(partition, overlaps)
    _merge_within_clusters(partition, turns, constraints.are_faces_different)
    _link_voices_to_faces(partition, overlaps, constraints)
    _apply_assignments(partition, unreliable)
    _add_link_evidence(partition, overlaps)
    _record_speaking_scores(partition, overlaps)
    return partition.get_groups()


def _apply_assignments(partition: Partition, assignments: Iterable[CaptionAssignment]) -> None:
    """Merge each assignment's name with its track and turns, and record the outcome as evidence."""
    for assignment in assignments:
        name = assignment.name
        # Many people share a first name, so it is not sufficient to merge two different faces or voices.
        check_embeddings = assignment.confidence < MIN_RELIABLE_CONFIDENCE or not is_full_name(name)
        is_applied = False
        if assignment.track is None or partition.try_merge(name, assignment.track, check_embeddings):
            turn_outcomes = [partition.try_merge(name, turn, check_embeddings) for turn in assignment.turns]
            is_applied = assignment.track is not None or any(turn_outcomes)
        members: list[Member] = [*assignment.turns, *filter(None, [assignment.track])]
        partition[name].captioned_members |= {
            member for member in members if partition[member] is partition[name]
        }
        outcome = assignment if is_applied else CaptionAssignment(name, assignment.caption)
        partition[name].evidence.append(outcome.to_evidence())


def _merge_within_clusters(
    partition: Partition, members: Sequence[Member], cannot_link: _CannotLinkTest
) -> None:
    """Merge the `members` of each cluster. If it contains several people, each member joins the nearest."""
    for cluster in group_by_cluster(members):
        compute_distance = (
            PersonGroup.compute_voice_distance
            if isinstance(cluster[0], Turn)
            else PersonGroup.compute_face_distance
        )
        member_by_group = {partition[member]: member for member in cluster}
        seconds_by_group: dict[PersonGroup, float] = defaultdict(float)
        for member in cluster:
            seconds_by_group[partition[member]] += member.span.duration
        ranked_groups = sorted(
            member_by_group,
            key=lambda group: (
                group.name is None,
                not (group.turns and group.tracks),
                -seconds_by_group[group],
            ),
        )
        representatives: list[Member] = []  # one for each distinct person in the cluster
        for member in [member_by_group[group] for group in ranked_groups]:
            distances = {
                representative: compute_distance(partition[member], partition[representative]) or 0
                for representative in representatives
            }
            for representative in sorted(representatives, key=distances.__getitem__):
                if cannot_link(partition[member], partition[representative]):
                    continue
                if partition.try_merge(representative, member):
                    break
            else:
                representatives.append(member)


def _make_lookalike_test(
    overlaps: Sequence[TurnTrackOverlap], constraints: EmbeddingConstraints
) -> _CannotLinkTest:
    """Return a test for faces that are similar, but not the same view, and speak with different voices."""
    turns_by_track = defaultdict(list)
    for overlap in overlaps:
        if overlap.speaking_score > CONFIDENT_SPEAKING_SCORE:
            turns_by_track[overlap.track].append(overlap.turn)

    def estimate_voice(group: PersonGroup) -> PersonGroup:
        turns = [turn for track in group.tracks for turn in turns_by_track[track]]
        return PersonGroup.from_members(turns=turns[:_MAX_VOICE_TURN_COUNT])

    def are_lookalikes(first: PersonGroup, second: PersonGroup) -> bool:
        face_distance = first.compute_face_distance(second)
        if face_distance is not None and face_distance <= constraints.face_thresholds.same_view_distance:
            return False
        first_voice, second_voice = estimate_voice(first), estimate_voice(second)
        if face_distance is not None and first_voice.voice_seconds:
            return constraints.are_voices_different(first_voice, second_voice)
        # The paper's system has no embeddings, and its speaker clusters are purer than its face clusters.
        first_clusters = {turn.cluster for turn in first_voice.turns}
        second_clusters = {turn.cluster for turn in second_voice.turns}
        return bool(first_clusters and second_clusters) and first_clusters.isdisjoint(second_clusters)

    return are_lookalikes


def _link_turns_to_tracks(partition: Partition, overlaps: Sequence[TurnTrackOverlap]) -> None:
    """Merge each turn with a face that confidently speaks it, which is more reliable than its cluster."""
    for overlap in sorted(overlaps, key=lambda overlap: -overlap.speaking_score * overlap.span.duration):
        if overlap.speaking_score > CONFIDENT_SPEAKING_SCORE and not partition[overlap.turn].tracks:
            partition.try_merge(overlap.turn, overlap.track, check_embeddings=True)


def _link_voices_to_faces(
    partition: Partition, overlaps: Sequence[TurnTrackOverlap], constraints: EmbeddingConstraints
) -> None:
    """Merge a voice and a face whose affinity over the whole show clearly exceeds that with anyone else."""
    affinities: dict[tuple[PersonGroup, PersonGroup], float] = defaultdict(float)
    overlap_by_pair = {}
    for overlap in overlaps:
        pair = partition[overlap.turn], partition[overlap.track]
        affinities[pair] += (overlap.speaking_score - _NEUTRAL_SPEAKING_SCORE) * overlap.span.duration
        overlap_by_pair[pair] = overlap
    affinities_by_voice, affinities_by_face = defaultdict(list), defaultdict(list)
    for (voice, face), affinity in affinities.items():
        affinities_by_voice[voice].append((face, affinity))
        affinities_by_face[face].append(affinity)
    speech_seconds = {voice: sum(turn.span.duration for turn in voice.turns) for voice in affinities_by_voice}
    for (voice, face), affinity in sorted(affinities.items(), key=lambda entry: -entry[1]):
        if affinity <= _MIN_AFFINITY_SECONDS:
            break
        # One face has several clusters as it turns, and those do not compete for its voice.
        rival_affinities = [
            other_affinity
            for other, other_affinity in affinities_by_voice[voice]
            if other is not face
            and (
                not (face.face_seconds and other.face_seconds)
                or face.has_conflict(other)
                or constraints.are_faces_different(face, other)
            )
        ]
        runner_up_affinity = max([*rival_affinities, sorted([*affinities_by_face[face], 0.0])[-2]])
        min_affinity = max(
            _MIN_AFFINITY_SECONDS,
            _MIN_AFFINITY_SPEECH_FRACTION * speech_seconds[voice],
            _MIN_AFFINITY_RATIO * runner_up_affinity,
        )
        if affinity > min_affinity:
            overlap = overlap_by_pair[voice, face]
            partition.try_merge(overlap.turn, overlap.track, check_embeddings=True)


def _add_link_evidence(partition: Partition, overlaps: Sequence[TurnTrackOverlap]) -> None:
    """Record, for each group, the overlap in which its face speaks one of its turns most clearly."""
    internal_overlaps = [
        overlap for overlap in overlaps if partition[overlap.turn] is partition[overlap.track]
    ]
    internal_overlaps.sort(key=lambda overlap: (overlap.speaking_score, overlap.span.duration))
    best_overlaps = {partition[overlap.turn]: overlap for overlap in internal_overlaps}
    for group, overlap in best_overlaps.items():
        if overlap.speaking_score > SPEAKING_SCORE:
            group.evidence.append(Evidence("link", overlap.span, overlap.speaking_score))


def _record_speaking_scores(partition: Partition, overlaps: Sequence[TurnTrackOverlap]) -> None:
    """Set `speaking_scores` and `rival_scores` of each group."""
    for overlap in overlaps:
        voice, face = partition[overlap.turn], partition[overlap.track]
        for group, member in ((voice, overlap.turn), (face, overlap.track)):
            if voice is face:
                scores, score = group.speaking_scores, overlap.speaking_score
            else:
                fraction = overlap.span.duration / member.span.duration
                scores, score = group.rival_scores, overlap.speaking_score * fraction
            scores[member] = max(scores.get(member, 0.0), score)


def _split_at_speaker_changes(
    turns: Sequence[Turn], tracks: Sequence[Track], scorer: ActiveSpeakerScorer
) -> Iterator[Turn]:
    """Yield `turns`, split where the speaking face changes. Diarization misses changes to a similar voice."""
    speaking_overlaps = defaultdict(list)
    for overlap in find_turn_track_overlaps(turns, tracks, scorer):
        if overlap.speaking_score > CONFIDENT_SPEAKING_SCORE:
            speaking_overlaps[overlap.turn].append(overlap)
    for turn in turns:
        change_times = [
            current.span.start
            for previous, current in pairwise(
                sorted(speaking_overlaps[turn], key=lambda overlap: overlap.span)
            )
            if previous.track.cluster != current.track.cluster
            and previous.span.end <= current.span.start + _MAX_HANDOVER_OVERLAP_SECONDS
        ]
        for start, end in pairwise([turn.span.start, *change_times, turn.span.end]):
            yield replace(turn, span=Segment(start, end))
