"""The columns of the feature vector, their groups, and their names in stored files."""

from collections.abc import Mapping
from enum import IntEnum


class Feature(IntEnum):
    """A feature of one candidate name for one target. The value is its column in the feature vector."""

    CAPTION_ASSIGNED = 0
    """Twice the square root of the confidence with which propagation assigned the name's caption."""
    CAPTION_ON_TURN = 1
    """1 if a caption with the name overlaps the turn, and its voice has the most speech in that caption."""
    CAPTION_ON_VOICE = 2
    """1 if the voice has the most speech in any caption with the name."""
    VOICE_CAPTION_SHARE = 3
    """The log of the fraction of the voice's captions that have the name."""
    NAME_CAPTION_SHARE = 4
    """If the voice has exactly one of the name's captions, the log of the fraction that it represents."""
    CAPTION_DENSITY = 5
    """The log of the name's caption rate on the voice, relative to a guest's minimum rate; at most 0."""
    CAPTION_PROXIMITY = 6
    """If the voice has several names, an exponential decay with the time to the name's nearest caption."""
    CAPTION_PARTIAL_OVERLAP = 7
    """The fraction of the turn that overlaps a caption with the name that belongs to another voice."""
    OTHER_CAPTION_ON_TURN = 8
    """1 if `CAPTION_ON_TURN` is set for another name and not for this one."""
    ANCHOR_FIRST_CAPTION = 9
    """The voice's anchor score, if the name is the show's first caption name."""
    ANCHOR_LATER_CAPTION = 10
    """The voice's anchor score, if `CAPTION_ON_VOICE` is set and the name is not the first caption name."""
    SELF_INTRODUCTION = 11
    """log2(1 + n), for n mentions in which the voice says that the name is its own."""
    ANNOUNCED_AS_NEXT = 12
    """log2(1 + n), for n mentions that introduce the voice as the next speaker."""
    THANKED_AS_PREVIOUS = 13
    """log2(1 + n), for n mentions that refer to the voice as the previous speaker."""
    MENTIONED_BEFORE = 14
    """log2(1 + n), for n mentions with no known referent just before the voice starts."""
    MENTIONED_AFTER = 15
    """log2(1 + n), for n mentions with no known referent just after the voice stops."""
    MENTIONED_BY_VOICE = 16
    """1 if the voice itself says the name, other than to introduce itself."""
    ANCHOR_IN_OTHER_SHOWS = 17
    """The voice's anchor score, if the name is the first caption name of another show."""
    GALLERY_MATCH = 18
    """2 if the target matches the gallery person of that name."""
    GALLERY_LOG_ODDS = 19
    """The log-odds of that match, scaled and clipped to at most 2."""
    EXTERNAL_ID = 20
    """The fraction of the target that an external identification gives the name, per captioned person."""
    OTHER_EXTERNAL_ID = 21
    """The same fraction for all other names."""
    BIAS = 22
    """Always 1."""
    CLAIMED_BY_OTHER_VOICE = 23
    """The strongest claim, from 0 to 1, that captions give another voice to the name."""


STORED_FEATURE_NAMES: Mapping[Feature, str] = {
    Feature.CAPTION_ASSIGNED: "placed",
    Feature.CAPTION_ON_TURN: "on_turn",
    Feature.CAPTION_ON_VOICE: "on_voice",
    Feature.VOICE_CAPTION_SHARE: "share_of_voice",
    Feature.NAME_CAPTION_SHARE: "share_of_name",
    Feature.CAPTION_DENSITY: "density",
    Feature.CAPTION_PROXIMITY: "closeness",
    Feature.CAPTION_PARTIAL_OVERLAP: "touches",
    Feature.OTHER_CAPTION_ON_TURN: "rival_on_turn",
    Feature.ANCHOR_FIRST_CAPTION: "presenter_opens",
    Feature.ANCHOR_LATER_CAPTION: "presenter_captioned",
    Feature.SELF_INTRODUCTION: "says",
    Feature.ANNOUNCED_AS_NEXT: "announced",
    Feature.THANKED_AS_PREVIOUS: "thanked",
    Feature.MENTIONED_BEFORE: "said_before",
    Feature.MENTIONED_AFTER: "said_after",
    Feature.MENTIONED_BY_VOICE: "said_by_voice",
    Feature.ANCHOR_IN_OTHER_SHOWS: "presenter_recurs",
    Feature.GALLERY_MATCH: "recognised",
    Feature.GALLERY_LOG_ODDS: "recognised_odds",
    Feature.EXTERNAL_ID: "identified",
    Feature.OTHER_EXTERNAL_ID: "rival_identified",
    Feature.BIAS: "bias",
    Feature.CLAIMED_BY_OTHER_VOICE: "taken",
}
"""The key of each feature in weight files and metrics.json. Changing one invalidates trained weights."""

FEATURE_GROUPS: Mapping[str, tuple[Feature, ...]] = {
    "captions": (
        Feature.CAPTION_ASSIGNED,
        Feature.CAPTION_ON_TURN,
        Feature.CAPTION_ON_VOICE,
        Feature.VOICE_CAPTION_SHARE,
        Feature.NAME_CAPTION_SHARE,
        Feature.CAPTION_DENSITY,
        Feature.CAPTION_PROXIMITY,
        Feature.CAPTION_PARTIAL_OVERLAP,
        Feature.OTHER_CAPTION_ON_TURN,
    ),
    "roles": (Feature.ANCHOR_FIRST_CAPTION, Feature.ANCHOR_LATER_CAPTION),
    "spoken": (
        Feature.SELF_INTRODUCTION,
        Feature.ANNOUNCED_AS_NEXT,
        Feature.THANKED_AS_PREVIOUS,
        Feature.MENTIONED_BEFORE,
        Feature.MENTIONED_AFTER,
        Feature.MENTIONED_BY_VOICE,
    ),
    "other shows": (Feature.ANCHOR_IN_OTHER_SHOWS,),
    "recognition": (
        Feature.GALLERY_MATCH,
        Feature.GALLERY_LOG_ODDS,
        Feature.EXTERNAL_ID,
        Feature.OTHER_EXTERNAL_ID,
    ),
    "always": (Feature.BIAS, Feature.CLAIMED_BY_OTHER_VOICE),
}
"""The features by source of evidence, for ablation experiments."""
