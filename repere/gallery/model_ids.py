"""The model ids under which the samples of an analysed recording are stored and queried."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from repere.core.analysis import Sample, Source
from repere.gallery.homonyms import PersonSamples
from repere.gallery.schema import is_embedding_model

# By modality: the id of the model that computed the samples, then any other id of the same weights.
type CompatibleModelIds = Mapping[str, Sequence[str]]

_TASK_BY_MODALITY = {"speaker": "voice", "head": "face"}  # the keys of `Source.model_ids`


def get_source_model_ids(
    source: Source | None, compatible_model_ids: CompatibleModelIds | None = None
) -> dict[str, tuple[str, ...]]:
    """Return, by modality, the model ids that are compatible with the samples of `source`.

    The result is empty without a `source`. See `expand_model_id` for `compatible_model_ids`.
    """
    if source is None:
        return {}
    return {
        modality: expand_model_id(source.model_ids[task], modality, compatible_model_ids)
        for modality, task in _TASK_BY_MODALITY.items()
    }


def expand_model_id(
    model_id: str, modality: str, compatible_model_ids: CompatibleModelIds | None
) -> tuple[str, ...]:
    """Return `model_id`, followed by the other ids in `compatible_model_ids[modality]` if it is listed."""
    listed_ids = (compatible_model_ids or {}).get(modality, ())
    return tuple(dict.fromkeys([model_id, *listed_ids])) if model_id in listed_ids else (model_id,)


def select_comparable_samples(
    samples: Iterable[Sample], sample_model_ids: Sequence[str], model_ids: Sequence[str]
) -> list[Sample]:
    """Return what can be compared of `samples`, which `sample_model_ids` computed, with those of `model_ids`.

    That is all of them if the models are the same. Of another voice model's samples it is the built-in
    embeddings, with empty `values`.
    """
    if not set(sample_model_ids).isdisjoint(model_ids):
        return list(samples)
    if not all(map(is_embedding_model, model_ids)):
        return []
    return [
        replace(sample, values=np.zeros((0, 0))) for sample in samples if sample.builtin_embedding is not None
    ]


def select_comparable_person_samples(
    samples: PersonSamples, sample_model_ids: CompatibleModelIds, model_ids: CompatibleModelIds
) -> dict[str, list[Sample]]:
    """Apply `select_comparable_samples` to each modality of `samples`, and omit those with none left."""
    return {
        modality: comparable
        for modality in samples
        if (
            comparable := select_comparable_samples(
                samples[modality], sample_model_ids.get(modality, ()), model_ids.get(modality, ())
            )
        )
    }
