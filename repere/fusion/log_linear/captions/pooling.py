"""Revision of each caption's assignment with the evidence of the whole show.

A caption belongs to the voice that speaks under most of its name's captions, and to the face that goes with
that voice anywhere in the show.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from repere.core.analysis import Mention, find_overlaps
from repere.core.identity import Track, Turn
from repere.core.names import get_name_key
from repere.core.result import EvidenceKind
from repere.fusion.log_linear.active_speaker import CONFIDENT_SPEAKING_SCORE, SILENT_SCORE, SPEAKING_SCORE
from repere.fusion.log_linear.captions.assignment import CaptionAssignment
from repere.fusion.log_linear.captions.associations import ClusterAssociations
from repere.fusion.log_linear.constraints import EmbeddingConstraints, PersonGroup

_POOLED_CONFIDENCE = 0.85  # of an assignment that other captions or shots decide
_INFERRED_CONFIDENCE = 0.65  # of one that only the roles of the people decide
_UNVERIFIED_CONFIDENCE = 0.5  # of a face that may be a listener

_UNVERIFIED_VOTE_WEIGHT = 0.25  # of speech under a caption whose speaker is not seen
_MIN_VOTE_FRACTION = 0.6
_MIN_VERIFIED_SCORE = 0.75  # A jaw that moves to other audio scores about 0.55 in the duration of a caption.
# A voice belongs to a face whose synchrony is inconclusive if the face is on screen for this fraction of its
# speech, or if the caption follows its first words within this delay.
_MIN_VISIBLE_FRACTION = 0.5
_MAX_INTRODUCTION_DELAY_SECONDS = 6.0


def pool_assignments(
    assignments: Sequence[CaptionAssignment],
    associations: ClusterAssociations,
    mentions: Sequence[Mention],
    turns: Sequence[Turn],
    constraints: EmbeddingConstraints,
) -> list[CaptionAssignment]:
    """Return `assignments`, each revised with `associations`, `mentions` and the other captions.

    A caption that shares the screen with another name is decided by its position, and casts no vote.
    """
    mentions_by_voice = defaultdict(list)
    for mention_index, turn_index, _ in find_overlaps(
        [mention.span for mention in mentions], [turn.span for turn in turns]
    ):
        mentions_by_voice[turns[turn_index].cluster].append(mentions[mention_index])
    assignments_by_name = defaultdict(list)
    for assignment in assignments:
        if assignment.is_only_name:
            if _is_named_by_speaker(assignment, mentions_by_voice[_get_voice(assignment) or ""]):
                assignments_by_name[assignment.name].append(_exclude_speaker(assignment, associations))
            else:
                assignments_by_name[assignment.name].append(_select_speaking_face(assignment, associations))
    pooled_by_name = {
        name: _pool_name(name_assignments, associations)
        for name, name_assignments in assignments_by_name.items()
    }
    outvoted_names = _find_outvoted_names(pooled_by_name, constraints)
    return [
        *(
            _check_position(assignment, pooled_by_name.get(assignment.name, ()), associations)
            for assignment in assignments
            if not assignment.is_only_name
        ),
        *(
            _exclude_speaker(assignment, associations) if name in outvoted_names else assignment
            for name, name_assignments in pooled_by_name.items()
            for assignment in name_assignments
        ),
    ]


def _check_position(
    assignment: CaptionAssignment, pooled: Sequence[CaptionAssignment], associations: ClusterAssociations
) -> CaptionAssignment:
    """Return `assignment` as unplaced if its face is seen with the face of several `pooled` assignments."""
    conflict_count = sum(
        associations.are_simultaneous(assignment.track.cluster, other.track.cluster)
        for other in pooled
        if assignment.track and other.track and _is_verified(other, associations)
    )
    return _reassign(assignment) if conflict_count > 1 else assignment


def _is_named_by_speaker(assignment: CaptionAssignment, voice_mentions: Sequence[Mention]) -> bool:
    """Return whether the voice under the caption, which says `voice_mentions`, uses its name for another."""
    name_key = get_name_key(assignment.name)
    referents = {mention.referent for mention in voice_mentions if get_name_key(mention.name) == name_key}
    # A self-introduction with no known cue is classified as "absent", so that does not overrule the lips.
    is_seen_speaking = (_get_score(assignment) or 0) > SPEAKING_SCORE
    if "speaker" in referents or (is_seen_speaking and len(assignment.speaking_scores) == 1):
        return False
    return bool(referents & {"next", "previous"}) or ("absent" in referents and not is_seen_speaking)


def _exclude_speaker(assignment: CaptionAssignment, associations: ClusterAssociations) -> CaptionAssignment:
    """Return `assignment`, given that the voice under the caption is not the person that it names."""
    voice = _get_voice(assignment)
    listeners = [
        track
        for track, score in assignment.speaking_scores.items()
        if (score or 0) <= SPEAKING_SCORE
        and (voice is None or associations.voice_by_face.get(track.cluster) != voice)
    ]
    if assignment.kind == "plate" and assignment.track in listeners:
        revised = replace(assignment, turns=())
    elif len(listeners) == 1:
        revised = _reassign(assignment, "caption", _INFERRED_CONFIDENCE, listeners[0])
    else:
        revised = _reassign(assignment)
    return replace(revised, concurrent_turns=())


def _select_speaking_face(
    assignment: CaptionAssignment, associations: ClusterAssociations
) -> CaptionAssignment:
    """Return `assignment` on the face that goes with its voice, if the lips under the caption are unclear."""
    voice, scores = _get_voice(assignment), assignment.speaking_scores
    if voice is None or len(scores) < 2 or assignment.caption.is_voice_only:
        return assignment
    track = _find_visible_track(assignment, associations.face_by_voice.get(voice))
    if track is None or track is assignment.track or (_get_score(assignment) or 0) > CONFIDENT_SPEAKING_SCORE:
        return assignment
    if assignment.kind == "plate" and assignment.track:
        # A presenter who listens in a two-shot is above the guest's caption only by chance.
        if not _is_presenter(assignment.track, associations):
            return assignment
        return _reassign(assignment, "talking", _INFERRED_CONFIDENCE, track, assignment.concurrent_turns)
    if (scores[track] or 0) <= SILENT_SCORE:
        return assignment
    return _reassign(assignment, "talking", _POOLED_CONFIDENCE, track, assignment.concurrent_turns)


def _pool_name(
    assignments: Sequence[CaptionAssignment], associations: ClusterAssociations
) -> list[CaptionAssignment]:
    """Return the `assignments` of one name, made consistent with the voice that most of them are over."""
    votes: dict[str, float] = defaultdict(float)
    for assignment in assignments:
        if (voice := _get_voice(assignment)) and (assignment.kind != "plate" or assignment.turns):
            weight = 1 if _is_verified(assignment, associations) else _UNVERIFIED_VOTE_WEIGHT
            votes[voice] += weight * _measure_speech_seconds(assignment)
    main_voice = max(votes, key=votes.__getitem__, default="")
    supporters = [assignment for assignment in assignments if _get_voice(assignment) == main_voice]
    face_votes: dict[str, float] = defaultdict(float)
    for assignment in supporters:
        if assignment.track and _is_verified(assignment, associations):
            face_votes[assignment.track.cluster] += assignment.confidence * _measure_speech_seconds(
                assignment
            )
    # Without a verified face, the captions must follow the voice while the face over them changes.
    is_decided = bool(face_votes) or (
        len({assignment.track and assignment.track.cluster for assignment in supporters}) > 1
        and main_voice != associations.presenter
    )
    if not is_decided or votes[main_voice] < _MIN_VOTE_FRACTION * sum(votes.values()):
        return [_check_unverified_face(assignment, associations) for assignment in assignments]
    main_face = max(face_votes, key=face_votes.__getitem__, default=None)
    main_face = main_face or associations.face_by_voice.get(main_voice)
    return [_follow_majority(assignment, main_voice, main_face, associations) for assignment in assignments]


def _follow_majority(
    assignment: CaptionAssignment, voice: str, face: str | None, associations: ClusterAssociations
) -> CaptionAssignment:
    """Return `assignment`, given that its name belongs to `voice`, and to `face` unless that is None."""
    track, score = assignment.track, _get_score(assignment) or 0
    has_voice = _get_voice(assignment) == voice
    if track and not (face and associations.are_simultaneous(face, track.cluster)):
        if track.cluster == face or associations.voice_by_face.get(track.cluster) == voice:
            return assignment if has_voice or score > SPEAKING_SCORE else replace(assignment, turns=())
        if score > CONFIDENT_SPEAKING_SCORE and (has_voice or len(assignment.speaking_scores) == 1):
            return assignment  # The person has a second cluster.
    if not has_voice:
        return _reassign(assignment)
    if visible_track := _find_visible_track(assignment, face):
        return _reassign(
            assignment, "talking", _POOLED_CONFIDENCE, visible_track, assignment.concurrent_turns
        )
    return _reassign(assignment, "voice", _POOLED_CONFIDENCE, None, assignment.concurrent_turns)


def _check_unverified_face(
    assignment: CaptionAssignment, associations: ClusterAssociations
) -> CaptionAssignment:
    """Return `assignment` without its face or its voice, if the rest of the show says that they differ."""
    track, voice, score = assignment.track, _get_voice(assignment), _get_score(assignment)
    if track is None or voice is None or score is None or assignment.kind == "plate":
        return assignment
    if _is_verified(assignment, associations):
        return assignment
    turns, speaker_face = assignment.concurrent_turns, associations.face_by_voice.get(voice)
    has_own_voice = track.cluster in associations.voice_by_face
    if speaker_face and not associations.are_faces_different(speaker_face, track.cluster):
        return assignment
    if voice != associations.presenter:
        is_cutaway = speaker_face is not None and associations.is_seen_speaking(speaker_face, turns)
        if _is_presenter(track, associations):
            return _reassign(assignment, "voice", _INFERRED_CONFIDENCE, None, turns)
        if (
            is_cutaway
            and speaker_face
            and associations.get_visible_fraction(voice, speaker_face) > (_MIN_VISIBLE_FRACTION)
        ):
            # A listener who speaks elsewhere may be the one who is introduced.
            if has_own_voice:
                return _reassign(assignment)
            return _reassign(assignment, "voice", _INFERRED_CONFIDENCE, None, turns)
    delay_seconds = assignment.caption.span.start - associations.get_first_turn(voice).span.start
    if not (speaker_face or has_own_voice) and (
        associations.get_visible_fraction(voice, track.cluster) >= _MIN_VISIBLE_FRACTION
        or (delay_seconds < _MAX_INTRODUCTION_DELAY_SECONDS and voice != associations.presenter)
    ):
        return assignment
    # A voice-over, a dubbed interview, or a question to the person on screen.
    return _reassign(assignment, "caption", _UNVERIFIED_CONFIDENCE, track)


def _find_outvoted_names(
    assignments_by_name: dict[str, list[CaptionAssignment]], constraints: EmbeddingConstraints
) -> set[str]:
    """Return each name whose voice and face, if it has one, have another name with more support."""
    groups, supports = {}, {}
    names_by_voice = defaultdict(list)
    for name, assignments in assignments_by_name.items():
        turns = list(dict.fromkeys(turn for assignment in assignments for turn in assignment.turns))
        if len(voices := {turn.cluster for turn in turns}) == 1:
            tracks = [assignment.track for assignment in assignments if assignment.track]
            groups[name] = PersonGroup.from_members(turns, tracks)
            # A face that is alone over its caption outweighs any number of less direct assignments.
            supports[name] = (
                any(assignment.kind == "caption" and assignment.turns for assignment in assignments),
                sum(assignment.to_evidence().confidence for assignment in assignments),
            )
            names_by_voice[voices.pop()].append(name)
    outvoted_names = set()
    for names in names_by_voice.values():
        for weaker, stronger in combinations(sorted(names, key=supports.__getitem__), 2):
            has_same_face = not groups[weaker].tracks or not groups[weaker].face_clusters.isdisjoint(
                groups[stronger].face_clusters
            )
            is_indirect = not supports[weaker][0]
            if is_indirect and has_same_face and constraints.is_same_voice(groups[weaker], groups[stronger]):
                outvoted_names.add(weaker)
    return outvoted_names


def _reassign(
    assignment: CaptionAssignment,
    kind: EvidenceKind = "unplaced",
    confidence: float = 0.0,
    track: Track | None = None,
    turns: tuple[Turn, ...] = (),
) -> CaptionAssignment:
    return replace(assignment, kind=kind, confidence=confidence, track=track, turns=turns)


def _is_verified(assignment: CaptionAssignment, associations: ClusterAssociations) -> bool:
    """Return whether the face of `assignment` speaks with its voice, under the caption or elsewhere."""
    if not (assignment.track and assignment.turns):
        return False
    score, voice = _get_score(assignment) or 0, assignment.turns[0].cluster
    # Another voice of the face does not refute this one, since diarization can split a voice in two.
    if associations.voice_by_face.get(assignment.track.cluster) == voice:
        return True
    speaker_face = associations.face_by_voice.get(voice)
    if speaker_face and associations.are_faces_different(speaker_face, assignment.track.cluster):
        return score > CONFIDENT_SPEAKING_SCORE
    return score > _MIN_VERIFIED_SCORE


def _is_presenter(track: Track, associations: ClusterAssociations) -> bool:
    presenter = associations.presenter
    return presenter is not None and associations.voice_by_face.get(track.cluster) == presenter


def _find_visible_track(assignment: CaptionAssignment, face: str | None) -> Track | None:
    return next((track for track in assignment.speaking_scores if track.cluster == face), None)


def _get_voice(assignment: CaptionAssignment) -> str | None:
    return assignment.concurrent_turns[0].cluster if assignment.concurrent_turns else None


def _get_score(assignment: CaptionAssignment) -> float | None:
    return assignment.speaking_scores.get(assignment.track) if assignment.track else None


def _measure_speech_seconds(assignment: CaptionAssignment) -> float:
    return sum((turn.span & assignment.caption.span).duration for turn in assignment.concurrent_turns)
