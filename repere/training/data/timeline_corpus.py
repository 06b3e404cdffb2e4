"""Timeline corpora: shows without media, as the timelines that other tools produced."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pyannote.core import Annotation

from avcore.options import options
from repere.core.analysis import Analysis
from repere.formats.timelines import read_timelines, read_uem
from repere.training.data.ground_truth import GroundTruth


@options
class TimelineCorpusOptions:
    """The files of a timeline corpus."""

    timelines: tuple[Path, ...]
    """The automatic speaker clusters, written names and spoken names."""
    reference: Path
    """The reference timelines."""
    frames: Path
    """The .uem file of the scored frames."""
    identified: Path | None = None
    """An external speaker identification. The corpus is then used both without and with it."""


@dataclass(frozen=True)
class TimelineCorpus:
    """A ground truth with the input timelines of each scored show, by URI."""

    ground_truth: GroundTruth
    analyses: Mapping[str, Analysis]
    external_identifications: Mapping[str, Annotation] = field(default_factory=dict)


def read_timeline_corpora(options_by_name: Mapping[str, TimelineCorpusOptions]) -> dict[str, TimelineCorpus]:
    """Return the corpora by name. A corpus with an external identification adds "NAME, identified"."""
    corpora = {}
    for name, paths in options_by_name.items():
        ground_truth = GroundTruth(read_timelines([paths.reference]), read_uem(paths.frames))
        analyses = read_timelines(paths.timelines)
        corpora[name] = TimelineCorpus(
            ground_truth, {uri: analyses.get(uri, Analysis(uri)) for uri in ground_truth.frames}
        )
        if paths.identified:
            timelines = {
                uri: analysis.speaker for uri, analysis in read_timelines([paths.identified]).items()
            }
            corpora[f"{name}, identified"] = replace(corpora[name], external_identifications=timelines)
    return corpora


def get_programme_group(uri: str) -> str:
    """Return `uri` up to its first digit, so that all editions of a programme are held out together."""
    return re.split(r"[\W_]?\d", uri)[0]
