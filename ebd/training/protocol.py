"""The paper's protocol (Larcher et al., III-B) for one group of clients, extended with WRONG trials."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from ebd.common.batching import EnrolmentSpec
from ebd.training.corpus import ManifestRow

TARGET = 0  # the client says the pass-phrase
UNKNOWN = 1  # another speaker says another phrase
KNOWN = 2  # another speaker says the pass-phrase
WRONG = 3  # the client says another phrase

# The impostor trial kinds of each configuration; every configuration uses all TARGET trials.
CONFIGURATIONS = {"UNKNOWN": [UNKNOWN], "KNOWN": [KNOWN], "ALL": [UNKNOWN, KNOWN], "WRONG": [WRONG]}

type _Sessions = dict[str, dict[str, int]]  # one speaker's utterance indices, by session and then by phrase


@dataclass(frozen=True)
class TrialProtocol:
    """The models to enrol, and the trials to score against them."""

    enrolment_specs: list[EnrolmentSpec]
    trials: Tensor  # (trials, 2): the index into `enrolment_specs`, and the index of the test utterance
    kinds: Tensor  # (trials,): TARGET, UNKNOWN, KNOWN or WRONG

    @property
    def enrolment_indices(self) -> Tensor:
        """(trials,): the index of the first enrolment utterance of each trial's model."""
        return torch.tensor([spec.phrase_indices[0] for spec in self.enrolment_specs])[self.trials[:, 0]]

    @property
    def test_indices(self) -> Tensor:
        """(trials,): the index of each trial's test utterance."""
        return self.trials[:, 1]


def build_protocol(
    client_rows: Mapping[int, ManifestRow], occurrence_count: int, seed: int, use_extra_speech: bool = True
) -> TrialProtocol:
    """Return the models and trials for `client_rows`, which are keyed by utterance index.

    Each session in turn enrols a speaker's phrase, together with the following sessions up to
    `occurrence_count` and, with `use_extra_speech`, its own long sentences. The speaker's other sessions give
    the TARGET and WRONG trials. Each session of every other speaker gives a KNOWN trial, and an UNKNOWN trial
    whose phrase is drawn at random with `seed`.
    """
    sessions_by_speaker: dict[str, _Sessions] = defaultdict(lambda: defaultdict(dict))
    extra_indices: dict[tuple[str, str], list[int]] = defaultdict(list)
    # Sorted, so that the result does not depend on the order of the manifest's rows.
    for index, row in sorted(client_rows.items(), key=lambda item: (item[1].labels, item[1].path)):
        if row.kind == "short":
            sessions_by_speaker[row.speaker][row.session][row.phrase] = index
        elif use_extra_speech:
            extra_indices[row.speaker, row.session].append(index)

    rng = random.Random(seed)
    specs: list[EnrolmentSpec] = []
    trials: list[tuple[int, int, int]] = []
    for speaker, sessions in sessions_by_speaker.items():
        impostor_sessions = [
            index_by_phrase
            for impostor in sessions_by_speaker
            if impostor != speaker
            for index_by_phrase in sessions_by_speaker[impostor].values()
        ]
        for phrase, enrolled_sessions in _iter_enrolments(sessions, occurrence_count):
            model_index = len(specs)
            phrase_indices = [sessions[session][phrase] for session in enrolled_sessions]
            specs.append(EnrolmentSpec(phrase_indices, extra_indices[speaker, enrolled_sessions[0]]))
            for session, index_by_phrase in sessions.items():
                if session not in enrolled_sessions:
                    trials += [
                        (model_index, test_index, TARGET if test_phrase == phrase else WRONG)
                        for test_phrase, test_index in index_by_phrase.items()
                    ]
            for index_by_phrase in impostor_sessions:
                if phrase in index_by_phrase:
                    trials.append((model_index, index_by_phrase[phrase], KNOWN))
                if other_indices := [index for text, index in index_by_phrase.items() if text != phrase]:
                    trials.append((model_index, rng.choice(other_indices), UNKNOWN))
    trial_table = torch.tensor(trials, dtype=torch.long).reshape(-1, 3)
    return TrialProtocol(specs, trial_table[:, :2], trial_table[:, 2])


def _iter_enrolments(sessions: _Sessions, occurrence_count: int) -> Iterator[tuple[str, list[str]]]:
    """Yield each phrase with each cyclic run of `occurrence_count` sessions that leaves a session to test."""
    for phrase in sorted({phrase for index_by_phrase in sessions.values() for phrase in index_by_phrase}):
        phrase_sessions = [session for session in sessions if phrase in sessions[session]]
        if len(phrase_sessions) > occurrence_count:
            for start in range(len(phrase_sessions)):
                yield phrase, (phrase_sessions * 2)[start : start + occurrence_count]
