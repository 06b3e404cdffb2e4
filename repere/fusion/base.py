"""The `Fusion` protocol, and the `Context` through which a fusion sees galleries and other shows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from repere.core.analysis import Analysis, Sample
from repere.core.identity import GalleryPerson, Identity
from repere.core.names import get_name_key, is_full_name

EXTERNAL_SYSTEM = "identified"
"""The `Matcher.system` of an external speaker identification."""


class Matcher(Protocol):
    """Scores probes against the people of a gallery, or of an external identification."""

    system: str
    """The name of the recogniser, which a supervised fusion model stores."""
    modality: str
    """Either "speaker" or "head"."""
    people: Sequence[GalleryPerson]
    columns: Mapping[GalleryPerson, int]
    """The index of each person in `people`."""
    genders: Mapping[GalleryPerson, str]
    """Empty if the recogniser does not estimate gender."""

    def compute_scores(self, probes: Sequence[Sequence[Sample]]) -> np.ndarray:
        """Return scores of shape (probes, people), with -inf for a pair that is not compared.

        Each of `probes` is the samples of one person.
        """

    def exclude_source(self, digest: str) -> Matcher:
        """Return a matcher without the samples enrolled from show `digest`, so it cannot match itself."""

    def to_log_odds(self, scores: np.ndarray) -> np.ndarray:
        """Return `scores` as log-odds, which are positive above the decision threshold."""


@dataclass(frozen=True)
class Context:
    """The information that is available to a fusion from outside the show.

    Attributes:
        matchers: The gallery's recognisers and any external identification.
        first_caption_counts: For each name key, the number of shows in the same call whose first caption has
            that name.
    """

    matchers: Sequence[Matcher] = ()
    first_caption_counts: Mapping[str, int] = field(default_factory=dict)


@runtime_checkable
class Fusion(Protocol):
    """Any callable that groups the turns and tracks of a show into people, and names them.

    Its class may define the attributes that `get_fusion_name` and `shares_across_shows` read.
    """

    def __call__(self, analysis: Analysis, context: Context) -> list[Identity]:
        """Return the people of `analysis`."""


def get_fusion_name(fusion: Fusion) -> str:
    """Return the name of `fusion` in the JSON result: `stored_name`, or else its class name in lower case.

    `stored_name` is not inherited, so a user's subclass is not reported as the built-in fusion.
    """
    fusion_class = type(fusion)
    return vars(fusion_class).get("stored_name", fusion_class.__name__.lower())


def shares_across_shows(fusion: Fusion) -> bool:
    """Return whether shows that are named together with `fusion` enrol their people for each other."""
    return getattr(type(fusion), "has_cross_show_enrolment", False)


def get_first_caption_name(analysis: Analysis) -> str | None:
    """Return the key of the first full name in the captions of `analysis`, often the anchor's."""
    full_names = [
        (caption.span, caption.names[0])
        for caption in analysis.get_captions()
        if is_full_name(caption.names[0])
    ]
    return get_name_key(min(full_names)[1]) if full_names else None


def count_first_caption_names(analyses: Iterable[Analysis]) -> Counter[str]:
    """Return `Context.first_caption_counts` for `analyses`."""
    return Counter(filter(None, map(get_first_caption_name, analyses)))
