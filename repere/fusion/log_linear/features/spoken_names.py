"""Features of spoken names."""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from math import log1p
from typing import NamedTuple

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import Mention
from repere.core.names import get_name_key
from repere.core.result import Evidence, EvidenceKind
from repere.fusion.log_linear.candidates import CandidateUpdate, NamingTarget, TargetTurn
from repere.fusion.log_linear.features.table import Feature
from repere.nlp.phonetic_matching import PhoneticIndex, compute_phonetic_similarity
from repere.nlp.transcript import find_dominant_spans

_MAX_REFERENT_GAP_SECONDS = 20.0  # between a mention and the turn of its referent
_MAX_GAP_TO_NEXT_SECONDS = 6.0  # the same if the referent is unknown, to the next speaker
_MAX_GAP_TO_PREVIOUS_SECONDS = 3.0  # and to the previous speaker
# An introduction is ignored if another one starts more than this after it in the same turn.
_MAX_INTRODUCTION_GAP_SECONDS = 3.0
# A turn that is shorter than this, without its overlaps with longer turns, is a backchannel.
_MIN_REFERENT_TURN_SECONDS = 1.0

_EVIDENCE_KINDS: dict[Feature, EvidenceKind] = {
    Feature.SELF_INTRODUCTION: "says",
    Feature.ANNOUNCED_AS_NEXT: "announced",
    Feature.THANKED_AS_PREVIOUS: "thanked",
    Feature.MENTIONED_BEFORE: "announced",
    Feature.MENTIONED_AFTER: "thanked",
}


class _DominantTurn(NamedTuple):
    """The `span` of a turn of `target` that no longer turn overlaps."""

    span: Segment
    target: NamingTarget


def compute_spoken_name_features(
    mentions: Sequence[Mention], target_turns: Sequence[TargetTurn]
) -> Iterator[CandidateUpdate]:
    """Yield the features and evidence that `mentions` give `target_turns`, which are sorted by time."""
    references_by_voice: dict[Hashable, dict[str, list[tuple[Feature, Evidence]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    uttered_keys_by_voice: dict[Hashable, set[str]] = defaultdict(set)
    dominant_turns = _select_dominant_turns(target_turns)
    captioned_names_by_voice = _index_captioned_names(target_turns) if mentions else {}
    located_mentions = list(_locate_mentions(mentions, dominant_turns))
    introducing_indices = {index for mention, index in located_mentions if mention.referent == "next"}
    # Subtitle labels come first, so that spoken variants take their spelling.
    for mention, turn_index in sorted(located_mentions, key=lambda pair: not pair[0].is_subtitle_label):
        for feature, target in _find_referents(mention, turn_index, dominant_turns, introducing_indices):
            if target is not None:
                references_by_name = references_by_voice[target.voice_key]
                name = _respell_name(mention, captioned_names_by_voice[target.voice_key], references_by_name)
                kind = "subtitle" if mention.is_subtitle_label else _EVIDENCE_KINDS[feature]
                evidence = Evidence(kind, mention.span, 0.0, words=mention.context)
                references_by_name[name].append((feature, evidence))
        if mention.referent != "speaker":
            uttered_keys_by_voice[dominant_turns[turn_index].target.voice_key].add(get_name_key(mention.name))

    for target in dict.fromkeys(target for _, target in target_turns):
        references_by_name = references_by_voice[target.voice_key]
        for name, references in references_by_name.items():
            counts = Counter(feature for feature, _ in references)
            features = {feature: log1p(count) / log1p(1) for feature, count in counts.items()}
            yield CandidateUpdate(target, name, features, [evidence for _, evidence in references])
        # Saying a name is evidence against an existing candidate, so it must not create one.
        for name in [*(candidate.name for candidate in target.candidates.values()), *references_by_name]:
            if get_name_key(name) in uttered_keys_by_voice[target.voice_key]:
                yield CandidateUpdate(target, name, {Feature.MENTIONED_BY_VOICE: 1})


def _select_dominant_turns(target_turns: Sequence[TargetTurn]) -> list[_DominantTurn]:
    """Return the disjoint transcribed parts of `target_turns` by time. A turn inside another has none."""
    spans = find_dominant_spans([turn.span for turn, _ in target_turns])
    dominant_turns = [
        _DominantTurn(span, target) for span, (_, target) in zip(spans, target_turns, strict=True) if span
    ]
    return sorted(dominant_turns, key=lambda turn: turn.span)


def _index_captioned_names(target_turns: Sequence[TargetTurn]) -> dict[Hashable, PhoneticIndex]:
    """Return, by voice key, the candidate names that captions have given `target_turns`."""
    names_by_voice: dict[Hashable, set[str]] = defaultdict(set)
    for _, target in target_turns:
        names_by_voice[target.voice_key].update(candidate.name for candidate in target.candidates.values())
    return {voice_key: PhoneticIndex(names) for voice_key, names in names_by_voice.items()}


def _respell_name(mention: Mention, captioned_names: PhoneticIndex, earlier_names: Iterable[str]) -> str:
    """Return the similar name that the voice to which `mention` refers already has, or else its own name."""
    if mention.is_subtitle_label:
        return mention.name
    return captioned_names.find_nearest(mention.name) or next(
        (name for name in earlier_names if compute_phonetic_similarity(mention.name, name)), mention.name
    )


def _locate_mentions(
    mentions: Sequence[Mention], turns: Sequence[_DominantTurn]
) -> Iterator[tuple[Mention, int]]:
    """Yield each mention with the index of the last turn that starts before it, except superseded ones."""
    if not turns:
        return
    turn_starts = [turn.span.start for turn in turns]
    mention_times = [mention.span.middle for mention in mentions]
    turn_indices = (np.searchsorted(turn_starts, mention_times, "right") - 1).clip(0).tolist()
    located_mentions = list(zip(mentions, turn_indices, strict=True))
    last_introduction_starts = {
        turn_index: mention.span.start
        for mention, turn_index in located_mentions
        if mention.referent == "next"
    }
    for mention, turn_index in located_mentions:
        is_superseded = (
            mention.referent == "next"
            and last_introduction_starts[turn_index] - mention.span.end > _MAX_INTRODUCTION_GAP_SECONDS
        )
        if not is_superseded:
            yield mention, turn_index


def _find_referents(
    mention: Mention, turn_index: int, turns: Sequence[_DominantTurn], introducing_indices: Container[int]
) -> Iterator[tuple[Feature, NamingTarget | None]]:
    """Yield each feature that `mention`, in turn `turn_index`, can set, with its target or None.

    `introducing_indices` holds the indices of the `turns` that announce a next speaker.
    """
    # The weights for an unknown referent were trained on timelines with all their short turns.
    min_turn_seconds = _MIN_REFERENT_TURN_SECONDS if mention.referent else 0.0

    def find_adjacent_speaker(step: int, max_gap_seconds: float) -> NamingTarget | None:
        window = Segment(mention.span.start - max_gap_seconds, mention.span.end + max_gap_seconds)
        index, has_skipped_turn = turn_index + step, False
        while 0 <= index < len(turns) and turns[index].span.intersects(window):
            span, target = turns[index]
            if target.voice_key != turns[turn_index].target.voice_key:
                if span.duration >= min_turn_seconds:
                    return target
                has_skipped_turn = True
            elif step > 0 and has_skipped_turn and index in introducing_indices:
                return None  # The short turn may be the referent's reply, and the next one is another's.
            index += step
        return None

    match mention.referent:
        case None:
            yield Feature.MENTIONED_BEFORE, find_adjacent_speaker(1, _MAX_GAP_TO_NEXT_SECONDS)
            yield Feature.MENTIONED_AFTER, find_adjacent_speaker(-1, _MAX_GAP_TO_PREVIOUS_SECONDS)
        case "speaker":
            yield Feature.SELF_INTRODUCTION, turns[turn_index].target
        case "next":
            yield Feature.ANNOUNCED_AS_NEXT, find_adjacent_speaker(1, _MAX_REFERENT_GAP_SECONDS)
        case "previous":
            yield Feature.THANKED_AS_PREVIOUS, find_adjacent_speaker(-1, _MAX_REFERENT_GAP_SECONDS)
