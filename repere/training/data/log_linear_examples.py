"""Training examples for the log-linear fusion: one per naming target."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import Analysis
from repere.core.metrics import get_labels_at
from repere.core.names import get_name_key
from repere.fusion.base import Context, count_first_caption_names
from repere.fusion.log_linear.candidates import NamingTarget
from repere.fusion.log_linear.targets import build_targets
from repere.nlp.phonetic_matching import PhoneticIndex, correct_spoken_names
from repere.pipeline.models import ModelRegistry, build_matchers
from repere.recognition.external import ExternalIdentification
from repere.recognition.svm import solve_all_svms
from repere.training.data.corpus import VideoCorpus, build_enrolled_samples
from repere.training.data.ground_truth import TASKS, GroundTruth
from repere.training.data.timeline_corpus import TimelineCorpus, get_programme_group


@dataclass(frozen=True)
class NamingExample:
    """The candidate names of one naming target, and how often each is correct."""

    features: np.ndarray  # (candidates, features)
    frame_counts: np.ndarray  # (1 + candidates,) scored frames at which no candidate, then each, is correct
    weight: float


def build_examples(
    targets: Sequence[NamingTarget], reference: Analysis, frames: Sequence[Segment]
) -> Iterator[NamingExample]:
    """Yield an example for each of `targets` that has a candidate and overlaps the scored `frames`.

    The frames of one voice are strongly correlated, so its total weight is the square root of their count.
    """
    times = np.sort([frame.middle for frame in frames])
    labels_by_task = {task: get_labels_at(getattr(reference, task), times) for task in TASKS}
    target_frame_counts = [_count_correct_frames(target, times, labels_by_task) for target in targets]
    voice_frame_counts: dict[Hashable, float] = defaultdict(float)
    for target, frame_counts in zip(targets, target_frame_counts, strict=True):
        voice_frame_counts[target.voice_key] += frame_counts.sum()
    for target, frame_counts in zip(targets, target_frame_counts, strict=True):
        if target.candidates and frame_counts.any():
            features = np.stack([target.candidates[key].features for key in sorted(target.candidates)])
            yield NamingExample(features, frame_counts, voice_frame_counts[target.voice_key] ** -0.5)


def collect_timeline_examples(corpora: Iterable[TimelineCorpus]) -> dict[str, list[NamingExample]]:
    """Return the examples of `corpora` by programme.

    Each show contributes both alone and in the context of its corpus, because users name shows both ways.
    """
    examples_by_programme: dict[str, list[NamingExample]] = defaultdict(list)
    for corpus in corpora:
        first_caption_counts = count_first_caption_names(corpus.analyses.values())
        written_names = PhoneticIndex(
            name for analysis in corpus.analyses.values() for name in analysis.written.labels()
        )
        for uri, analysis in corpus.analyses.items():
            timeline = corpus.external_identifications.get(uri)
            matchers = [] if timeline is None else [ExternalIdentification(timeline)]
            contexts = [
                Context(matchers, count_first_caption_names([analysis])),
                Context(matchers, first_caption_counts),
            ]
            examples_by_programme[get_programme_group(uri)] += _iter_show_examples(
                correct_spoken_names(analysis, written_names), contexts, corpus.ground_truth, uri
            )
    return dict(examples_by_programme)


def collect_video_examples(
    corpus: VideoCorpus, models: ModelRegistry, cache_root: Path
) -> list[NamingExample]:
    """Return the examples of each show of `corpus`, both without and with a gallery of the other shows."""
    entries_by_uri = corpus.extract_entries(models, cache_root)
    examples: list[NamingExample] = []
    for uri, analysis in corpus.analyse_videos(models, cache_root).items():
        enrolled = build_enrolled_samples(entries_by_uri, excluded_uri=uri)
        first_caption_counts = count_first_caption_names([analysis])
        contexts = [
            Context([], first_caption_counts),
            Context(build_matchers(enrolled, models.settings, solve_all_svms), first_caption_counts),
        ]
        examples += _iter_show_examples(
            correct_spoken_names(analysis, PhoneticIndex([])), contexts, corpus, uri
        )
    return examples


def _iter_show_examples(
    analysis: Analysis, contexts: Sequence[Context], ground_truth: GroundTruth, uri: str
) -> Iterator[NamingExample]:
    """Yield the examples of `analysis` in each of `contexts`, which share the show's weight equally."""
    for context in contexts:
        targets, _ = build_targets(analysis, context)
        for example in build_examples(targets, ground_truth.references[uri], ground_truth.frames[uri]):
            yield replace(example, weight=example.weight / len(contexts))


def _count_correct_frames(
    target: NamingTarget, times: np.ndarray, labels_by_task: Mapping[str, Sequence[set[str]]]
) -> np.ndarray:
    """Return `NamingExample.frame_counts`. Candidates that are correct at the same frame share it."""
    candidate_keys = sorted(target.candidates)
    frame_counts = np.zeros(1 + len(candidate_keys))
    task = "speaker" if target.group.turns else "head"
    for sample in target.group.get_samples(task):
        for labels in labels_by_task[task][slice(*np.searchsorted(times, tuple(sample.span)))]:
            correct_indices = [
                1 + candidate_keys.index(key) for key in map(get_name_key, labels) if key in candidate_keys
            ]
            frame_counts[correct_indices or 0] += 1 / max(1, len(correct_indices))
    return frame_counts
