"""Scored trials with their kinds and speakers, pooled over client groups."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from avcore.errors import FileError
from avcore.training.metrics import TrialScores
from ebd.training.corpus import ManifestRow
from ebd.training.protocol import CONFIGURATIONS, TARGET, TrialProtocol


class ScoredTrials(NamedTuple):
    """One system's trials under one condition. Every field has shape (trials,)."""

    scores: np.ndarray
    kinds: np.ndarray
    claimed_ids: np.ndarray  # the enrolled speaker
    tested_ids: np.ndarray  # the speaker of the test utterance

    @classmethod
    def from_protocol(
        cls, protocol: TrialProtocol, scores: np.ndarray, speaker_ids: np.ndarray
    ) -> ScoredTrials:
        """Return `protocol`'s trials with their `scores`. `speaker_ids` has an entry for each utterance."""
        claimed_ids = speaker_ids[protocol.enrolment_indices.numpy()]
        return cls(scores, protocol.kinds.numpy(), claimed_ids, speaker_ids[protocol.test_indices.numpy()])

    @classmethod
    def concatenate(cls, group_trials: Sequence[ScoredTrials]) -> ScoredTrials:
        """Return all trials of `group_trials`, in order."""
        return cls(*map(np.concatenate, zip(*group_trials, strict=True)))

    def count_trials(self, kinds: Sequence[int]) -> int:
        """Return the number of trials whose kind is in `kinds`."""
        return int(np.isin(self.kinds, kinds).sum())

    def select_configuration(self, configuration: str) -> TrialScores | None:
        """Return the TARGET trials and the impostor trials of `configuration`; None without impostors."""
        impostor_kinds = CONFIGURATIONS[configuration]
        if not self.count_trials(impostor_kinds):
            return None
        is_selected = np.isin(self.kinds, [TARGET, *impostor_kinds])
        scores, kinds, claimed_ids, tested_ids = (field[is_selected] for field in self)
        return TrialScores(scores, kinds == TARGET, claimed_ids, tested_ids)


def compute_speaker_ids(rows: Sequence[ManifestRow]) -> np.ndarray:
    """Return, for each of `rows`, the index of its speaker in alphabetical order."""
    return np.unique([row.speaker for row in rows], return_inverse=True)[1]


def resolve_client_groups(
    manifest_path: Path, rows: Sequence[ManifestRow], requested_groups: Sequence[str | int] | None
) -> list[str]:
    """Return `requested_groups` as strings, or every group of `rows` if none is requested.

    Raises FileError, naming `manifest_path`, for a group that `rows` lacks.
    """
    available_groups = sorted({row.group for row in rows})
    groups = list(map(str, requested_groups or available_groups))
    for group in groups:
        if group not in available_groups:
            raise FileError(manifest_path, f"has no group {group}")
    return groups


def format_eer(summary: Mapping[str, Any]) -> str:
    """Return the EER of `summary`, a result of `TrialScores.summarise`, with its interval if it has one."""
    interval = summary["eer_interval"]
    return f"{summary['eer']:.2f}" + (f" [{interval[0]:.1f}, {interval[1]:.1f}]" if interval else "")
