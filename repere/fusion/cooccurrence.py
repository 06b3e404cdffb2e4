"""The unsupervised fusion of Bredin et al., 4.2: Su and Hu."""

from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

from pyannote.core import Segment

from avcore.options import options
from repere.core.analysis import Analysis, find_overlaps
from repere.core.identity import Identity, Member, Track, Turn, get_tracks, get_turns, group_by_cluster
from repere.core.names import get_name_key
from repere.core.result import Evidence, EvidenceKind
from repere.fusion.base import Context
from repere.fusion.gallery_scoring import name_from_gallery


@options
class Cooccurrence:
    """Gives each cluster k the written name n with the largest co-occurrence duration C[k, n], if any."""

    stored_name: ClassVar[str] = "cooccurrence"

    def __call__(self, analysis: Analysis, context: Context) -> list[Identity]:
        """Return the people of `analysis`. Clusters with no caption are looked up in `context.matchers`."""
        written_names = [(caption, name) for caption in analysis.get_captions() for name in caption.names]
        name_keys = [get_name_key(name) for _, name in written_names]
        # Reversed, so that the first spelling of each name is the one retained.
        identities_by_key = {get_name_key(name): Identity(name) for _, name in reversed(written_names)}
        clusters = group_by_cluster([*get_turns(analysis), *get_tracks(analysis)])
        overlaps = _sum_overlap_seconds(clusters, [caption.span for caption, _ in written_names])

        unnamed: list[Identity] = []
        fractions = [0.0] * len(written_names)  # the largest C[k, n] / sum(C[k]) of a cluster that each names
        for cluster, seconds_by_index in zip(clusters, overlaps, strict=True):
            cooccurrence: dict[str, float] = defaultdict(float)
            for written_index, seconds in seconds_by_index.items():
                cooccurrence[name_keys[written_index]] += seconds
            if cooccurrence:
                best_key = max(sorted(cooccurrence), key=cooccurrence.__getitem__)
                identity = identities_by_key[best_key]
                fraction = cooccurrence[best_key] / sum(cooccurrence.values())
                for written_index in seconds_by_index:
                    if name_keys[written_index] == best_key:
                        fractions[written_index] = max(fractions[written_index], fraction)
            else:
                unnamed.append(identity := Identity())
            identity.turns += [member for member in cluster if isinstance(member, Turn)]
            identity.tracks += [member for member in cluster if isinstance(member, Track)]

        for (caption, _), name_key, fraction in zip(written_names, name_keys, fractions, strict=True):
            kind: EvidenceKind = "cooccurrence" if fraction else "unplaced"
            evidence = Evidence(kind, caption.span, fraction * caption.ocr_confidence, caption)
            identities_by_key[name_key].evidence.append(evidence)
        return name_from_gallery([*identities_by_key.values(), *unnamed], context.matchers)


def _sum_overlap_seconds(
    clusters: Sequence[Sequence[Member]], spans: Sequence[Segment]
) -> list[dict[int, float]]:
    """Return, for each of `clusters`, its seconds of overlap with each of `spans`, by index."""
    cluster_indices = [index for index, cluster in enumerate(clusters) for _ in cluster]
    member_spans = [member.span for cluster in clusters for member in cluster]
    overlap_seconds: list[dict[int, float]] = [defaultdict(float) for _ in clusters]
    for member_index, span_index, overlap in find_overlaps(member_spans, spans):
        overlap_seconds[cluster_indices[member_index]][span_index] += overlap.duration
    return overlap_seconds
