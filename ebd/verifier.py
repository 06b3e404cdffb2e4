"""Enrolment and verification of media files."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

import torch
from torch import Tensor

from avcore.errors import FileError, ModelError, UserError
from avcore.models.device import resolve_device
from avcore.progress import Progress, ignore_progress, offset_progress
from ebd.common.batching import EnrolmentSpec
from ebd.common.reasons import INCONSISTENT_UTTERANCES, REJECTION_MESSAGES, REJECTION_SCORE
from ebd.common.system import VerificationSystem
from ebd.common.utterances import MAX_SPEECH_SECONDS, Utterance
from ebd.enrolment import Enrolment, load
from ebd.settings import Settings
from ebd.systems import SYSTEMS, get_system_name

type FilePath = str | PathLike[str]
type SpeakerFiles = tuple[Sequence[FilePath], Sequence[FilePath]]  # phrase recordings, and other speech

# These bound the number of utterances in memory.
_MAX_CHUNK_FILE_COUNT = 2048
_MAX_CHUNK_SPEAKER_COUNT = 256


@dataclass(frozen=True, slots=True)
class Decision:
    """The result of one verification trial. It is true only if the trial is accepted.

    Args:
        accepted: Whether the recording is the enrolled speaker saying the enrolled phrase.
        score: The log-likelihood ratio, or -100 if the recording cannot be scored.
        reason: The cause of a rejection: a keyword, a colon and an explanation. It is None for an acceptance,
            and for a low score of the paper's system.
    """

    accepted: bool
    score: float
    reason: str | None = None

    def __bool__(self) -> bool:
        """Return `accepted`, so that `if verify(...)` does not accept every trial."""
        return self.accepted


class Verifier:
    """Enrols and scores in batches. An enrolment is scored by the system that created it.

    Args:
        settings: By default, `Settings()`.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._default_system_name = get_system_name(self.settings)
        self._device = torch.device(resolve_device(self.settings.device))
        self._systems: dict[str, VerificationSystem] = {}

    def get_system(self, enrolment: Enrolment | None = None) -> VerificationSystem:
        """Return the system that scores `enrolment`, or without one the system that enrols.

        Raises ModelError if `enrolment` was created with other weights.
        """
        name = enrolment.system if enrolment else self._default_system_name
        if name not in self._systems:
            self._systems[name] = SYSTEMS[name].build_system(self.settings, self._device)
        system = self._systems[name]
        if enrolment and enrolment.ubm != system.identity:
            raise ModelError(
                f"{enrolment.path or 'the enrolment'}: made with {system.other_weights_phrase} "
                f"({enrolment.ubm}, and not {system.identity}); "
                f"pass that file with {system.weights_flag}, or enrol again"
            )
        return system

    def get_threshold(self, enrolment: Enrolment) -> float:
        """Return the score that a trial against `enrolment` must exceed."""
        return self.get_system(enrolment).get_threshold(enrolment.state_count, enrolment.takes)

    def enrol(
        self, speakers: Sequence[SpeakerFiles], progress: Progress = ignore_progress, *, strict: bool = True
    ) -> list[Enrolment]:
        """Return an enrolment for each speaker.

        Args:
            speakers: For each speaker, the recordings of the phrase and the recordings of other speech.
            progress: Called with the stage, the completed count and the total count.
            strict: Whether recordings that are not one speaker saying one phrase raise UserError. If false,
                they give an enrolment whose `fault` is set.

        Raises:
            FileError: A recording is unreadable, silent, too short or too long.
        """
        enrolments: list[Enrolment] = []
        for start in range(0, len(speakers), _MAX_CHUNK_SPEAKER_COUNT):
            enrolments += self._enrol_chunk(speakers[start : start + _MAX_CHUNK_SPEAKER_COUNT])
            progress("enrolling", len(enrolments), len(speakers))
        for enrolment in enrolments:
            if strict and enrolment.fault:
                raise UserError(enrolment.fault)
        return enrolments

    def _enrol_chunk(self, speakers: Sequence[SpeakerFiles]) -> list[Enrolment]:
        if not all(phrase_files for phrase_files, _ in speakers):
            raise UserError("an enrolment needs at least one take of the phrase")
        phrase_indices = _index_paths(file for phrase_files, _ in speakers for file in phrase_files)
        extra_indices = _index_paths(
            (file for _, extra_files in speakers for file in extra_files), start=len(phrase_indices)
        )
        system = self.get_system()
        utterances = system.read_utterances(list(phrase_indices), "phrase")
        utterances += system.read_utterances(list(extra_indices), "extra", MAX_SPEECH_SECONDS)
        for index, utterance in enumerate(utterances):
            state_count = system.state_count if index < len(phrase_indices) else 1
            if rejection_reason := utterance.get_rejection_reason(state_count):
                raise FileError(utterance.path, rejection_reason)
        specs = [
            EnrolmentSpec(
                [phrase_indices[Path(file)] for file in phrase_files],
                [extra_indices[Path(file)] for file in extra_files],
            )
            for phrase_files, extra_files in speakers
        ]
        models, consistency_flags = system.enrol(utterances, specs)
        enrolments = []
        for (phrase_files, _), model, is_consistent in zip(speakers, models, consistency_flags, strict=True):
            fault = None
            if not is_consistent:
                fault = f"{', '.join(map(str, phrase_files))}: {REJECTION_MESSAGES[INCONSISTENT_UTTERANCES]}"
            enrolments.append(Enrolment(model, system.identity, len(phrase_files), fault=fault))
        return enrolments

    def score(
        self, trials: Iterable[tuple[Enrolment, FilePath]], progress: Progress = ignore_progress
    ) -> list[Decision]:
        """Return a decision for each trial, in order. Trials of the same file share its features.

        Args:
            trials: Pairs of an enrolment and a test recording.
            progress: Called with the stage, the completed count and the total count.

        Raises:
            FileError: A recording is unreadable or too long.
            ModelError: An enrolment was created with other weights.
        """
        enrolment_indices: dict[Enrolment, int] = {}
        file_indices: dict[FilePath, int] = {}
        index_pairs = [
            (
                enrolment_indices.setdefault(enrolment, len(enrolment_indices)),
                file_indices.setdefault(file, len(file_indices)),
            )
            for enrolment, file in trials
        ]
        trial_enrolments, trial_files = torch.tensor(index_pairs, dtype=torch.long).reshape(-1, 2).unbind(-1)
        del index_pairs  # much larger than the tensors
        # The models of a group have the same shapes, so they can be stacked.
        groups: dict[tuple[VerificationSystem, int], list[Enrolment]] = defaultdict(list)
        for enrolment in enrolment_indices:
            groups[self.get_system(enrolment), enrolment.state_count].append(enrolment)

        decisions = [Decision(False, REJECTION_SCORE)] * len(trial_files)
        paths, scored_count = [Path(file) for file in file_indices], 0
        for (system, _), group in groups.items():
            model_fields = [
                torch.stack(field).to(self._device)
                for field in zip(*(enrolment.model for enrolment in group), strict=True)
            ]
            model_indices = torch.full((len(enrolment_indices),), -1)  # -1 for enrolments of other groups
            model_indices[[enrolment_indices[enrolment] for enrolment in group]] = torch.arange(len(group))
            group_rows = (model_indices[trial_enrolments] >= 0).nonzero()[:, 0]
            group_files, test_indices = trial_files[group_rows].unique(return_inverse=True)
            for start in range(0, len(group_files), _MAX_CHUNK_FILE_COUNT):
                chunk_files = group_files[start : start + _MAX_CHUNK_FILE_COUNT].tolist()
                utterances = system.read_utterances(
                    [paths[index] for index in chunk_files],
                    "test",
                    progress=offset_progress(progress, start, len(group_files)),
                )
                is_in_chunk = (test_indices >= start) & (test_indices < start + len(utterances))
                rows = group_rows[is_in_chunk]
                chunk_trials = torch.stack(
                    [model_indices[trial_enrolments[rows]], test_indices[is_in_chunk] - start], dim=1
                )
                chunk_progress = offset_progress(progress, scored_count, len(decisions))
                chunk = self._decide_trials(group, model_fields, utterances, chunk_trials, chunk_progress)
                for row_index, decision in zip(rows.tolist(), chunk, strict=True):
                    decisions[row_index] = decision
                scored_count += len(chunk)
        return decisions

    def _decide_trials(
        self,
        enrolments: list[Enrolment],
        model_fields: list[Tensor],
        utterances: list[Utterance],
        trials: Tensor,
        progress: Progress,
    ) -> list[Decision]:
        """Decide (enrolment index, utterance index) `trials`. `model_fields` stacks the `enrolments`."""
        system, state_count = self.get_system(enrolments[0]), enrolments[0].state_count
        thresholds = [self.get_threshold(enrolment) for enrolment in enrolments]
        vad_reasons = [utterance.get_rejection_reason(state_count) for utterance in utterances]
        liveness_reasons = [system.get_liveness_reason(utterance) for utterance in utterances]
        is_scorable = torch.tensor([reason is None for reason in vad_reasons])[trials[:, 1]]
        scores = torch.full((len(trials),), REJECTION_SCORE)
        reason_codes = torch.zeros(len(trials), dtype=torch.long)
        scores[is_scorable], reason_codes[is_scorable] = system.score(
            model_fields, utterances, trials[is_scorable], progress
        )
        decisions = []
        for (model_index, test_index), score, reason_code in zip(
            trials.tolist(), scores.tolist(), reason_codes.tolist(), strict=True
        ):
            is_above_threshold = score > thresholds[model_index]
            reason = (
                vad_reasons[test_index]
                or enrolments[model_index].fault
                or (
                    liveness_reasons[test_index]
                    if is_above_threshold
                    else REJECTION_MESSAGES.get(reason_code)
                )
            )
            decisions.append(Decision(is_above_threshold and not reason, score, reason))
        return decisions


def enrol(
    takes: FilePath | Iterable[FilePath],
    extra: FilePath | Iterable[FilePath] = (),
    settings: Settings | None = None,
) -> Enrolment:
    """Return one speaker's model of one pass-phrase.

    Args:
        takes: Recordings of the phrase, each of up to 30 s.
        extra: Recordings of any other speech of the speaker, each of up to 10 minutes.
        settings: By default, `Settings()`.

    Raises:
        FileError: A recording is unreadable, silent, too short or too long.
        UserError: The recordings in `takes` are not one speaker saying one phrase.
    """
    return _get_verifier(settings).enrol([(_to_file_list(takes), _to_file_list(extra))])[0]


def verify(enrolment: Enrolment | FilePath, file: FilePath, settings: Settings | None = None) -> Decision:
    """Return whether a recording is the enrolled speaker saying the enrolled phrase.

    Args:
        enrolment: An enrolment, or the path of a stored enrolment.
        file: An audio or video recording of up to 30 s.
        settings: By default, `Settings()`.

    Raises:
        FileError: A file is unreadable, or the recording is too long.
        ModelError: The enrolment was created with other weights.
    """
    enrolment = enrolment if isinstance(enrolment, Enrolment) else load(enrolment)
    return _get_verifier(settings).score([(enrolment, file)])[0]


def _get_verifier(settings: Settings | None) -> Verifier:
    # A user's file can be overwritten between calls, so only verifiers of packaged files are cached.
    has_user_files = settings and (settings.ubm or settings.weights or settings.calibration)
    return Verifier(settings) if has_user_files else _get_cached_verifier(settings)


_get_cached_verifier = lru_cache(maxsize=4)(Verifier)


def _to_file_list(files: FilePath | Iterable[FilePath]) -> list[FilePath]:
    return [files] if isinstance(files, str | PathLike) else list(files)


def _index_paths(files: Iterable[FilePath], start: int = 0) -> dict[Path, int]:
    """Map each distinct path of `files` to its index, counted from `start`."""
    return {path: index for index, path in enumerate(dict.fromkeys(map(Path, files)), start)}
