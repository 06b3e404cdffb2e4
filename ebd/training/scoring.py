"""Enrolling and scoring a `TrialProtocol` with either verification system."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from avcore.cli.console import show_progress_bars
from ebd.schmm.batching import enrol_models, score_trials
from ebd.schmm.model import Schmm
from ebd.schmm.utterances import SchmmUtterance
from ebd.training.corpus import ManifestRow
from ebd.training.protocol import TrialProtocol, build_protocol
from ebd.two_checks.batching import enrol_templates, measure_trials
from ebd.two_checks.scorer import MEASURE_NAMES, STATE_COUNT, TwoCheckScorer
from ebd.two_checks.utterances import TwoCheckUtterance


class SchmmScores(NamedTuple):
    """The (trials,) scores of the paper's system."""

    gmm: np.ndarray  # the speaker GMM alone
    fused: np.ndarray  # EBD: the weighted sum of the GMM and HMM scores


def score_schmm_protocol(
    schmm: Schmm,
    protocol: TrialProtocol,
    utterances: Sequence[SchmmUtterance],
    *,
    use_video: bool,
    progress_title: str,
) -> SchmmScores:
    """Return the scores of `protocol`'s trials. Synchronisation points are used only with `use_video`."""
    if not use_video:
        utterances = [replace(utterance, sync_points=torch.zeros(0)) for utterance in utterances]
    with show_progress_bars(progress_title) as progress:
        models = enrol_models(schmm, utterances, protocol.enrolment_specs)
        gmm_scores, hmm_scores = score_trials(schmm, models, utterances, protocol.trials, progress)
    return SchmmScores(gmm_scores.numpy(), schmm.fuse_scores(gmm_scores, hmm_scores).numpy())


def build_two_check_protocol(
    rows: Sequence[ManifestRow],
    utterances: Sequence[TwoCheckUtterance],
    occurrence_count: int,
    seed: int,
    use_extra_speech: bool = False,
) -> TrialProtocol:
    """Return `build_protocol` over the `rows` whose entry in `utterances` has enough speech to enrol."""
    usable_rows = {index: row for index, row in enumerate(rows) if _is_scorable(utterances[index])}
    return build_protocol(usable_rows, occurrence_count, seed, use_extra_speech)


def measure_two_check_protocol(
    scorer: TwoCheckScorer,
    protocol: TrialProtocol,
    enrolment_utterances: Sequence[TwoCheckUtterance],
    test_utterances: Sequence[TwoCheckUtterance],
) -> Tensor:
    """Return the (trials, MEASURE_NAMES) measures of `protocol`'s trials, on the CPU.

    Models are enrolled from `enrolment_utterances`. A trial whose entry in `test_utterances` has too little
    speech gets zeros, which every threshold rejects.
    """
    is_scorable = torch.tensor(list(map(_is_scorable, test_utterances)))[protocol.test_indices]
    templates, _ = enrol_templates(scorer, enrolment_utterances, protocol.enrolment_specs)
    measures = torch.zeros(len(is_scorable), len(MEASURE_NAMES))
    measures[is_scorable] = measure_trials(scorer, templates, test_utterances, protocol.trials[is_scorable])
    return measures


def score_two_check_protocol(
    scorer: TwoCheckScorer,
    protocol: TrialProtocol,
    enrolment_utterances: Sequence[TwoCheckUtterance],
    test_utterances: Sequence[TwoCheckUtterance],
) -> np.ndarray:
    """Return the (trials,) log-likelihood ratios for the measures of `measure_two_check_protocol`."""
    measures = measure_two_check_protocol(scorer, protocol, enrolment_utterances, test_utterances)
    scores, _ = scorer.score_measures(measures.to(scorer.check_weights.device))
    return scores.cpu().numpy()


def _is_scorable(utterance: TwoCheckUtterance) -> bool:
    return not utterance.get_rejection_reason(STATE_COUNT)
