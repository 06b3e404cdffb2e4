"""Pass-phrase corpora: CSV manifests, and their utterances loaded through the feature cache."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from avcore.cli.console import show_progress_bars
from avcore.errors import FileError
from avcore.io.text_file import read_csv
from avcore.training.experiment import Experiment
from avcore.training.feature_cache import NamedTensors, load_or_compute_tensors
from ebd.common.frontend import FEATURE_VERSION
from ebd.common.utterances import MAX_SPEECH_SECONDS, Utterance
from ebd.schmm.utterances import SchmmUtterance
from ebd.schmm.utterances import read_utterances as read_schmm_utterances
from ebd.training.augmentation import CLEAN, Channel
from ebd.two_checks.checkpoint import compute_extractor_checksum
from ebd.two_checks.extractor import FeatureExtractor
from ebd.two_checks.utterances import TwoCheckUtterance
from ebd.two_checks.utterances import read_utterances as read_two_check_utterances

logger = logging.getLogger(__name__)

_MANIFEST_COLUMNS = ("path", "speaker", "group", "session", "phrase", "kind")


class ManifestRow(NamedTuple):
    """One utterance of a pass-phrase corpus."""

    path: Path
    speaker: str
    group: str
    session: str
    phrase: str
    kind: str  # `short` is a pass-phrase; `long` is other speech, used only for the speaker model

    @property
    def labels(self) -> tuple[str, str, str, str, str]:
        """Every field except `path`."""
        return self.speaker, self.group, self.session, self.phrase, self.kind


def read_manifest(path: Path) -> list[ManifestRow]:
    """Return the rows of the CSV file `path`, with their paths resolved against its directory.

    Raises FileError for an unknown `kind`, a speaker in two groups, a duplicate file, or a pass-phrase
    that a speaker repeats within a session.
    """
    rows = [
        ManifestRow(path.parent / relative_path, speaker, group, session, phrase, kind.lower())
        for relative_path, speaker, group, session, phrase, kind in read_csv(path, _MANIFEST_COLUMNS)
    ]
    group_by_speaker: dict[str, str] = {}
    previous_paths: set[Path] = set()
    previous_labels: set[tuple[str, ...]] = set()
    for row in rows:
        if row.kind not in ("short", "long"):
            raise FileError(path, f"the kind of {row.path} is {row.kind!r}, not short or long")
        if group_by_speaker.setdefault(row.speaker, row.group) != row.group:
            raise FileError(
                path, f"{row.speaker} is in two groups, so the UBM would be trained on a client's speech"
            )
        if row.path in previous_paths:
            raise FileError(path, f"{row.path} is listed twice")
        if row.kind == "short" and row.labels in previous_labels:
            raise FileError(
                path,
                f"{row.speaker} says {row.phrase} twice in session {row.session}; "
                "give each repetition its own session",
            )
        previous_paths.add(row.path)
        previous_labels.add(row.labels)
    return rows


@dataclass(frozen=True)
class SchmmCorpus:
    """A manifest's rows and, at the same indices, their features for the paper's system."""

    rows: list[ManifestRow]
    utterances: list[SchmmUtterance]

    @classmethod
    def load(cls, manifest_path: Path, experiment: Experiment, use_video: bool = False) -> SchmmCorpus:
        """Return the corpus of `manifest_path`; `use_video` adds the synchronisation points."""
        rows = read_manifest(manifest_path)
        return cls(rows, load_schmm_utterances([row.path for row in rows], experiment, use_video))

    def select_clients(self, group: str, state_count: int) -> dict[int, ManifestRow]:
        """Return the rows of `group` by index, except any that an HMM of `state_count` cannot decode."""
        client_rows = {}
        for index, row in enumerate(self.rows):
            if row.group == group:
                if rejection_reason := self.utterances[index].get_rejection_reason(state_count):
                    logger.warning("skipped %s: %s", row.path, rejection_reason)
                else:
                    client_rows[index] = row
        return client_rows


def load_schmm_utterances(
    paths: Sequence[Path], experiment: Experiment, use_video: bool = False
) -> list[SchmmUtterance]:
    """Return the paper's features of each of `paths`, through the cache of `experiment`.

    `use_video` adds the synchronisation points of files that have a video stream.
    """

    def extract_batch(batch_paths: list[Path]) -> list[NamedTensors]:
        utterances = read_schmm_utterances(
            batch_paths, experiment.torch_device, use_video=use_video, max_duration_seconds=MAX_SPEECH_SECONDS
        )
        return [utterance.to_tensors() for utterance in utterances]

    cache_name = f"ebd-{FEATURE_VERSION}{'-video' if use_video else ''}"
    entries = _load_cache_entries(experiment.cache / cache_name, paths, extract_batch)
    return list(map(SchmmUtterance.from_tensors, paths, entries, strict=True))


def load_two_check_utterances(
    paths: Sequence[Path], experiment: Experiment, extractor: FeatureExtractor, channel: Channel = CLEAN
) -> list[TwoCheckUtterance]:
    """Return `extractor`'s features of each of `paths` after `channel`, through the cache of `experiment`."""

    def extract_batch(batch_paths: list[Path]) -> list[NamedTensors]:
        utterances = read_two_check_utterances(
            batch_paths,
            extractor,
            experiment.torch_device,
            max_duration_seconds=MAX_SPEECH_SECONDS,
            augment=channel.apply,
        )
        return [utterance.to_tensors() for utterance in utterances]

    cache_name = f"ebd-{FEATURE_VERSION}-{compute_extractor_checksum(extractor)}-{channel.cache_key}"
    entries = _load_cache_entries(experiment.cache / cache_name, paths, extract_batch)
    return list(map(TwoCheckUtterance.from_tensors, paths, entries, strict=True))


def concatenate_speech_frames(utterances: Sequence[Utterance]) -> Tensor:
    """Return the (frames, dims) features of all frames of `utterances` that the VAD marks as speech."""
    return torch.cat([utterance.features[utterance.speech_mask] for utterance in utterances])


def _load_cache_entries(
    cache_directory: Path, paths: Sequence[Path], extract_batch: Callable[[list[Path]], list[NamedTensors]]
) -> list[NamedTensors]:
    extracted_count = 0
    with show_progress_bars("features") as progress:

        def extract_with_progress(batch_paths: list[Path]) -> list[NamedTensors]:
            nonlocal extracted_count
            entries = extract_batch(batch_paths)
            extracted_count += len(batch_paths)
            progress("reading", extracted_count, len(paths))
            return entries

        return load_or_compute_tensors(cache_directory, paths, extract_with_progress)
