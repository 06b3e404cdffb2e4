"""A bidirectional GRU that tags the tokens of a caption as names, roles or other text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from avcore.errors import FileError
from avcore.io.tensor_file import TensorFormat
from repere.written.names.features import FEATURE_COUNT, PIECES_PER_TOKEN, TokenFeatures

EMBEDDING_SIZE = 16
BUNDLED_WEIGHTS_PATH = Path(__file__).parents[2] / "weights" / "caption-names.safetensors"

_WEIGHTS_FORMAT = TensorFormat("repere-caption-names", 1)
_INPUT_SIZE = 96
_HIDDEN_SIZE = 64
_MIN_CANDIDATE_PROBABILITY = 0.05
_MAX_TAGGER_LOG_ODDS = 6.0
_MAX_NER_LOG_ODDS = 5.0


class Tag(IntEnum):
    """The class of a token. A name that the caption does not introduce, as in a headline, is `OTHER`."""

    OTHER = 0
    NAME_BEGIN = 1
    NAME_INSIDE = 2
    ROLE = 3


class Candidate(NamedTuple):
    """A token range that may be a name, with the lowest probability among its tags and its end boundary."""

    start: int
    end: int
    probability: float


class TaggerNetwork(nn.Module):
    """Maps the piece embeddings and the features of tokens to the logits of their tags."""

    def __init__(self) -> None:
        super().__init__()
        self.input_layer = nn.Linear(PIECES_PER_TOKEN * EMBEDDING_SIZE + FEATURE_COUNT, _INPUT_SIZE)
        self.gru = nn.GRU(_INPUT_SIZE, _HIDDEN_SIZE, batch_first=True, bidirectional=True)
        self.hidden_layer = nn.Linear(4 * _HIDDEN_SIZE, _HIDDEN_SIZE)
        self.output_layer = nn.Linear(_HIDDEN_SIZE, len(Tag))

    def forward(self, embeddings: Tensor, features: Tensor) -> Tensor:
        """Return (captions, tokens, tags) logits; `embeddings` is (captions, tokens, pieces, size)."""
        states, _ = self.gru(self.input_layer(torch.cat([embeddings.flatten(2), features], -1)).relu())
        # The pooled state lets distant tokens, such as a credit word, determine a tag.
        pooled_states = states.amax(1, keepdim=True).expand_as(states)
        return self.output_layer(self.hidden_layer(torch.cat([states, pooled_states], -1)).relu())


class CaptionTagger(nn.Module):
    """The trained network, its quantised embeddings of `piece_count` pieces, and the rescoring weights."""

    def __init__(self, piece_count: int) -> None:
        super().__init__()
        self.network = TaggerNetwork()
        self.embeddings = nn.Buffer(torch.zeros(piece_count, EMBEDDING_SIZE, dtype=torch.int8))
        self.embedding_scales = nn.Buffer(torch.ones(EMBEDDING_SIZE))
        self.rescoring_weights = nn.Buffer(torch.tensor([1.0, 0.0, 0.0]))

    @classmethod
    def read(cls, path: Path = BUNDLED_WEIGHTS_PATH) -> CaptionTagger:
        """Return the tagger in `path`. Raise `FileError` if it is damaged or has other features."""
        tensors, _ = _WEIGHTS_FORMAT.read(path)
        tagger = cls(len(tensors.get("embeddings", ())))
        try:
            tagger.load_state_dict(tensors)
        except RuntimeError as error:
            raise FileError(path, "trained with other features; rerun experiment=repere_names") from error
        return tagger

    def write(self, path: Path) -> None:
        """Write the weights to `path`."""
        _WEIGHTS_FORMAT.write(path, self.state_dict())

    @torch.inference_mode()
    def predict_tags(self, captions: Sequence[TokenFeatures]) -> list[np.ndarray]:
        """Return the (tokens, tags) probabilities of each of `captions`, which have at least one token."""
        probabilities: dict[int, np.ndarray] = {}
        for indices in group_by_length(captions):
            pieces = torch.from_numpy(np.stack([captions[index][0] for index in indices]))
            features = torch.from_numpy(np.stack([captions[index][1] for index in indices]))
            logits = self.network(self.embeddings[pieces] * self.embedding_scales, features)
            probabilities.update(zip(indices, logits.softmax(-1).numpy(), strict=True))
        return [probabilities[index] for index in range(len(captions))]

    def rescore_candidate(self, candidate: Candidate, ner_log_odds: float) -> float:
        """Return the probability that `candidate` is a name, given the NER model's `ner_log_odds`."""
        return float((get_rescoring_features(candidate, ner_log_odds) @ self.rescoring_weights).sigmoid())


def group_by_length(captions: Sequence[TokenFeatures]) -> list[list[int]]:
    """Return the indices of `captions` grouped by token count, so that a batch needs no padding."""
    indices_by_length = defaultdict(list)
    for index, (pieces, _) in enumerate(captions):
        indices_by_length[len(pieces)].append(index)
    return list(indices_by_length.values())


def get_rescoring_features(candidate: Candidate, ner_log_odds: float) -> Tensor:
    """Return the inputs of the logistic regression that rescores `candidate`: two log-odds and a bias."""
    log_odds = torch.tensor(candidate.probability).logit().clamp(-_MAX_TAGGER_LOG_ODDS, _MAX_TAGGER_LOG_ODDS)
    return torch.tensor([log_odds, max(-_MAX_NER_LOG_ODDS, min(_MAX_NER_LOG_ODDS, ner_log_odds)), 1.0])


def iter_candidates(probabilities: np.ndarray) -> Iterator[Candidate]:
    """Yield disjoint candidates from left to right, given the (tokens, tags) `probabilities` of a caption."""
    begin, inside = probabilities[:, Tag.NAME_BEGIN], np.pad(probabilities[:, Tag.NAME_INSIDE], (0, 1))
    candidates = []
    for start in np.flatnonzero(begin >= _MIN_CANDIDATE_PROBABILITY).tolist():
        probability = begin[start]
        for end in range(start + 1, len(inside)):
            candidates.append(Candidate(start, end, float(min(probability, 1 - inside[end]))))
            probability = min(probability, inside[end])
            if probability < _MIN_CANDIDATE_PROBABILITY:
                break
    selected: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.probability):
        is_disjoint = all(candidate.end <= other.start or other.end <= candidate.start for other in selected)
        if is_disjoint and candidate.probability >= _MIN_CANDIDATE_PROBABILITY:
            selected.append(candidate)
    yield from sorted(selected)
