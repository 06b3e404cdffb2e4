"""Construction of a show's naming targets, with the candidate names and features of each."""

from collections.abc import Sequence
from dataclasses import replace

from repere.core.analysis import Analysis
from repere.core.names import get_name_key
from repere.fusion.base import EXTERNAL_SYSTEM, Context, Matcher, get_first_caption_name
from repere.fusion.log_linear.candidates import NamingTarget, TargetTurn, apply_updates
from repere.fusion.log_linear.constraints import PersonGroup
from repere.fusion.log_linear.features import anchor_role, captions, recognition, spoken_names
from repere.fusion.log_linear.propagation import propagate_names


def build_targets(analysis: Analysis, context: Context) -> tuple[list[NamingTarget], list[PersonGroup]]:
    """Return the naming targets of `analysis`, and the groups that name propagation produced.

    If `analysis` has descriptors, a target is a whole group. On bare timelines it is one turn, with the
    features of its cluster, so that a cluster of two people can be split. Each feature group reads the
    candidates that the earlier ones added.
    """
    groups = propagate_names(analysis)
    if analysis.has_descriptors:
        targets = [NamingTarget(group, voice_key=group) for group in groups if group.tracks or group.turns]
    else:
        targets = _split_into_turn_targets(groups)
    target_turns = sorted(
        (TargetTurn(turn, target) for target in targets for turn in target.group.turns),
        key=lambda target_turn: target_turn.turn.span,
    )

    apply_updates(captions.compute_assignment_features(targets))
    if not analysis.has_descriptors:
        apply_updates(captions.compute_overlap_features(groups, target_turns))
    apply_updates(spoken_names.compute_spoken_name_features(analysis.get_mentions(), target_turns))
    _add_recognition_features(targets, context.matchers)

    claims = captions.collect_name_claims(targets)
    first_key, first_counts = get_first_caption_name(analysis), context.first_caption_counts
    anchor_scores = anchor_role.score_anchor_role(
        [target.voice_key for _, target in target_turns], anchor_role.compute_guest_scores(targets, first_key)
    )
    anchor_names = anchor_role.find_anchor_names(groups, first_key, first_counts)
    if analysis.has_descriptors:
        # The video shows whom a caption names. On bare timelines it may only have overlapped the title music.
        anchor_names = [name for name in anchor_names if get_name_key(name) not in claims]
    apply_updates(anchor_role.propose_anchor_candidates(targets, anchor_scores, anchor_names))
    apply_updates(anchor_role.compute_anchor_features(targets, anchor_scores, first_key, first_counts))
    apply_updates(captions.compute_claim_features(targets, claims))
    return targets, groups


def _split_into_turn_targets(groups: Sequence[PersonGroup]) -> list[NamingTarget]:
    """Return an unnamed target for each turn of `groups`, then a target for the tracks of each group."""
    turn_targets = [
        NamingTarget(PersonGroup.from_members(turns=[turn]), voice_key=turn.cluster)
        for group in groups
        for turn in group.turns
    ]
    track_groups = [replace(group, turns=[]) for group in groups if group.tracks]
    return [*turn_targets, *(NamingTarget(group, voice_key=group) for group in track_groups)]


def _add_recognition_features(targets: Sequence[NamingTarget], matchers: Sequence[Matcher]) -> None:
    for matcher in matchers:
        if matcher.system == EXTERNAL_SYSTEM:
            fractions = matcher.compute_scores([target.group.get_samples("speaker") for target in targets])
            apply_updates(recognition.compute_external_id_features(targets, matcher.people, fractions))
            apply_updates(recognition.compute_other_external_id_features(targets, fractions))
    gallery_matchers = [matcher for matcher in matchers if matcher.system != EXTERNAL_SYSTEM]
    apply_updates(recognition.compute_gallery_features(targets, gallery_matchers))
