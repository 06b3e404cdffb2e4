"""The `speaker` and `voice` settings. Models are imported only when they are built."""

from dataclasses import fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator

from avcore.errors import FileError, ModelError
from avcore.io.hashing import compute_file_digest
from avcore.models.voice.selection import allow_campplus_download, select_default_voice_model
from avcore.options import Positive, Probability, options
from repere.core.thresholds import VOICE_THRESHOLDS, VoiceThresholds
from repere.speaker.base import Diarizer

_MODEL_ID_DIGITS = 12


def _validate_overrides(overrides: tuple[tuple[str, float], ...]) -> tuple[tuple[str, float], ...]:
    if unknown_names := dict(overrides).keys() - {field.name for field in fields(VoiceThresholds)}:
        raise ValueError(f"no such threshold: {', '.join(sorted(unknown_names))}")
    VoiceThresholds(**dict(overrides))
    return overrides


_ThresholdOverrides = Annotated[
    tuple[tuple[str, float], ...],  # A dict would make the settings unhashable.
    BeforeValidator(lambda value: sorted(value.items()) if isinstance(value, dict) else value),
    AfterValidator(_validate_overrides),
]


@options
class SpeakerOptions:
    """Settings of the diarization."""

    speech_threshold: Probability = 0.6
    """The speech probability that a region must exceed to count as speech."""
    distance: Positive | None = None
    """The mean cosine distance above which two clusters are not merged; by default, the voice model's."""
    pause: Positive = 1.5
    """The longest silence inside a turn, in seconds."""


@options
class VoiceEmbedding:
    """Diarization and speaker recognition with a neural speaker embedding."""

    network: Literal["campplus", "ge2e", "ecapa"] | None = None
    """The embedding network. By default that of `weights`, or else CAM++ if it is available, or else GE2E."""
    source: str = "speechbrain/spkrec-ecapa-voxceleb"
    """The hub name or the directory of the ECAPA-TDNN weights."""
    weights: Path | None = None
    """Fine-tuned weights, written by `experiment=finetune_voice`."""
    thresholds: _ThresholdOverrides = ()
    """Fields of `VoiceThresholds` to override, as a dict."""

    recognisers: ClassVar[tuple[str, ...]] = ("embedding",)
    supports_learning: ClassVar[bool] = True
    vad_id: ClassVar[str] = "silero-vad + pyannote-segmentation-3.0"

    @property
    def network_name(self) -> str:
        """`network`, or its default. Reading it can download CAM++."""
        return self.network or (
            _read_header(self.weights)[0] if self.weights else select_default_voice_model()
        )

    @property
    def model_id(self) -> str:
        """The identifier of the weights. Only samples with the same identifier are comparable."""
        name = self.network_name
        pretrained_id = f"ecapa:{_compute_ecapa_digest(self.source)}" if name == "ecapa" else name
        return pretrained_id + self._get_fine_tuning_suffix()

    @property
    def compatible_model_ids(self) -> tuple[str, ...]:
        """`model_id`, then the identifier of the same weights in a version 1 gallery if that differs."""
        if self.network_name != "ecapa":
            return (self.model_id,)
        return self.model_id, f"ecapa:{Path(self.source).name}{self._get_fine_tuning_suffix()}"

    def get_thresholds(self) -> VoiceThresholds:
        """Return the network's thresholds, adjusted for `weights` and overridden by `thresholds`."""
        thresholds = VOICE_THRESHOLDS[self.network_name]
        if self.weights:
            thresholds = thresholds.scale_distances(1 / _read_header(self.weights)[1])
        return replace(thresholds, **dict(self.thresholds))

    def get_cache_key(self) -> tuple[object, ...]:
        """Return the values of these options that the diarization depends on."""
        thresholds = self.get_thresholds()
        return (
            self.model_id,
            thresholds.noise_seconds,
            thresholds.cluster_distance,
            thresholds.change_distance,
            thresholds.new_speaker_distance,
            thresholds.switch_cost,
            thresholds.match_similarity,
        )

    def build_diarizer(self, speaker_options: SpeakerOptions, device: str) -> Diarizer:
        """Load the network onto `device`, and return a diarizer configured by `speaker_options`."""
        from repere.speaker.embedding.diarizer import EmbeddingDiarizer
        from repere.speaker.embedding.encoder import VoiceEncoder

        thresholds = self.get_thresholds()
        if speaker_options.distance:
            thresholds = replace(thresholds, cluster_distance=min(2.0, speaker_options.distance))
        encoder = VoiceEncoder(self.network_name, self.source, self.weights, device)
        return EmbeddingDiarizer(
            encoder, thresholds, speaker_options.speech_threshold, speaker_options.pause, device
        )

    def allow_download(self) -> None:
        """Let the default model be downloaded again after a failure."""
        if not (self.network or self.weights):
            allow_campplus_download()

    def pin_model(self, model_id: str | None = None) -> Self:
        """Return options whose default `network` is fixed: to that of `model_id`, or else to today's."""
        if self.network or self.weights:
            return self
        network = model_id if model_id in ("campplus", "ge2e") else self.network_name
        return replace(self, network=network)  # type: ignore[arg-type]

    def with_ubm(self, ubm_path: Path) -> Self:
        """Return these options unchanged: an embedding does not use the UBM at `ubm_path`."""
        return self

    def _get_fine_tuning_suffix(self) -> str:
        return f"+{compute_file_digest(self.weights)[:_MODEL_ID_DIGITS]}" if self.weights else ""


@options
class PaperVoice:
    """The paper's diarization (SD), with the speaker recognisers S1, S2 or both."""

    recognisers: tuple[Literal["gsv_svm", "gmm_ubm"], ...] = ("gsv_svm", "gmm_ubm")
    """The speaker recognisers to run."""
    background: Path | None = None
    """A UBM bundle written by `experiment=repere_ubm`; by default, the packaged bundle."""
    bic_penalty: Positive = 3.5
    """The weight of the model-size term of ΔBIC. A larger value merges more clusters."""
    clr_threshold: float = 0.2
    """The cross-likelihood ratio, in nats per frame, that two clusters must exceed to be merged."""

    model_id: ClassVar[str] = "mfcc"
    compatible_model_ids: ClassVar[tuple[str, ...]] = (model_id,)
    supports_learning: ClassVar[bool] = False
    vad_id: ClassVar[str] = "silero-vad"

    def get_thresholds(self) -> VoiceThresholds:
        """Return the default thresholds. They have no effect, since turns are described by cepstra."""
        return VoiceThresholds()

    def allow_download(self) -> None:
        """Do nothing: the paper's models are packaged."""

    def pin_model(self, model_id: str | None = None) -> Self:
        """Return these options unchanged for any `model_id`: their model has no fallback."""
        return self

    def get_cache_key(self) -> tuple[object, ...]:
        """Return the values of these options that the diarization depends on."""
        ubm_digest = compute_file_digest(self.background) if self.background else None
        return self.model_id, ubm_digest, self.bic_penalty, self.clr_threshold

    def build_diarizer(self, speaker_options: SpeakerOptions, device: str) -> Diarizer:
        """Return a diarizer configured by `speaker_options`. It runs on the CPU for any `device`."""
        from repere.speaker.paper.bic_clr import BicClrDiarizer

        return BicClrDiarizer(self, speaker_options)

    def with_ubm(self, ubm_path: Path) -> Self:
        """Return a copy that uses the UBM bundle at `ubm_path`."""
        return replace(self, background=ubm_path)


VoiceOptions = VoiceEmbedding | PaperVoice


def _read_header(weights: Path) -> tuple[str, float]:
    return _read_cached_header(weights, compute_file_digest(weights))


@lru_cache(maxsize=8)
def _read_cached_header(weights: Path, digest: str) -> tuple[str, float]:
    from avcore.models.checkpoint import read_finetuned_header

    network_name, scale = read_finetuned_header(weights)
    if network_name not in VOICE_THRESHOLDS:
        raise FileError(weights, f"holds weights for {network_name}, not for a voice model")
    return network_name, scale


def _compute_ecapa_digest(source: str) -> str:
    from avcore.models.voice.ecapa import fetch_ecapa_weights

    weights_path = fetch_ecapa_weights(source)
    try:
        return compute_file_digest(weights_path)[:_MODEL_ID_DIGITS]
    except FileError as error:
        raise ModelError(f"cannot read the ECAPA-TDNN weights: {error}") from error
