"""Features of the anchor role: the voice that speaks first, often, and between the other voices."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from repere.core.names import get_name_key
from repere.fusion.log_linear.candidates import CandidateUpdate, NamingTarget
from repere.fusion.log_linear.constraints import PersonGroup
from repere.fusion.log_linear.features.captions import compute_claim
from repere.fusion.log_linear.features.table import Feature

# The strength of the hypothesis that no voice is an anchor. It dominates in a show with few speaker changes.
_NO_ANCHOR_STRENGTH = 4.0
_MIN_ANCHOR_SCORE = 0.1  # for a voice to get the anchor's possible names as candidates


def compute_guest_scores(
    targets: Sequence[NamingTarget], first_caption_key: str | None
) -> dict[Hashable, float]:
    """Return, for each voice key in `targets`, its strongest claim to any name but `first_caption_key`."""
    guest_scores: dict[Hashable, float] = defaultdict(float)
    for target in targets:
        for name_key, candidate in target.candidates.items():
            if name_key != first_caption_key:
                claim = compute_claim(candidate.features)
                guest_scores[target.voice_key] = max(guest_scores[target.voice_key], claim)
    return guest_scores


def score_anchor_role(
    voice_keys: Sequence[Hashable], guest_scores: Mapping[Hashable, float]
) -> dict[Hashable, float]:
    """Return the anchor score of each voice. The scores sum to less than 1.

    `voice_keys` has the voice of each turn, in chronological order. `guest_scores` has, from 0 to 1, the
    evidence that each voice is a guest's.
    """
    speaker_sequence = [voice_key for voice_key, _ in groupby(voice_keys)]
    neighbours, indices_by_voice = defaultdict(set), defaultdict(list)
    for previous, current in pairwise(speaker_sequence):
        neighbours[previous].add(current)
        neighbours[current].add(previous)
    for index, voice_key in enumerate(speaker_sequence):
        indices_by_voice[voice_key].append(index)
    weights = {}
    for voice_key, indices in indices_by_voice.items():
        earliness = 1 - indices[0] / len(speaker_sequence)
        coverage = (indices[-1] - indices[0]) / len(speaker_sequence)
        strength = len(neighbours[voice_key]) * len(indices) ** 0.5 * earliness * coverage
        weights[voice_key] = (strength * (1 - guest_scores.get(voice_key, 0))) ** 2
    total_weight = sum(weights.values()) + _NO_ANCHOR_STRENGTH**2
    return {voice_key: weight / total_weight for voice_key, weight in weights.items()}


def find_anchor_names(
    groups: Sequence[PersonGroup], first_caption_key: str | None, first_caption_counts: Mapping[str, int]
) -> list[str]:
    """Return the names of `groups` that are the first caption name of any show, then of this show."""
    names = [group.name for group in groups if group.name]
    return [
        *(name for name in names if first_caption_counts.get(get_name_key(name), 0)),
        *(name for name in names if get_name_key(name) == first_caption_key),
    ]


def propose_anchor_candidates(
    targets: Sequence[NamingTarget], anchor_scores: Mapping[Hashable, float], anchor_names: Sequence[str]
) -> Iterator[CandidateUpdate]:
    """Yield `anchor_names` as candidates of the unnamed `targets` whose voice may be the anchor's."""
    for target in targets:
        if anchor_scores.get(target.voice_key, 0.0) > _MIN_ANCHOR_SCORE and not target.group.name:
            yield from (CandidateUpdate(target, name, {}) for name in anchor_names)


def compute_anchor_features(
    targets: Sequence[NamingTarget],
    anchor_scores: Mapping[Hashable, float],
    first_caption_key: str | None,
    first_caption_counts: Mapping[str, int],
) -> Iterator[CandidateUpdate]:
    """Yield the anchor features of all candidates of `targets`. `first_caption_counts` counts this show."""
    for target in targets:
        score = anchor_scores.get(target.voice_key, 0.0)
        for name_key, candidate in target.candidates.items():
            is_first_caption = name_key == first_caption_key
            is_first_in_other_show = first_caption_counts.get(name_key, 0) > is_first_caption
            caption_on_voice = candidate.features[Feature.CAPTION_ON_VOICE]
            features = {
                Feature.ANCHOR_FIRST_CAPTION: score * is_first_caption,
                Feature.ANCHOR_LATER_CAPTION: score * caption_on_voice * (not is_first_caption),
                Feature.ANCHOR_IN_OTHER_SHOWS: score * is_first_in_other_show,
            }
            yield CandidateUpdate(target, candidate.name, features)
