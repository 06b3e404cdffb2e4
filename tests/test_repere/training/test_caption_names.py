"""Tests of the training data and the training module of the caption tagger."""

import json

import pytest
import torch

from avcore.errors import FileError
from avcore.training.trainer import fit_module
from repere.nlp.lexicon import MULTILINGUAL_MODEL, Lexicon, read_vocabulary
from repere.training.data.captions.examples import parse_markup, read_corpus_markup
from repere.training.data.captions.generator import CaptionGenerator
from repere.training.modules.caption_tagger import CaptionTaggerModule, build_batches
from repere.written.names.features import TokenEncoder
from repere.written.names.tagger import CaptionTagger, Tag, iter_candidates


def test_markup_gives_each_token_its_tag():
    tokens, tags = parse_markup("Dr. <Ana Ruiz> | 19:04\n[Editor]")
    assert [token.text for token in tokens] == ["Dr.", "Ana", "Ruiz", "|", "19:04", "\n", "Editor"]
    assert tags == [Tag.OTHER, Tag.NAME_BEGIN, Tag.NAME_INSIDE, *[Tag.OTHER] * 3, Tag.ROLE]


def test_only_the_even_rows_of_a_corpus_are_read(tmp_path):
    path = tmp_path / "captions.jsonl"
    rows = [
        {"lines": ["Rep. ANA RUIZ (D)", "Ohio"], "name": "Ana Ruiz"},
        {"lines": ["Tom Lee"], "name": "Tom Lee"},
        {"lines": ["LIVE"], "name": None},
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    assert read_corpus_markup(path) == ["Rep. <ANA RUIZ> ([D])\n[Ohio]", "LIVE"]
    path.write_text("{}")
    with pytest.raises(FileError, match="`lines` and `name`"):
        read_corpus_markup(path)


def test_generated_captions_expand_every_symbol():
    markup = CaptionGenerator(0, pool_size=40).generate_markup(10_000)
    assert not any("{" in text or text.count("<") != text.count(">") for text in markup)
    assert 0.4 < sum("<" in text for text in markup) / len(markup) < 0.6


def test_trained_tagger_finds_the_name_after_quantisation_and_storage(tmp_path):
    torch.manual_seed(0)
    encoder = TokenEncoder(Lexicon.load())
    captions = [parse_markup("<Ana Ruiz>\n[Editor]"), parse_markup("Evening News\nLIVE")]
    batches = build_batches(captions, encoder, seed=0) * 40
    module = CaptionTaggerModule(torch.randn(len(read_vocabulary(MULTILINGUAL_MODEL)), 8), len(batches))
    device = torch.device("cpu")
    fit_module(
        module, batches, output_directory=tmp_path, name="names", inputs=0, epoch_count=1, device=device
    )
    module.export_tagger().write(tmp_path / "tagger.safetensors")
    tagger = CaptionTagger.read(tmp_path / "tagger.safetensors")
    predictions = tagger.predict_tags([encoder.encode_tokens(caption.tokens) for caption in captions])
    token_ranges = [
        [(start, end) for start, end, probability in iter_candidates(tags) if probability > 0.5]
        for tags in predictions
    ]
    assert token_ranges == [[(0, 2)], []]
