"""NER checkpoints with other labels and tokenizers than the default's."""

import pytest
from checkpoints import SENTENCE, save_ner_checkpoint
from safetensors.torch import load_file, save_file

from avcore.errors import ModelError
from repere.nlp.ner import PersonTagger


@pytest.mark.parametrize(
    ("tokenizer_kind", "label"),
    [("tokenizer.json", "B-PERSON"), ("byte-level", "I-PER"), ("sentencepiece", "person-other")],
)
def test_person_names_are_tagged(tmp_path, tokenizer_kind, label):
    tagger = PersonTagger(str(save_ner_checkpoint(tmp_path / "ner", tokenizer_kind, ("O", label))), "cpu")
    assert tagger.predict_word_probabilities(SENTENCE.split()).round().tolist() == [0, 0, 1, 1, 0, 0]
    assert tagger.predict_word_probabilities(["Ann"] * 100)[-1] == 0  # truncated


@pytest.mark.parametrize("labels", [("LABEL_0", "LABEL_1"), ("O", "B-PERCENT", "B-NEWSPAPER")])
def test_model_without_a_person_label_is_refused(tmp_path, labels):
    with pytest.raises(ModelError, match="no person label"):
        PersonTagger(str(save_ner_checkpoint(tmp_path / "ner", labels=labels)), "cpu")


def test_incomplete_checkpoint_is_refused(tmp_path):
    directory = save_ner_checkpoint(tmp_path / "ner")
    weights = load_file(weights_path := directory / "model.safetensors")
    save_file({key: value.clone() for key, value in weights.items() if "classifier" not in key}, weights_path)
    with pytest.raises(ModelError, match="parameters are missing, such as classifier"):
        PersonTagger(str(directory), "cpu")
    weights_path.write_bytes(b"corrupt")
    with pytest.raises(ModelError):
        PersonTagger(str(directory), "cpu")
    (directory / "tokenizer.json").unlink()
    with pytest.raises(ModelError, match=r"missing tokenizer\.json or vocab\.txt"):
        PersonTagger(str(directory), "cpu")
