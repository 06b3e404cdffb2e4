"""Speech recognition with Whisper (Radford et al., 2022), on single-speaker segments.

Whisper omits whole turns from a 30 s window with several speakers. Transcribing each segment separately also
attributes its words to its speaker. It costs no more, because the encoder input is cut to the segment length.
"""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, groupby, pairwise
from typing import Any

import numpy as np
import torch
from pyannote.core import Segment
from torch import Tensor
from torch.nn.functional import gelu
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, EncoderDecoderCache, WhisperForConditionalGeneration, WhisperProcessor
from transformers.models.whisper.tokenization_whisper import LANGUAGES

from avcore.dsp.constants import FRAME_RATE_HZ, HOP_SAMPLES, SAMPLE_RATE_HZ
from avcore.dsp.gain import compute_gain
from avcore.dsp.padding import iter_batch_indices, make_length_mask
from avcore.dsp.slicing import iter_segment_samples
from avcore.errors import ModelError, SettingError
from avcore.models.transformer import load_transformer
from avcore.progress import Progress, ignore_progress
from repere.core.analysis import Word
from repere.spoken.options import SpokenOptions

_FEATURE_EXTRACTOR_FILE_NAMES = ("preprocessor_config.json", "processor_config.json")
_MIN_MULTILINGUAL_VOCABULARY_SIZE = 51_865
_CONTROL_TOKENS = ("<|startoftranscript|>", "<|transcribe|>", "<|notimestamps|>", "<|endoftext|>")
_MAX_BUFFERED_SEGMENTS = 64
_MAX_CPU_BATCH_SECONDS = 140  # Decoding needs 1.2 MB for each second of audio in a batch.
_MAX_GPU_BATCH_SECONDS = 1000
_MAX_INPUT_SECONDS = 30
_ENCODER_FRAME_RATE_HZ = 50
_TRAILING_SILENCE_SECONDS = 2.5  # With less, the last words of a segment are omitted or repeated.
_MAX_TOKENS_PER_SECOND = 8
_CONFIDENT_LANGUAGE_PROBABILITY = 0.95
_MAX_COMPRESSION_RATIO = 2.4  # Whisper's own criterion for a repetition loop


class Transcriber:
    """The Whisper model that `options` selects, on `device`.

    Raises ModelError if the checkpoint is incomplete, and SettingError if it lacks `options.language`.
    """

    def __init__(self, options: SpokenOptions, device: str) -> None:
        self._processor, self._model = load_transformer(
            options.model,
            WhisperProcessor,
            WhisperForConditionalGeneration,
            [_FEATURE_EXTRACTOR_FILE_NAMES],
            ["generation_config.json"],
        )
        self._model.to(device)
        self._max_batch_seconds = _MAX_CPU_BATCH_SECONDS if device == "cpu" else _MAX_GPU_BATCH_SECONDS
        config, generation_config = self._model.config, self._model.generation_config
        if (band_count := self._processor.feature_extractor.feature_size) != config.num_mel_bins:
            raise ModelError(
                f"{options.model}: feature_size={band_count} differs from num_mel_bins={config.num_mel_bins}"
            )
        # Fine-tuned checkpoints often lack the token ids in their generation config, or the whole file.
        vocabulary = self._processor.tokenizer.get_vocab()
        if missing_tokens := [token for token in _CONTROL_TOKENS if token not in vocabulary]:
            raise ModelError(f"{options.model}: the tokenizer lacks {', '.join(missing_tokens)}")
        self._start_token_id, self._task_token_id, self._no_timestamps_token_id, self._end_token_id = (
            vocabulary[token] for token in _CONTROL_TOKENS
        )
        self._suppressed_token_ids = [
            token_id
            for token_id in generation_config.suppress_tokens or ()
            if 0 <= token_id < config.vocab_size
        ]
        is_multilingual = getattr(generation_config, "is_multilingual", None)
        if is_multilingual is None:
            is_multilingual = config.vocab_size >= _MIN_MULTILINGUAL_VOCABULARY_SIZE
        languages = [code for code in LANGUAGES if f"<|{code}|>" in vocabulary] if is_multilingual else ["en"]
        if options.language and options.language not in languages:
            expected = (
                "a language code such as en or fr" if is_multilingual else "en for an English-only model"
            )
            raise SettingError(f"spoken.language={options.language}: expected {expected}")
        # The prompt of an English-only model has no language token.
        prompt_languages = ([options.language] if options.language else languages) if is_multilingual else []
        self._language_token_ids = torch.tensor(
            [vocabulary[f"<|{code}|>"] for code in prompt_languages], device=device
        )

    @torch.inference_mode()
    def transcribe(
        self, chunks: Iterable[np.ndarray], spans: Sequence[Segment], progress: Progress = ignore_progress
    ) -> list[Word]:
        """Return the words spoken during `spans` of the 16 kHz stream `chunks`. Both are in time order."""
        words: list[Word] = []
        language_votes = torch.zeros_like(self._language_token_ids, dtype=torch.float32)
        segments = zip(spans, iter_segment_samples(chunks, spans), strict=True)
        for buffered_segments in batched(segments, _MAX_BUFFERED_SEGMENTS, strict=False):
            buffered_spans, waveforms = zip(*buffered_segments, strict=True)
            input_seconds = [
                min(math.ceil(span.duration + _TRAILING_SILENCE_SECONDS), _MAX_INPUT_SECONDS)
                for span in buffered_spans
            ]
            # The longest segments come first, so they determine the language of the short segments.
            for batch_indices in iter_batch_indices(input_seconds, self._max_batch_seconds):
                encoder_states: list[Tensor] = []
                for seconds, indices in groupby(batch_indices, input_seconds.__getitem__):
                    encoder_states += self._encode([waveforms[index] for index in indices], seconds).unbind()
                texts = self._decode(encoder_states, language_votes)
                for index, text in zip(batch_indices, texts, strict=True):
                    words += _align_words(text, buffered_spans[index], waveforms[index])
                progress("spoken names", buffered_spans[0].start, spans[-1].end)
        return sorted(words, key=lambda word: word.span)

    def _encode(self, waveforms: list[np.ndarray], input_seconds: int) -> Tensor:
        """Return the encoder states of `waveforms`, zero-padded to `input_seconds`.

        The layers are called directly, because the library's encoder accepts only 30 s inputs.
        """
        waveforms = [waveform * compute_gain(np.abs(waveform).max(initial=0)) for waveform in waveforms]
        log_mels = self._processor.feature_extractor(
            waveforms,
            sampling_rate=SAMPLE_RATE_HZ,
            max_length=input_seconds * SAMPLE_RATE_HZ,
            return_tensors="pt",
        ).input_features.to(self._model.device, self._model.dtype)
        encoder = self._model.get_encoder()
        hidden = gelu(encoder.conv2(gelu(encoder.conv1(log_mels)))).transpose(1, 2)
        hidden = hidden + encoder.embed_positions.weight[: hidden.shape[1]]
        for layer in encoder.layers:
            hidden = layer(hidden, None)
        return encoder.layer_norm(hidden)

    def _decode(self, encoder_states: list[Tensor], language_votes: Tensor) -> list[str]:
        """Return the greedy transcript of each of `encoder_states`.

        `language_votes` accumulates the language probabilities of the recording, in place. Its maximum is
        used for a segment whose own language is uncertain.
        """
        decoder = _MaskedDecoder(self._model.get_decoder(), encoder_states)
        output_layer, device = self._model.get_output_embeddings(), language_votes.device
        token_limits = torch.tensor(
            [_MAX_TOKENS_PER_SECOND * len(states) // _ENCODER_FRAME_RATE_HZ for states in encoder_states],
            device=device,
        )
        token_ids = token_limits.new_full((len(encoder_states), int(token_limits.max())), self._end_token_id)

        start_states = decoder.decode_step(torch.full_like(token_limits, self._start_token_id))
        if len(language_votes):
            probabilities = (start_states @ output_layer.weight[self._language_token_ids].T).softmax(-1)
            language_votes += probabilities.sum(0)
            is_confident = probabilities.amax(-1) > _CONFIDENT_LANGUAGE_PROBABILITY
            language_indices = torch.where(is_confident, probabilities.argmax(-1), language_votes.argmax())
            decoder.decode_step(self._language_token_ids[language_indices])
            decoder.decode_step(torch.full_like(token_limits, self._task_token_id))
        last_token_ids = torch.full_like(token_limits, self._no_timestamps_token_id)
        active_rows = torch.arange(len(encoder_states), device=device)
        for position in range(token_ids.shape[1]):
            logits = output_layer(decoder.decode_step(last_token_ids))
            logits[:, self._suppressed_token_ids] = -torch.inf
            last_token_ids = logits.argmax(-1)
            is_unfinished = (last_token_ids < self._end_token_id) & (position < token_limits[active_rows])
            if not len(unfinished := is_unfinished.nonzero()[:, 0]):
                break
            if len(unfinished) < len(active_rows):
                active_rows, last_token_ids = active_rows[unfinished], last_token_ids[unfinished]
                decoder.select_rows(unfinished)
            token_ids[active_rows, position] = last_token_ids
        return self._processor.tokenizer.batch_decode(
            token_ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )


class _MaskedDecoder:
    """Runs the layers of `network` over `encoder_states` of unequal lengths.

    The library's decoder accepts no cross-attention mask.
    """

    def __init__(self, network: Any, encoder_states: list[Tensor]) -> None:
        self._network, self._position = network, 0
        self._encoder_states = pad_sequence(encoder_states, batch_first=True)
        lengths = torch.tensor([len(states) for states in encoder_states], device=self._encoder_states.device)
        self._mask = make_length_mask(lengths, self._encoder_states.shape[1]).float().log()[:, None, None]
        self._cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

    def decode_step(self, token_ids: Tensor) -> Tensor:
        """Append `token_ids` (rows,) to the sequences, and return the decoder output (rows, dims)."""
        position_embedding = self._network.embed_positions.weight[self._position]
        hidden = self._network.embed_tokens(token_ids[:, None]) + position_embedding
        for layer in self._network.layers:
            hidden = layer(
                hidden, None, self._encoder_states, encoder_attention_mask=self._mask, cache=self._cache
            )
        self._position += 1
        return self._network.layer_norm(hidden[:, 0])

    def select_rows(self, row_indices: Tensor) -> None:
        """Remove from the batch every sequence that is not in `row_indices`."""
        self._encoder_states, self._mask = self._encoder_states[row_indices], self._mask[row_indices]
        self._cache.batch_select_indices(row_indices)


def _align_words(text: str, span: Segment, samples: np.ndarray) -> Iterator[Word]:
    """Yield the words of `text`, with their characters spread evenly over the loud frames of `samples`.

    `samples` is the audio of `span`. A repetitive `text` is a hallucination, and yields nothing.
    """
    word_texts, encoded_text = text.split(), text.encode()
    if not word_texts or len(encoded_text) > _MAX_COMPRESSION_RATIO * len(zlib.compress(encoded_text)):
        return
    frame_rms = samples[: len(samples) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES).std(1)
    is_loud = frame_rms > 0.1 * np.quantile(frame_rms, 0.9)
    loud_frame_counts = np.append(0, np.cumsum(1e-3 + is_loud))  # strictly increasing, for interpolation
    character_counts = np.cumsum([0, *(len(word_text) + 1 for word_text in word_texts)])
    boundary_frames = np.interp(
        character_counts / character_counts[-1],
        loud_frame_counts / loud_frame_counts[-1],
        np.arange(len(loud_frame_counts)),
    )
    boundary_seconds = (span.start + boundary_frames / FRAME_RATE_HZ).tolist()
    for word_text, (start, end) in zip(word_texts, pairwise(boundary_seconds), strict=True):
        yield Word(Segment(start, end), word_text)
