"""Builders of tiny transformers checkpoints, in the file layouts that published models have."""

import json

import sentencepiece
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer
from tokenizers.pre_tokenizers import ByteLevel

SENTENCE = "we met Ann Lee in Leeds"
WHISPER_CONTROL_TOKENS = ["startoftranscript", "en", "fr", "translate", "transcribe", "notimestamps"]


def save_ner_checkpoint(directory, tokenizer_kind="tokenizer.json", labels=("O", "B-PERSON")):
    """Save a model that gives the last of `labels` to the first tokens of `Ann` and `Lee` in `SENTENCE`."""
    directory.mkdir()
    if tokenizer_kind == "byte-level":
        model_type, tokenizer = "roberta", ByteLevelBPETokenizer()
        special_tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        tokenizer.train_from_iterator([SENTENCE] * 2, special_tokens=special_tokens, show_progress=False)
        tokenizer.save_model(str(directory))
    elif tokenizer_kind == "sentencepiece":
        model_type = "xlm-roberta"
        with (directory / "sentencepiece.bpe.model").open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter([SENTENCE] * 9),
                model_writer=file,
                hard_vocab_limit=False,
                user_defined_symbols=["▁Ann", "▁Lee", "▁Leeds"],
                minloglevel=2,
            )
    else:
        model_type, tokens = "bert", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *SENTENCE.split()]
        vocabulary = {token: index for index, token in enumerate(tokens)}
        transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(directory)
    config = transformers.AutoConfig.for_model(
        model_type,
        vocab_size=300,
        hidden_size=2,
        num_hidden_layers=0,
        num_attention_heads=1,
        max_position_embeddings=32,
        id2label=dict(enumerate(labels)),
    )
    config.save_pretrained(directory)
    encoding = transformers.AutoTokenizer.from_pretrained(directory)(SENTENCE)
    name_token_ids = [
        encoding.input_ids[encoding.char_to_token(SENTENCE.index(word))] for word in ("Ann", "Lee")
    ]
    network = transformers.AutoModelForTokenClassification.from_config(config)
    with torch.no_grad():
        embeddings = network.base_model.embeddings.word_embeddings.weight
        embeddings[:], embeddings[name_token_ids] = torch.tensor([1.0, -1.0]), torch.tensor([-1.0, 1.0])
        network.classifier.weight.zero_()[-1] = torch.tensor([-5.0, 5.0])
    network.save_pretrained(directory)
    return directory


def save_whisper_checkpoint(directory):
    """Save a sharded Whisper that predicts `a`, with `processor_config.json` and `suppress_tokens=None`."""
    tokens = [
        *sorted(ByteLevel.alphabet()),
        "<|endoftext|>",
        *(f"<|{name}|>" for name in WHISPER_CONTROL_TOKENS),
    ]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = transformers.WhisperTokenizer(vocabulary, [], extra_special_tokens=tokens[257:])
    tokenizer.save_pretrained(directory)
    processor_config = {"feature_extractor": transformers.WhisperFeatureExtractor().to_dict()}
    (directory / "processor_config.json").write_text(json.dumps(processor_config))
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
    config = transformers.WhisperConfig(
        vocab_size=len(tokens),
        d_model=8,
        **{f"{part}_{key}": size for part in ("encoder", "decoder") for key, size in sizes.items()},
        **dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], vocabulary["<|endoftext|>"]),
        decoder_start_token_id=vocabulary["<|startoftranscript|>"],
    )
    network = transformers.WhisperForConditionalGeneration(config)
    with torch.no_grad():
        network.model.decoder.layer_norm.weight.zero_()
        network.model.decoder.layer_norm.bias.fill_(1)
        network.proj_out.weight[vocabulary["a"]] = 1
    network.save_pretrained(directory, max_shard_size="20KB")
    (directory / "generation_config.json").write_text('{"suppress_tokens": null, "is_multilingual": true}')
    return directory
