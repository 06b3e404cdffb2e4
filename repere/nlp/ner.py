"""Named-entity recognition (NER) of person names with a token classification model."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, batched

import torch
from torch import Tensor
from transformers import AutoModelForTokenClassification, AutoTokenizer

from avcore.errors import ModelError
from avcore.models.transformer import load_transformer

# The model was trained on sentences, so an isolated phrase is tagged inside this carrier sentence, which is
# biased towards neither persons nor locations.
_CARRIER_PREFIX = ("This", "is")
_CARRIER_SUFFIX = (".",)
# Matches B-PER, I-PERSON, S_pers, person-actor and B-FIRST_NAME, but not PERCENT or NEWSPAPER.
_PERSON_LABEL_PATTERN = re.compile(
    r"(?:[BIESLU][-_])?(?:PER|PERS|PERSON|PERSONA|PESSOA|PS|(?:FIRST|GIVEN|MIDDLE|LAST|SUR)_?NAME)(?:[-_.].*)?",
    re.IGNORECASE,
)
_PHRASE_BATCH_SIZE = 32
_MAX_CACHED_PHRASE_COUNT = 4096
_DEFAULT_POSITION_COUNT = 512
_RESERVED_POSITION_COUNT = 2  # RoBERTa's first position index is 2.


class PersonTagger:
    """Tags person names with the NER `model` (a hub name or a directory) on `device`.

    Raises ModelError if `model` has no person label, or its tokenizer gives no character offsets.
    """

    def __init__(self, model: str, device: str) -> None:
        self._tokenizer, self._network = load_transformer(
            model, AutoTokenizer, AutoModelForTokenClassification
        )
        self._network.to(device)
        config = self._network.config
        self._person_label_indices = [
            index for index, label in config.id2label.items() if _PERSON_LABEL_PATTERN.fullmatch(label)
        ]
        if not self._person_label_indices:
            labels = ", ".join(list(config.id2label.values())[:10])
            raise ModelError(f"{model}: no person label such as B-PER or B-PERSON; its labels are {labels}")
        if not getattr(self._tokenizer, "is_fast", False):
            raise ModelError(f"{model}: {type(self._tokenizer).__name__} gives no character offsets")
        position_count = getattr(config, "max_position_embeddings", 0) or _DEFAULT_POSITION_COUNT
        self._max_token_count = min(
            self._tokenizer.model_max_length, position_count - _RESERVED_POSITION_COUNT
        )
        self._log_odds_by_phrase: dict[str, float] = {}

    def predict_word_probabilities(self, words: Sequence[str]) -> Tensor:
        """Return the probability that each of `words`, a sentence, is part of a person name.

        A word has the probability of its first token, or 0 if it has no token, as after truncation.
        """
        return self._predict_batch([words])[0]

    def compute_log_odds(self, phrases: Sequence[str]) -> list[float]:
        """Return the log-odds that each of `phrases` is a person name, from its least probable word."""
        if len(self._log_odds_by_phrase) > _MAX_CACHED_PHRASE_COUNT:
            self._log_odds_by_phrase = {}
        cache = self._log_odds_by_phrase
        new_phrases = sorted(dict.fromkeys(phrase for phrase in phrases if phrase not in cache), key=len)
        # A tokenizer without a padding token cannot encode a batch.
        batch_size = _PHRASE_BATCH_SIZE if self._tokenizer.pad_token else 1
        for batch in batched(new_phrases, batch_size, strict=False):
            sentences = [[*_CARRIER_PREFIX, *phrase.split(), *_CARRIER_SUFFIX] for phrase in batch]
            for phrase, probabilities in zip(batch, self._predict_batch(sentences), strict=True):
                phrase_probabilities = probabilities[len(_CARRIER_PREFIX) : -len(_CARRIER_SUFFIX)]
                cache[phrase] = float(phrase_probabilities.min().logit(eps=1e-3))
        return [cache[phrase] for phrase in phrases]

    @torch.inference_mode()
    def _predict_batch(self, sentences: Sequence[Sequence[str]]) -> list[Tensor]:
        # The words are joined, because byte-level BPE encodes the space before a word in its first token.
        encoding = self._tokenizer(
            [" ".join(words) for words in sentences],
            padding=len(sentences) > 1,
            truncation=True,
            max_length=self._max_token_count,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        token_ranges = encoding.pop("offset_mapping").tolist()
        logits = self._network(**encoding.to(self._network.device)).logits  # (sentences, tokens, labels)
        probabilities = logits.softmax(-1)[..., self._person_label_indices].sum(-1).tolist()
        return list(map(_select_first_tokens, sentences, token_ranges, probabilities, strict=True))


def _select_first_tokens(
    words: Sequence[str], token_ranges: Sequence[Sequence[int]], token_probabilities: Sequence[float]
) -> Tensor:
    """Return the probability of the first token of each of `words`, or 0 if it has no token."""
    word_ends = [offset - 1 for offset in accumulate(len(word) + 1 for word in words)]
    probability_by_word: dict[int, float] = {}
    for (start, end), probability in zip(token_ranges, token_probabilities, strict=True):
        if start < end:  # Special and padding tokens have an empty range.
            probability_by_word.setdefault(bisect_left(word_ends, end), probability)
    return torch.tensor([probability_by_word.get(index, 0.0) for index in range(len(words))])
