"""experiment=repere_names: the tagger that finds names and roles in caption text."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import torch
from safetensors import safe_open
from sklearn.linear_model import LogisticRegression

from avcore.io.hashing import compute_fingerprint
from avcore.models.hub import fetch_hub_model
from avcore.options import Count, options
from avcore.training.experiment import Experiment, ExperimentResult
from avcore.training.trainer import fit_module
from repere.nlp.lexicon import MULTILINGUAL_MODEL, Lexicon
from repere.nlp.ner import PersonTagger
from repere.training.data.captions.examples import (
    TaggedCaption,
    parse_markup,
    read_corpus_markup,
    remove_name_lines,
)
from repere.training.data.captions.generator import CaptionGenerator
from repere.training.modules.caption_tagger import CaptionTaggerModule, build_batches
from repere.written.name_extraction import compute_ner_log_odds
from repere.written.names.features import TokenEncoder
from repere.written.names.spelling import format_name
from repere.written.names.tagger import (
    BUNDLED_WEIGHTS_PATH,
    CaptionTagger,
    Tag,
    get_rescoring_features,
    iter_candidates,
)
from repere.written.options import WrittenOptions

_EMBEDDING_FILE_NAME = "model.safetensors"
_EMBEDDING_KEY = "bert.embeddings.word_embeddings.weight"
_REAL_CAPTION_REPEAT_COUNT = 5  # each with another augmentation
_MAX_UNCERTAIN_PROBABILITY = 0.99
_CERTAIN_CANDIDATE_STRIDE = 10


@options
class CaptionNameTraining(Experiment):
    """Trains `caption-names.safetensors` on generated captions and on the even rows of `captions`."""

    captions: Path | None = None
    """A JSON Lines file of real captions, with the keys `lines` and `name`."""
    generated_count: Count = 150_000
    """The number of generated training captions."""
    validation_count: Count = 3000
    """The number of further generated captions, which fit the rescoring weights and give the metrics."""
    epochs: Count = 1

    def run(self, output_directory: Path) -> ExperimentResult:
        """Write the weights to `output_directory`, and return the accuracy on generated captions."""
        real_markup = read_corpus_markup(self.captions) if self.captions else []
        generator, encoder = CaptionGenerator(self.seed, real_markup), TokenEncoder(Lexicon.load())
        markup = generator.generate_markup(self.generated_count)
        markup += map(
            generator.augment_markup,
            [*real_markup, *remove_name_lines(real_markup)] * _REAL_CAPTION_REPEAT_COUNT,
        )
        Random(self.seed).shuffle(markup)
        batches = build_batches(_parse_captions(markup), encoder, self.seed)
        module = CaptionTaggerModule(_read_piece_embeddings(), self.epochs * len(batches))
        fit_module(
            module,
            batches,
            output_directory=output_directory,
            name="caption-names",
            inputs=(compute_fingerprint(markup), self.seed),
            epoch_count=self.epochs,
            device=self.torch_device,
        )
        tagger = module.export_tagger()
        validation_captions = list(_parse_captions(generator.generate_markup(self.validation_count)))
        metrics = self._fit_rescoring_weights(tagger, encoder, validation_captions)
        tagger.write(output_directory / BUNDLED_WEIGHTS_PATH.name)
        return ExperimentResult(metrics, {"rescoring_weights": tagger.rescoring_weights.tolist()})

    def _fit_rescoring_weights(
        self, tagger: CaptionTagger, encoder: TokenEncoder, captions: Sequence[TaggedCaption]
    ) -> dict[str, float | None]:
        """Set `tagger.rescoring_weights`, and return the precision and recall before rescoring."""
        predictions = tagger.predict_tags([encoder.encode_tokens(caption.tokens) for caption in captions])
        examples = [
            (candidate, name, caption.has_name(candidate.start, candidate.end))
            for caption, probabilities in zip(captions, predictions, strict=True)
            for candidate in iter_candidates(probabilities)
            if (name := format_name(caption.tokens[candidate.start : candidate.end]))
        ]
        accepted_labels = [label for candidate, _, label in examples if candidate.probability >= 0.5]
        name_count = sum(caption.tags.count(Tag.NAME_BEGIN) for caption in captions)
        # NER is slow, so easy candidates are subsampled. Selection on an input does not bias the regression.
        examples = [
            example
            for index, example in enumerate(examples)
            if example[0].probability < _MAX_UNCERTAIN_PROBABILITY or index % _CERTAIN_CANDIDATE_STRIDE == 0
        ]
        labels = [label for _, _, label in examples]
        if len(set(labels)) == 2:
            ner = PersonTagger(WrittenOptions().ner, str(self.torch_device))
            ner_log_odds = compute_ner_log_odds(ner, [name for _, name, _ in examples])
            features = torch.stack([get_rescoring_features(row[0], ner_log_odds[row[1]]) for row in examples])
            regression = LogisticRegression(fit_intercept=False).fit(features.numpy(), labels)
            tagger.rescoring_weights.copy_(torch.from_numpy(regression.coef_[0]))
        return {
            "generated_precision": 100 * sum(accepted_labels) / max(len(accepted_labels), 1),
            "generated_recall": 100 * sum(accepted_labels) / max(name_count, 1),
        }


def _parse_captions(markup: Sequence[str]) -> Iterator[TaggedCaption]:
    return (caption for caption in map(parse_markup, markup) if caption.tokens)


def _read_piece_embeddings() -> torch.Tensor:
    path = fetch_hub_model(MULTILINGUAL_MODEL, [_EMBEDDING_FILE_NAME]) / _EMBEDDING_FILE_NAME
    with safe_open(path, "pt") as file:
        return file.get_tensor(_EMBEDDING_KEY)
