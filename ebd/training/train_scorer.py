"""Fitting the speaker and phrase checks on a pass-phrase corpus, so that each is a log-likelihood ratio."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from avcore.errors import UserError
from avcore.training.experiment import Experiment
from ebd.common.calibration import Calibration
from ebd.common.frontend import FEATURE_DIM
from ebd.common.utterances import pad_frames
from ebd.training.augmentation import CLEAN, RANDOM_BANDPASS, RANDOM_NOISE
from ebd.training.corpus import ManifestRow, load_two_check_utterances
from ebd.training.protocol import KNOWN, TARGET, UNKNOWN, WRONG, TrialProtocol
from ebd.training.scoring import (
    build_two_check_protocol,
    measure_two_check_protocol,
    score_two_check_protocol,
)
from ebd.two_checks.batching import enrol_templates
from ebd.two_checks.scorer import MEASURE_NAMES, TwoCheckScorer
from ebd.two_checks.utterances import TwoCheckUtterance

# For each column of the check weights: the measure that the check is based on, and its impostor trial kind.
_CHECKS = (("speaker", KNOWN), ("phrase", WRONG))
# For each quality measure: the channel on which its weight is fitted.
_CHANNEL_BY_QUALITY_MEASURE = {"noise": RANDOM_NOISE, "narrowband": RANDOM_BANDPASS}
_BIAS_INDEX = MEASURE_NAMES.index("bias")
_LOG_UTTERANCE_COUNT_INDEX = MEASURE_NAMES.index("log_utterance_count")

_IMPOSTOR_QUANTILE = 0.99  # the quantile of impostor scores that no condition may raise
_MIN_QUALITY_SHIFT = 0.25  # bounds a quality weight when its channel barely changes the measure
_COVARIANCE_SHRINKAGE = 0.3  # towards the diagonal
_MAX_COVARIANCE_TRIAL_COUNT = 2000
_ALIGNMENT_BATCH_SIZE = 200  # trials
_MIN_STATE_SPEECH_FRACTION = 0.5  # of a state that contributes to the LDA covariances
_MIN_LDA_EXCESS_VARIANCE = 0.01  # keeps the projection at full rank


class MeasuredTrials(NamedTuple):
    """Trials with their inputs to the two checks."""

    measures: Tensor  # (trials, MEASURE_NAMES)
    kinds: Tensor  # (trials,)


def fit_scorer(scorer: TwoCheckScorer, rows: Sequence[ManifestRow], experiment: Experiment) -> Calibration:
    """Set `scorer`'s LDA projection and check weights from the pass-phrases of `rows`; return its thresholds.

    `experiment` supplies the seed, the device and the feature cache.
    """
    rows = [row for row in rows if row.kind == "short"]
    paths, seed = [row.path for row in rows], experiment.seed
    utterances = load_two_check_utterances(paths, experiment, scorer.extractor, CLEAN)
    single_protocol, pair_protocol = (
        build_two_check_protocol(rows, utterances, occurrence_count, seed) for occurrence_count in (1, 2)
    )
    if not all((pair_protocol.kinds == kind).any() for kind in (TARGET, KNOWN, WRONG)):
        raise UserError("fitting needs two speakers with the same two phrases in three sessions")
    _fit_lda_projection(scorer, single_protocol, utterances)

    degraded_trials = {}
    for measure_name, channel in _CHANNEL_BY_QUALITY_MEASURE.items():
        degraded_utterances = load_two_check_utterances(paths, experiment, scorer.extractor, channel)
        protocol = build_two_check_protocol(rows, degraded_utterances, 2, seed)
        degraded_trials[measure_name] = _measure_training_trials(scorer, protocol, degraded_utterances, seed)
    single_trials = _measure_training_trials(scorer, single_protocol, utterances, seed)
    pair_trials = _measure_training_trials(scorer, pair_protocol, utterances, seed)
    scorer.check_weights.copy_(fit_check_weights(single_trials, pair_trials, degraded_trials))

    scores = score_two_check_protocol(scorer, pair_protocol, utterances, utterances)
    kinds = pair_protocol.kinds.numpy()
    return Calibration.from_impostor_scores("", [scores[kinds == kind] for kind in (UNKNOWN, KNOWN, WRONG)])


def fit_check_weights(
    single_trials: MeasuredTrials, pair_trials: MeasuredTrials, degraded_trials: dict[str, MeasuredTrials]
) -> Tensor:
    """Return the (MEASURE_NAMES, 2) weights of the speaker check and of the phrase check.

    `single_trials` and `pair_trials` are clean, with enrolments of one and of two utterances.
    `degraded_trials` maps the name of a quality measure to two-utterance trials on a channel that raises it.
    Each check is a logistic regression, offset so that no condition scores impostors above `pair_trials`.
    """
    measures = torch.cat([single_trials.measures, pair_trials.measures])
    kinds = torch.cat([single_trials.kinds, pair_trials.kinds])
    weights = torch.zeros(len(MEASURE_NAMES), len(_CHECKS))
    for check_index, (measure_name, impostor_kind) in enumerate(_CHECKS):
        input_indices = [MEASURE_NAMES.index(measure_name), _LOG_UTTERANCE_COUNT_INDEX]
        is_selected = (kinds == TARGET) | (kinds == impostor_kind)
        regression = LogisticRegression(alpha=0.01, class_weight="balanced", max_iter=1000)
        regression.fit(measures[is_selected][:, input_indices], kinds[is_selected] == TARGET)
        coefficients = torch.tensor([*regression.coef_[0], *regression.intercept_])
        weights[[*input_indices, _BIAS_INDEX], check_index] = coefficients.float()

    # The threshold is set on two-utterance enrolments. This lowers only the scores of one-utterance
    # enrolments, so that their false accept rate is no higher.
    single_shift = _compute_impostor_shift(weights, pair_trials, single_trials)
    weights[_BIAS_INDEX] -= single_shift
    weights[_LOG_UTTERANCE_COUNT_INDEX] += single_shift / math.log(2)

    for measure_name, trials in degraded_trials.items():
        measure_index = MEASURE_NAMES.index(measure_name)
        quality_shift = (
            trials.measures[:, measure_index].mean() - pair_trials.measures[:, measure_index].mean()
        )
        impostor_shift = _compute_impostor_shift(weights, pair_trials, trials)
        weights[measure_index] = -impostor_shift / quality_shift.clamp_min(_MIN_QUALITY_SHIFT)
    return weights


def compute_lda_projection(within_differences: Tensor, between_differences: Tensor) -> Tensor:
    """Return the (dims, dims) LDA projection for two sets of (count, dims) difference vectors.

    It whitens `within_differences`, and then scales each axis by the standard deviation that
    `between_differences` has in excess of them.
    """
    eigenvalues, eigenvectors = torch.linalg.eigh(_compute_shrunk_covariance(within_differences))
    whitening = eigenvectors / eigenvalues.sqrt()
    between_covariance = _compute_shrunk_covariance(between_differences)
    variance_ratios, discriminants = torch.linalg.eigh(whitening.T @ between_covariance @ whitening)
    return whitening @ discriminants * (variance_ratios - 1).clamp_min(_MIN_LDA_EXCESS_VARIANCE).sqrt()


def _compute_shrunk_covariance(vectors: Tensor) -> Tensor:
    covariance = vectors.T.cov()
    return torch.lerp(covariance, covariance.diag().diag(), _COVARIANCE_SHRINKAGE)


def _fit_lda_projection(
    scorer: TwoCheckScorer, protocol: TrialProtocol, utterances: Sequence[TwoCheckUtterance]
) -> None:
    """Set the projection that separates the aligned states of WRONG trials from those of TARGET trials."""
    device = scorer.check_weights.device
    scorer.lda_projection.copy_(torch.eye(FEATURE_DIM))  # The alignments below use unprojected features.
    templates, _ = enrol_templates(scorer, utterances, protocol.enrolment_specs)

    def compute_state_means(model_indices: Tensor, utterance_indices: list[int]) -> Tensor:
        frames = pad_frames([utterances[index] for index in utterance_indices], device)
        return scorer.align_states(templates.state_vectors[model_indices], frames)[0]

    def compute_state_differences(kind: int) -> Tensor:
        trials = protocol.trials[protocol.kinds == kind]
        stride = 1 + len(trials) // _MAX_COVARIANCE_TRIAL_COUNT
        differences = []
        for batch in trials[::stride].split(_ALIGNMENT_BATCH_SIZE):
            model_indices, test_indices = batch.T
            enrolment_indices = [protocol.enrolment_specs[index].phrase_indices[0] for index in model_indices]
            enrolment_means = compute_state_means(model_indices, enrolment_indices)
            test_means = compute_state_means(model_indices, test_indices.tolist())
            is_speech = templates.speech_fractions[model_indices] > _MIN_STATE_SPEECH_FRACTION
            differences.append((enrolment_means - test_means)[is_speech])
        return torch.cat(differences)

    projection = compute_lda_projection(compute_state_differences(TARGET), compute_state_differences(WRONG))
    scorer.lda_projection.copy_(projection)


def _measure_training_trials(
    scorer: TwoCheckScorer, protocol: TrialProtocol, utterances: Sequence[TwoCheckUtterance], seed: int
) -> MeasuredTrials:
    """Return `protocol`'s TARGET, KNOWN and WRONG trials, and a spliced WRONG trial for each TARGET trial.

    In a spliced trial, half of the target utterance is replaced by half of another phrase. The phrases of a
    corpus may share no words, but the phrase check must also reject a partly correct phrase.
    """
    rng, test_utterances = random.Random(seed), list(utterances)
    wrong_indices_by_model: dict[int, list[int]] = defaultdict(list)
    for model_index, test_index in protocol.trials[protocol.kinds == WRONG].tolist():
        wrong_indices_by_model[model_index].append(test_index)
    spliced_trials = []
    for model_index, test_index in protocol.trials[protocol.kinds == TARGET].tolist():
        if model_index in wrong_indices_by_model:
            target_utterance = utterances[test_index]
            wrong_utterance = utterances[rng.choice(wrong_indices_by_model[model_index])]
            head, tail = rng.sample([target_utterance, wrong_utterance], 2)
            head_end, tail_start = len(head.speech_mask) // 2, len(tail.speech_mask) // 2
            features = torch.cat([head.features[:head_end], tail.features[tail_start:]])
            speech_mask = torch.cat([head.speech_mask[:head_end], tail.speech_mask[tail_start:]])
            spliced_trials.append((model_index, len(test_utterances)))
            test_utterances.append(replace(target_utterance, features=features, speech_mask=speech_mask))
    is_selected = protocol.kinds != UNKNOWN
    extended_protocol = TrialProtocol(
        protocol.enrolment_specs,
        torch.cat(
            [protocol.trials[is_selected], torch.tensor(spliced_trials, dtype=torch.long).reshape(-1, 2)]
        ),
        torch.cat([protocol.kinds[is_selected], torch.full((len(spliced_trials),), WRONG)]),
    )
    measures = measure_two_check_protocol(scorer, extended_protocol, utterances, test_utterances)
    return MeasuredTrials(measures, extended_protocol.kinds)


def _compute_impostor_shift(weights: Tensor, reference: MeasuredTrials, condition: MeasuredTrials) -> Tensor:
    """Return how much `condition` raises each check's top impostor quantile over `reference`, or 0."""
    reference_quantiles, condition_quantiles = (
        [
            np.quantile((measures @ weights)[kinds == impostor_kind, check_index], _IMPOSTOR_QUANTILE)
            for check_index, (_, impostor_kind) in enumerate(_CHECKS)
        ]
        for measures, kinds in (reference, condition)
    )
    return torch.from_numpy(np.subtract(condition_quantiles, reference_quantiles)).clamp_min(0).float()
