"""Features of written names."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import exp, log

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import find_overlaps
from repere.core.names import get_name_key
from repere.fusion.log_linear.candidates import CandidateUpdate, NamingTarget, TargetTurn
from repere.fusion.log_linear.constraints import PersonGroup
from repere.fusion.log_linear.features.table import Feature

_MAX_CAPTION_INTERVAL_SECONDS = 90.0  # of a guest's speech, between two of their captions

NameClaims = Mapping[str, Mapping[Hashable, float]]
"""By name key and then by voice key: how strongly captions tie the name to the voice, from 0 to 1."""


def compute_assignment_features(targets: Sequence[NamingTarget]) -> Iterator[CandidateUpdate]:
    """Yield `CAPTION_ASSIGNED` for each of `targets` that propagation named."""
    for target in targets:
        if target.group.name:
            confidences = [evidence.confidence for evidence in target.group.evidence if evidence.caption]
            value = 2 * max(confidences, default=0.0) ** 0.5
            yield CandidateUpdate(target, target.group.name, {Feature.CAPTION_ASSIGNED: value})


def compute_overlap_features(
    groups: Sequence[PersonGroup], target_turns: Sequence[TargetTurn]
) -> Iterator[CandidateUpdate]:
    """Yield the features that relate the captions of `groups` to the `target_turns` of bare timelines.

    Without boxes and jaw motion, a caption belongs to the voice that has the most speech during it.
    """
    caption_spans_by_voice: dict[Hashable, dict[str, list[Segment]]] = defaultdict(lambda: defaultdict(list))
    caption_counts: Counter[str] = Counter()
    keys_on_turn: dict[NamingTarget, set[str]] = defaultdict(set)
    for name, caption_span, overlaps_by_voice in _find_caption_overlaps(groups, target_turns):
        main_voice = max(
            overlaps_by_voice, key=lambda voice: sum(seconds for _, seconds in overlaps_by_voice[voice])
        )
        caption_spans_by_voice[main_voice][name].append(caption_span)
        caption_counts[name] += 1
        for voice_key, overlaps in overlaps_by_voice.items():
            for (turn, target), seconds in overlaps:
                if voice_key == main_voice:
                    keys_on_turn[target].add(get_name_key(name))
                    yield CandidateUpdate(target, name, {Feature.CAPTION_ON_TURN: 1})
                else:
                    fraction = seconds / turn.span.duration
                    yield CandidateUpdate(target, name, {Feature.CAPTION_PARTIAL_OVERLAP: fraction})

    speech_seconds: dict[Hashable, float] = defaultdict(float)
    for turn, target in target_turns:
        speech_seconds[target.voice_key] += turn.span.duration
    for turn, target in target_turns:
        spans_by_name, turn_keys = caption_spans_by_voice[target.voice_key], keys_on_turn[target]
        voice_caption_count = sum(map(len, spans_by_name.values()))
        for name, spans in spans_by_name.items():
            gap_seconds = min(abs(span.middle - turn.span.middle) for span in spans)
            # A guest is captioned repeatedly, whereas a caption that overlaps a long voice by chance is not.
            density = len(spans) * _MAX_CAPTION_INTERVAL_SECONDS / speech_seconds[target.voice_key]
            features = {
                Feature.CAPTION_ON_VOICE: 1.0,
                Feature.CAPTION_PROXIMITY: exp(-gap_seconds / _MAX_CAPTION_INTERVAL_SECONDS)
                * (len(spans_by_name) > 1),
                Feature.VOICE_CAPTION_SHARE: log(len(spans) / voice_caption_count),
                Feature.NAME_CAPTION_SHARE: -log(caption_counts[name]) * (len(spans) == 1),
                Feature.CAPTION_DENSITY: min(0.0, log(density)),
                Feature.OTHER_CAPTION_ON_TURN: bool(turn_keys) and get_name_key(name) not in turn_keys,
            }
            yield CandidateUpdate(target, name, features, caption_count=len(spans))


def compute_claim(features: np.ndarray) -> float:
    """Return how strongly the caption `features` of a candidate tie its name to its voice, from 0 to 1."""
    log_claim = (
        features[Feature.NAME_CAPTION_SHARE]
        + features[Feature.VOICE_CAPTION_SHARE]
        + features[Feature.CAPTION_DENSITY]
    )
    return max(features[Feature.CAPTION_ON_VOICE] * exp(log_claim), features[Feature.CAPTION_ASSIGNED] > 0)


def collect_name_claims(targets: Sequence[NamingTarget]) -> NameClaims:
    """Return the claim of each voice in `targets` to each of its candidate names."""
    claims: dict[str, dict[Hashable, float]] = defaultdict(dict)
    for target in targets:
        for name_key, candidate in target.candidates.items():
            claims[name_key][target.voice_key] = compute_claim(candidate.features)
    return dict(claims)


def compute_claim_features(targets: Sequence[NamingTarget], claims: NameClaims) -> Iterator[CandidateUpdate]:
    """Yield `BIAS` and `CLAIMED_BY_OTHER_VOICE` for every candidate of `targets`."""
    for target in targets:
        for name_key, candidate in target.candidates.items():
            other_claims = (
                claim
                for voice_key, claim in claims.get(name_key, {}).items()
                if voice_key != target.voice_key
            )
            features = {Feature.BIAS: 1.0, Feature.CLAIMED_BY_OTHER_VOICE: max(other_claims, default=0.0)}
            yield CandidateUpdate(target, candidate.name, features)


def _find_caption_overlaps(
    groups: Sequence[PersonGroup], target_turns: Sequence[TargetTurn]
) -> Iterator[tuple[str, Segment, dict[Hashable, list[tuple[TargetTurn, float]]]]]:
    """Yield the name and span of each caption that overlaps speech, and its (turn, seconds) by voice key."""
    captions = [
        (group.name, evidence.span)
        for group in groups
        if group.name
        for evidence in group.evidence
        if evidence.caption
    ]
    overlaps_by_caption: dict[int, dict[Hashable, list[tuple[TargetTurn, float]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for caption_index, turn_index, overlap in find_overlaps(
        [span for _, span in captions], [turn.span for turn, _ in target_turns]
    ):
        target_turn = target_turns[turn_index]
        overlaps_by_caption[caption_index][target_turn.target.voice_key].append(
            (target_turn, overlap.duration)
        )
    for caption_index, overlaps_by_voice in overlaps_by_caption.items():
        yield *captions[caption_index], overlaps_by_voice
