"""Models of the transformers library, loaded without log output and only from safetensors."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers.utils import logging

from avcore.errors import ModelError
from avcore.models.hub import fetch_hub_model

_WEIGHTS_FILE_NAME = "model.safetensors"
_SHARD_INDEX_FILE_NAME = "model.safetensors.index.json"
# One is required: without any, the library builds a tokenizer that has only its special tokens.
_VOCABULARY_FILE_NAMES = (
    "tokenizer.json",
    "vocab.txt",  # WordPiece
    "vocab.json",  # byte-level BPE, with merges.txt
    "sentencepiece.bpe.model",
    "spm.model",
    "spiece.model",
    "tokenizer.model",
)
_OPTIONAL_TOKENIZER_FILE_NAMES = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")


def load_transformer(
    model: str,
    processor_class: Any,
    model_class: Any,
    file_names: Sequence[str | tuple[str, ...]] = (),
    optional_file_names: Sequence[str] = (),
) -> tuple[Any, Any]:
    """Return the tokenizer or processor, and the float32 network, of `model`: a hub name or a directory.

    `file_names` and `optional_file_names` are as in `fetch_hub_model`, and list what `processor_class` and
    `model_class` need besides config, tokenizer and weights. Raises ModelError if a file is missing or
    invalid, or if the checkpoint lacks a parameter of `model_class`.
    """
    directory = _fetch_checkpoint(model, file_names, optional_file_names)
    verbosity, has_progress_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        processor = processor_class.from_pretrained(directory, trust_remote_code=False)
        network, loading_info = model_class.from_pretrained(
            directory,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
    except Exception as error:  # The parsers of the files raise errors that share no base.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(f"{model}: {cause}") from error
    finally:
        logging.set_verbosity(verbosity)
        if has_progress_bars:
            logging.enable_progress_bar()
    if missing_keys := loading_info["missing_keys"]:  # The library initialises them randomly.
        raise ModelError(
            f"{model}: not a checkpoint of {type(network).__name__}: "
            f"{len(missing_keys)} parameters are missing, such as {min(missing_keys)}"
        )
    return processor, network.eval()


def _fetch_checkpoint(
    model: str, file_names: Sequence[str | tuple[str, ...]], optional_file_names: Sequence[str]
) -> Path:
    """Return the directory of `model`, with the further files that its vocabulary and weights refer to."""
    directory = fetch_hub_model(
        model,
        ["config.json", *file_names, _VOCABULARY_FILE_NAMES, (_WEIGHTS_FILE_NAME, _SHARD_INDEX_FILE_NAME)],
        [*_OPTIONAL_TOKENIZER_FILE_NAMES, *optional_file_names],
    )
    dependent_file_names = []
    if next(name for name in _VOCABULARY_FILE_NAMES if (directory / name).is_file()) == "vocab.json":
        dependent_file_names.append("merges.txt")
    if not (directory / _WEIGHTS_FILE_NAME).is_file():
        dependent_file_names += _read_shard_names(directory / _SHARD_INDEX_FILE_NAME)
    return fetch_hub_model(model, ["config.json", *dependent_file_names])


def _read_shard_names(index_path: Path) -> list[str]:
    try:
        names = sorted(set(json.loads(index_path.read_bytes())["weight_map"].values()))
        is_valid = all(Path(name).name == name and name.endswith(".safetensors") for name in names)
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        is_valid = False
    if not is_valid:
        raise ModelError(f"{index_path}: expected a weight_map of .safetensors files in the same directory")
    return names
