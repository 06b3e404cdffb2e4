"""Training of the caption tagger: token classification on a learned projection of BERT's embeddings."""

from collections.abc import Iterable
from random import Random

import numpy as np
import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn

from repere.training.data.captions.examples import TaggedCaption
from repere.written.names.features import LEXICON_FEATURE_COUNT, LIST_FEATURE_COUNT, TokenEncoder
from repere.written.names.tagger import EMBEDDING_SIZE, CaptionTagger, TaggerNetwork, group_by_length

_BATCH_SIZE = 96
_LEARNING_RATE = 6e-3
_WEIGHT_DECAY = 0.05
# The lists contain nearly every generated word but far fewer real words, so memberships are dropped.
_LEXICON_DROPOUT = 0.3
_WORD_LIST_DROPOUT = 0.15
_EMBEDDING_DROPOUT = 0.1
_EMBEDDING_NOISE = 0.3
_INT8_MAX = 127

type TaggerBatch = tuple[Tensor, Tensor, Tensor]  # piece indices, features, tags


class CaptionTaggerModule(LightningModule):
    """Fits a `TaggerNetwork`, and a projection of the frozen (pieces, size) `piece_embeddings`."""

    def __init__(self, piece_embeddings: Tensor, step_count: int) -> None:
        super().__init__()
        standardised = (piece_embeddings - piece_embeddings.mean(0)) / piece_embeddings.std()
        self.piece_embeddings = nn.Buffer(standardised, persistent=False)
        self.projection = nn.Linear(piece_embeddings.shape[1], EMBEDDING_SIZE, bias=False)
        self.network = TaggerNetwork()
        self._step_count = step_count

    def configure_optimizers(self) -> OptimizerLRScheduler:
        """Return AdamW with a one-cycle schedule. The projection has many inputs, and a lower rate."""
        groups = [{"params": self.network.parameters()}, {"params": self.projection.parameters()}]
        optimizer = torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)
        scheduler = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, [_LEARNING_RATE, _LEARNING_RATE / 6], total_steps=self._step_count, pct_start=0.1
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def training_step(self, batch: TaggerBatch) -> Tensor:
        """Return the cross-entropy of the tags in `batch`, in which every caption has the same weight."""
        pieces, features, tags = batch  # (captions, tokens, pieces), (captions, tokens, features)
        unique_pieces, inverse = pieces.unique(return_inverse=True)
        embeddings = nn.functional.embedding(inverse, self.projection(self.piece_embeddings[unique_pieces]))
        embeddings = _drop_tokens(embeddings.flatten(2), _EMBEDDING_DROPOUT).view_as(embeddings)
        features = torch.cat(
            [
                _drop_tokens(features[..., :LEXICON_FEATURE_COUNT], _LEXICON_DROPOUT),
                _drop_tokens(features[..., LEXICON_FEATURE_COUNT:LIST_FEATURE_COUNT], _WORD_LIST_DROPOUT),
                features[..., LIST_FEATURE_COUNT:],
            ],
            -1,
        )
        logits = self.network(embeddings + _EMBEDDING_NOISE * torch.randn_like(embeddings), features)
        loss = (
            nn.functional.cross_entropy(logits.flatten(0, 1), tags.flatten(), reduction="sum") / _BATCH_SIZE
        )
        self.log("loss", loss, on_step=False, on_epoch=True, batch_size=len(tags))
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        """Clip the gradient, whose norm grows with the length of the captions."""
        nn.utils.clip_grad_norm_(self.parameters(), 5.0)

    @torch.no_grad()
    def export_tagger(self) -> CaptionTagger:
        """Return the inference model, with the projected embeddings quantised to 8 bits."""
        embeddings = self.projection(self.piece_embeddings).cpu()
        tagger = CaptionTagger(len(embeddings))
        tagger.network.load_state_dict(self.network.state_dict())
        tagger.embedding_scales.copy_(embeddings.abs().amax(0) / _INT8_MAX)
        tagger.embeddings.copy_((embeddings / tagger.embedding_scales).round())
        return tagger


def build_batches(captions: Iterable[TaggedCaption], encoder: TokenEncoder, seed: int) -> list[TaggerBatch]:
    """Return `captions` in batches of equal token count, shuffled with `seed`."""
    inputs, tags = zip(
        *((encoder.encode_tokens(tokens), bytes(tags)) for tokens, tags in captions), strict=True
    )
    batches = [
        (
            torch.from_numpy(np.stack([inputs[index][0] for index in indices])),
            torch.from_numpy(np.stack([inputs[index][1] for index in indices])),
            torch.tensor([list(tags[index]) for index in indices]),
        )
        for group in group_by_length(inputs)
        for indices in (group[start : start + _BATCH_SIZE] for start in range(0, len(group), _BATCH_SIZE))
    ]
    Random(seed).shuffle(batches)
    return batches


def _drop_tokens(values: Tensor, probability: float) -> Tensor:
    """Return (captions, tokens, size) `values` with each token zeroed with `probability`."""
    return values * (torch.rand_like(values[..., :1]) >= probability)
