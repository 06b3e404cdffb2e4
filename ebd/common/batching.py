"""Splitting of any number of enrolments and trials into batches of bounded size."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from avcore.dsp.padding import iter_batch_indices
from avcore.models.device import get_max_batch_elements
from avcore.progress import Progress
from ebd.common.utterances import Utterance

_ELEMENTS_PER_FRAME = 128  # in the largest intermediate tensor
_MODEL_SIZE_FRAMES = 128  # a model's parameters need about as much memory as this many frames


class EnrolmentSpec(NamedTuple):
    """The training data of one model, as indices into a list of utterances."""

    phrase_indices: Sequence[int]
    extra_indices: Sequence[int] = ()  # other speech of the speaker, which models only the voice


def get_max_batch_frames(device: torch.device) -> int:
    """Return the number of padded frames that one batch may hold on `device`."""
    return get_max_batch_elements(device) // _ELEMENTS_PER_FRAME


def enrol_in_batches[U: Utterance](
    enrol_batch: Callable[[list[EnrolmentSpec], list[U], tuple[int, int]], Sequence[Tensor]],
    utterances: Sequence[U],
    specs: Sequence[EnrolmentSpec],
    max_batch_frames: int,
) -> list[Tensor]:
    """Return the tensors that `enrol_batch` computes, each with one row per item of `specs`, in order.

    `enrol_batch` receives specs with equal utterance counts, their phrase utterances in row-major order, and
    the shape (models, utterances) of that list.
    """
    spec_indices_by_count = defaultdict(list)
    for spec_index, spec in enumerate(specs):
        spec_indices_by_count[len(spec.phrase_indices)].append(spec_index)
    output_order, outputs = [], []
    for utterance_count, spec_indices in spec_indices_by_count.items():
        sizes = [
            utterance_count * max(utterances[index].frame_count for index in specs[spec_index].phrase_indices)
            for spec_index in spec_indices
        ]
        for batch in iter_batch_indices(sizes, max_batch_frames):
            batch_specs = [specs[spec_indices[index]] for index in batch]
            batch_utterances = [utterances[index] for spec in batch_specs for index in spec.phrase_indices]
            outputs.append(enrol_batch(batch_specs, batch_utterances, (len(batch), utterance_count)))
            output_order += [spec_indices[index] for index in batch]
    inverse_order = torch.tensor(output_order).argsort()
    return [torch.cat(field)[inverse_order] for field in zip(*outputs, strict=True)]


def score_in_batches[U: Utterance](
    score_batch: Callable[[list[Tensor], list[U]], Tensor],
    column_count: int,
    model_fields: Sequence[Tensor],
    utterances: Sequence[U],
    trials: Tensor,
    progress: Progress,
) -> Tensor:
    """Return the (trials, column_count) outputs of `score_batch` for (model, utterance) index `trials`.

    Trials are grouped by utterance, so that per-utterance terms are computed once. `score_batch` receives
    `model_fields` gathered to (utterances, models, ...), and the utterances.
    """
    device = model_fields[0].device
    max_batch_frames = get_max_batch_frames(device)
    trial_order = trials[:, 1].argsort(stable=True)
    utterance_indices, trial_counts = trials[trial_order, 1].unique_consecutive(return_counts=True)
    # Chunks with similar trial counts share a bucket, which limits the padding.
    buckets: dict[int, list[tuple[U, Tensor]]] = defaultdict(list)
    for index, rows in zip(utterance_indices.tolist(), trial_order.split(trial_counts.tolist()), strict=True):
        chunk_count = min(len(rows), -(-len(rows) * utterances[index].frame_count // max_batch_frames))
        for chunk in rows.tensor_split(chunk_count):
            buckets[len(chunk).bit_length()].append((utterances[index], chunk))

    scores = torch.empty(len(trials), column_count, device=device)
    scored_count = 0
    for bucket in buckets.values():
        max_trial_count = max(len(rows) for _, rows in bucket)
        sizes = [max_trial_count * (utterance.frame_count + _MODEL_SIZE_FRAMES) for utterance, _ in bucket]
        for batch in iter_batch_indices(sizes, 2 * max_batch_frames):
            rows = pad_sequence([bucket[index][1] for index in batch], batch_first=True, padding_value=-1)
            model_indices = trials[rows.flatten(), 0].to(device)
            batch_scores = score_batch(
                [field.index_select(0, model_indices).unflatten(0, rows.shape) for field in model_fields],
                [bucket[index][0] for index in batch],
            )
            is_trial = rows >= 0
            scores[rows[is_trial].to(device)] = batch_scores[is_trial.to(device)]
            scored_count += int(is_trial.sum())
            progress("scoring", scored_count, len(trials))
    return scores.cpu()
