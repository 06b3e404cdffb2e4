"""experiment=faces and voices: every recogniser of a modality on the same identification trials."""

import logging
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyannote.core import Segment

from avcore.cli.console import format_number, print_table
from avcore.dsp.constants import SAMPLE_RATE_HZ
from avcore.errors import FileError, ModelError
from avcore.media.decoder import Media
from avcore.options import Count, Positive, Probability, options
from avcore.training.experiment import Experiment, ExperimentResult
from avcore.training.metrics import TrialScores
from avcore.training.ubm import EmOptions
from repere.core.analysis import Sample
from repere.core.identity import GalleryPerson
from repere.head.options import FaceEmbedding, PaperFace
from repere.pipeline.models import ModelRegistry, build_matchers
from repere.settings import Settings
from repere.speaker.options import PaperVoice, VoiceEmbedding
from repere.training.data.manifests import PathsByPerson, read_manifest
from repere.training.data.photographs import FaceImage, extract_face_images
from repere.training.experiments.train.ldml import METRIC_FILE_NAME, train_face_metric
from repere.training.experiments.train.ubm import UBM_FILE_NAME, UbmTraining
from repere.training.modules.svm import train_svms

logger = logging.getLogger(__name__)

_MIN_SPLIT_PERSON_COUNT = 3
_MIN_LOG_ODDS = -1e6  # replaces -inf
_MISIDENTIFIED_LOG_ODDS = -1e7  # below every other score
_ACCURACY_HEADERS = [
    "closed-set accuracy %",
    "chance %",
    "open-set EER %",
    "named right %",
    "strangers named %",
]


class _Extraction(NamedTuple):
    samples_by_person: Mapping[str, Sequence[Sample]]
    throughput: float  # faces, or seconds of audio, per second


_SampleExtractor = Callable[[ModelRegistry], _Extraction]


@options
class _RecogniserComparison(Experiment):
    """The protocol that both modalities share. Two thirds of the evaluation people are enrolled."""

    manifest: Path
    """A CSV file, or a directory with one subdirectory per person."""
    outsiders: Probability = 0.4
    """The fraction of the people who only train the background models: the LDML metric or the UBM."""
    enrolled_samples: Count | None = None
    """The maximum number of samples enrolled per person; by default, the first half of them."""

    def split_people(self) -> tuple[PathsByPerson, PathsByPerson]:
        """Return the background people and the evaluation people of `manifest`."""
        people = list(read_manifest(self.manifest).items())
        random.Random(self.seed).shuffle(people)
        background_count = round(self.outsiders * len(people))
        if min(background_count, len(people) - background_count) < _MIN_SPLIT_PERSON_COUNT:
            raise FileError(
                self.manifest,
                f"too few people: the background and evaluation sets need {_MIN_SPLIT_PERSON_COUNT} each",
            )
        return dict(people[:background_count]), dict(people[background_count:])

    def compare_systems(
        self,
        systems: Mapping[str, Settings],
        modality: str,
        extract_samples: _SampleExtractor,
        speed_header: str,
        output_directory: Path,
    ) -> ExperimentResult:
        """Print and return the metrics of `systems` on the `modality` samples from `extract_samples`.

        A system whose model cannot be loaded is reported as not measured.
        """
        results: dict[str, dict[str, float] | None] = {}
        for name, settings in systems.items():
            try:
                results[name] = _evaluate_system(
                    replace(settings, device=self.device),
                    modality,
                    extract_samples,
                    self.enrolled_samples,
                    output_directory,
                )
            except ModelError as error:
                logger.warning("%s is not measured: %s", name, error)
                results[name] = None
        rows = [
            [name, *(map(format_number, metrics.values()) if metrics else ["not measured"])]
            for name, metrics in results.items()
        ]
        print_table(f"On {self.manifest}", ["system", *_ACCURACY_HEADERS, speed_header], rows)
        headline = {f"{name} EER": metrics["eer"] if metrics else None for name, metrics in results.items()}
        return ExperimentResult(headline, {"results": results})


@options
class FaceComparison(_RecogniserComparison):
    """Compares face recognisers, with one sample per photograph."""

    systems: dict[str, FaceEmbedding | PaperFace]
    """The face options to compare, by name. Each must select a single recogniser."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Train the LDML metric into `output_directory`, and return each system's metrics."""
        background_paths, evaluation_paths = self.split_people()
        train_face_metric(background_paths, output_directory, self.torch_device)
        extract_samples = partial(
            _extract_face_samples, extract_face_images(evaluation_paths, self.torch_device)
        )
        metric_path = output_directory / METRIC_FILE_NAME
        systems = {name: Settings(face=face.with_metric(metric_path)) for name, face in self.systems.items()}
        return self.compare_systems(systems, "head", extract_samples, "faces a second", output_directory)


@options
class VoiceComparison(_RecogniserComparison):
    """Compares speaker recognisers, on each speaker's audio cut into samples of equal duration."""

    systems: dict[str, VoiceEmbedding | PaperVoice]
    """The voice options to compare, by name. Each must select a single recogniser."""
    seconds: Positive = 3.0
    """The duration of each sample."""
    em: EmOptions = EmOptions()
    """The size and the training of the UBM."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Train the UBM into `output_directory`, and return each system's metrics."""
        background_paths, evaluation_paths = self.split_people()
        ubm_training = UbmTraining(
            data_root=self.data_root, device=self.device, seed=self.seed, manifest=self.manifest, em=self.em
        )
        ubm_training.train_on_speakers(background_paths, output_directory)
        waveforms = {
            name: np.concatenate([chunk for path in paths for chunk in Media.open(path).iter_audio()])
            for name, paths in evaluation_paths.items()
        }
        extract_samples = partial(_extract_voice_samples, waveforms, self.seconds)
        ubm_path = output_directory / UBM_FILE_NAME
        systems = {name: Settings(voice=voice.with_ubm(ubm_path)) for name, voice in self.systems.items()}
        return self.compare_systems(systems, "speaker", extract_samples, "times real time", output_directory)


def compute_identification_metrics(log_odds: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Return the closed-set and open-set metrics of `log_odds` (probes, enrolled people), in percent.

    `labels` (probes,) holds each probe's column, or a larger index for a person who is not enrolled.
    """
    enrolled_count = log_odds.shape[1]
    is_enrolled, is_correct = labels < enrolled_count, log_odds.argmax(1) == labels
    top_log_odds = log_odds.max(1).clip(_MIN_LOG_ODDS)
    # A misidentified enrolled person is a miss at every threshold.
    open_set_scores = np.where(is_enrolled & ~is_correct, _MISIDENTIFIED_LOG_ODDS, top_log_odds)
    return {
        "accuracy": 100 * is_correct[is_enrolled].mean(),
        "chance": 100 / enrolled_count,
        "eer": TrialScores(open_set_scores, is_enrolled, labels, labels).compute_eer(),
        "named": 100 * (is_correct & (top_log_odds > 0))[is_enrolled].mean(),
        "strangers": 100 * (top_log_odds > 0)[~is_enrolled].mean(),
    }


def _evaluate_system(
    settings: Settings,
    modality: str,
    extract_samples: _SampleExtractor,
    max_enrolled_count: int | None,
    output_directory: Path,
) -> dict[str, float]:
    """Enrol the first half of each person's samples, up to `max_enrolled_count`; probe with the second."""
    samples_by_person, extraction_throughput = extract_samples(ModelRegistry(settings))
    people = [(name, samples) for name, samples in samples_by_person.items() if len(samples) > 1]
    enrolled_count = 2 * len(people) // 3
    enrolled: dict[GalleryPerson, Sequence[Sample]] = {}
    probes: list[Sample] = []
    labels: list[int] = []
    for person_index, (name, samples) in enumerate(people):
        probe_count = len(samples) // 2
        if person_index < enrolled_count:
            enrolled[GalleryPerson(name)] = samples[:-probe_count][:max_enrolled_count]
        probes += samples[-probe_count:]
        labels += [person_index] * probe_count
    [matcher] = build_matchers({modality: enrolled}, settings, partial(train_svms, output_directory))
    start_time = time.perf_counter()
    log_odds = matcher.to_log_odds(matcher.compute_scores([[probe] for probe in probes]))
    scoring_real_time_factor = (time.perf_counter() - start_time) / sum(
        probe.span.duration for probe in probes
    )
    speed = 1 / (1 / extraction_throughput + scoring_real_time_factor)
    return compute_identification_metrics(log_odds, np.array(labels)) | {"speed": speed}


def _extract_face_samples(
    face_images: Mapping[str, Sequence[FaceImage]], models: ModelRegistry
) -> _Extraction:
    encoder = models.face_encoder
    encoder.extract_sample(*next(iter(face_images.values()))[0])  # Warm-up, which is not timed.
    start_time = time.perf_counter()
    samples_by_person = {
        name: [encoder.extract_sample(face, rgb) for face, rgb in images]
        for name, images in face_images.items()
    }
    face_count = sum(map(len, face_images.values()))
    return _Extraction(samples_by_person, face_count / (time.perf_counter() - start_time))


def _extract_voice_samples(
    waveforms: Mapping[str, np.ndarray], sample_seconds: float, models: ModelRegistry
) -> _Extraction:
    diarizer = models.diarizer
    start_time = time.perf_counter()
    samples_by_person = {}
    for name, waveform in waveforms.items():
        boundaries = np.arange(0, len(waveform) / SAMPLE_RATE_HZ, sample_seconds).tolist()
        spans = [Segment(start, end) for start, end in pairwise(boundaries)]
        samples_by_person[name] = diarizer.extract_samples(partial(iter, [waveform]), spans)
    audio_seconds = sum(map(len, waveforms.values())) / SAMPLE_RATE_HZ
    return _Extraction(samples_by_person, audio_seconds / (time.perf_counter() - start_time))
