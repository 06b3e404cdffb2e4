"""Reference timelines with their scored frames, and the EGER of results and oracles against them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pyannote.core import Segment

from repere.core.analysis import MODALITIES, Analysis, build_timeline, iter_labels
from repere.core.metrics import EgerScore, compute_eger
from repere.core.names import get_name_key, is_anonymous
from repere.core.result import Result
from repere.formats.timelines import format_field

TASKS = ("speaker", "head")


class OracleScore(NamedTuple):
    """The performance of an oracle that identifies a given set of names perfectly, and no other."""

    person_count: int  # in the reference
    covered_person_count: int  # whose name is in the set
    score: EgerScore


@dataclass(frozen=True)
class GroundTruth:
    """The reference timelines and the scored frames of a set of shows, both by URI."""

    references: Mapping[str, Analysis]
    frames: Mapping[str, Sequence[Segment]]

    def score_results(self, results: Iterable[Result], task: str) -> EgerScore:
        """Return the score of `results` on `task`, which is one of `TASKS`."""
        hypotheses = {format_field(result.uri): result.timelines() for result in results}
        return compute_eger(self.references, hypotheses, self.frames, task)

    def score_oracle(
        self,
        task: str,
        names_by_uri: Mapping[str, Iterable[str]],
        normalize_name: Callable[[str], str] = get_name_key,
    ) -> OracleScore:
        """Return the score on `task` of the oracle that identifies only `names_by_uri` in each show.

        Names are compared after `normalize_name`.
        """
        name_keys, covered_name_keys, hypotheses = set(), set(), {}
        for uri in self.frames:
            oracle_names = set(map(normalize_name, names_by_uri.get(uri, ())))
            labelled_spans = iter_labels(getattr(self.references[uri], task))
            named_spans = [(span, label) for span, label in labelled_spans if not is_anonymous(label)]
            covered_spans = [
                (span, label) for span, label in named_spans if normalize_name(label) in oracle_names
            ]
            name_keys |= {get_name_key(label) for _, label in named_spans}
            covered_name_keys |= {get_name_key(label) for _, label in covered_spans}
            hypotheses[uri] = Analysis(uri, **{task: build_timeline(covered_spans)})
        score = compute_eger(self.references, hypotheses, self.frames, task)
        return OracleScore(len(name_keys), len(covered_name_keys), score)

    def get_labels_by_uri(self, modality: str) -> dict[str, list[str]]:
        """Return the labels of each reference's `modality` timeline."""
        return {uri: getattr(reference, modality).labels() for uri, reference in self.references.items()}

    def get_all_labels(self, modalities: Sequence[str] = MODALITIES) -> list[str]:
        """Return the labels of `modalities` in all the references, with repetitions."""
        return [
            label
            for modality in modalities
            for labels in self.get_labels_by_uri(modality).values()
            for label in labels
        ]
