"""The file format of the default system's weights and their thresholds.

Version 1 contains the GE2E encoder in float16. Version 2 omits it if it equals the packaged encoder that
repere also uses, and records the checksums that the same weights have in version 1.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from avcore.errors import FileError, ModelError
from avcore.io.tensor_file import TensorFormat, compute_checksum
from ebd.common.calibration import Calibration
from ebd.two_checks.extractor import FeatureExtractor
from ebd.two_checks.scorer import TwoCheckScorer

_FORMAT = TensorFormat("ebd-checks", 2, max_size_bytes=64 << 20)
_DEFAULT_PATH = Path(__file__).parents[1] / "weights" / "checks.safetensors"

# Each table maps a stored key to a `state_dict` key of `TwoCheckScorer`.
_ENCODER_KEYS = {
    "ear.encoder.lstm.weight_ih_l0": "extractor.encoder.lstm.weight_ih_l0",
    "ear.encoder.lstm.weight_hh_l0": "extractor.encoder.lstm.weight_hh_l0",
    "ear.encoder.lstm.bias_ih_l0": "extractor.encoder.lstm.bias_ih_l0",
    "ear.encoder.lstm.bias_hh_l0": "extractor.encoder.lstm.bias_hh_l0",
    "ear.encoder.lstm.weight_ih_l1": "extractor.encoder.lstm.weight_ih_l1",
    "ear.encoder.lstm.weight_hh_l1": "extractor.encoder.lstm.weight_hh_l1",
    "ear.encoder.lstm.bias_ih_l1": "extractor.encoder.lstm.bias_ih_l1",
    "ear.encoder.lstm.bias_hh_l1": "extractor.encoder.lstm.bias_hh_l1",
    "ear.encoder.lstm.weight_ih_l2": "extractor.encoder.lstm.weight_ih_l2",
    "ear.encoder.lstm.weight_hh_l2": "extractor.encoder.lstm.weight_hh_l2",
    "ear.encoder.lstm.bias_ih_l2": "extractor.encoder.lstm.bias_ih_l2",
    "ear.encoder.lstm.bias_hh_l2": "extractor.encoder.lstm.bias_hh_l2",
    "ear.encoder.linear.weight": "extractor.encoder.linear.weight",
    "ear.encoder.linear.bias": "extractor.encoder.linear.bias",
}
_EXTRACTOR_KEYS = {
    "ear.centre": "extractor.embedding_mean",
    "ear.whitening": "extractor.whitening",
    "ear.mel.weights": "extractor.mel_supervector.weights",
    "ear.mel.means": "extractor.mel_supervector.means",
    "ear.mel.variances": "extractor.mel_supervector.variances",
    "ear.mel.centre": "extractor.mel_supervector.supervector_mean",
    "ear.mel.nuisances": "extractor.mel_supervector.nap_basis",
    "ear.linear.weights": "extractor.linear_supervector.weights",
    "ear.linear.means": "extractor.linear_supervector.means",
    "ear.linear.variances": "extractor.linear_supervector.variances",
    "ear.linear.centre": "extractor.linear_supervector.supervector_mean",
    "ear.linear.nuisances": "extractor.linear_supervector.nap_basis",
}
_TEMPLATE_KEYS = {"cohort": "cohort", "lengths": "cohort_norms", "sounds": "lda_projection"}
_DECISION_KEYS = {"weights": "check_weights"}  # enrolments do not depend on these
_STORED_KEYS = _ENCODER_KEYS | _EXTRACTOR_KEYS | _TEMPLATE_KEYS | _DECISION_KEYS


@dataclass(frozen=True)
class ScorerCheckpoint:
    """A trained scorer and its thresholds."""

    scorer: TwoCheckScorer
    calibration: Calibration
    identity: str = ""  # the checksum of the weights that enrolments depend on; `write` computes it

    @classmethod
    def read(cls, path: Path | None = None) -> Self:
        """Return the checkpoint stored at `path`, by default the packaged checkpoint."""
        path = path or _DEFAULT_PATH
        tensors, header = _FORMAT.read(path)
        scorer = TwoCheckScorer()
        if "shared_encoder" in header:
            scorer.extractor.load_shared_encoder()
            encoder_tensors = _get_encoder_tensors(scorer.extractor)
            if compute_checksum(encoder_tensors) != header["shared_encoder"]:
                raise ModelError(f"{path}: trained with other GE2E weights than this release includes")
            tensors |= encoder_tensors
        try:
            rates, thresholds = tensors.pop("rates").numpy(), tensors.pop("thresholds").numpy()
            scorer.load_state_dict({_STORED_KEYS[key]: tensor for key, tensor in tensors.items()})
            model_id = header["checksum" if header["version"] == 1 else "model_checksum"]
            identity = header["identity"]
        except (KeyError, RuntimeError) as error:
            raise FileError(path, "damaged: a tensor of the weights is missing") from error
        calibration = Calibration(model_id, 1.0, 0.0, rates, thresholds)
        return cls(scorer.eval().requires_grad_(False), calibration, identity)

    def write(self, path: Path) -> None:
        """Write the checkpoint to `path` atomically."""
        state = self.scorer.state_dict()
        encoder_tensors = _get_encoder_tensors(self.scorer.extractor)
        tensors = {key: state[state_key] for key, state_key in _STORED_KEYS.items()} | encoder_tensors
        identity = compute_checksum({key: tensors[key] for key in tensors.keys() - _DECISION_KEYS.keys()})
        tensors["rates"] = torch.from_numpy(self.calibration.false_accept_rates)
        tensors["thresholds"] = torch.from_numpy(self.calibration.thresholds)
        header = {"identity": identity, "model_checksum": compute_checksum(tensors)}

        (reference := FeatureExtractor()).load_shared_encoder()
        shared_checksum = compute_checksum(_get_encoder_tensors(reference))
        if compute_checksum(encoder_tensors) == shared_checksum:
            header["shared_encoder"] = shared_checksum
            tensors = {key: tensor for key, tensor in tensors.items() if key not in _ENCODER_KEYS}
        _FORMAT.write(path, tensors, **header)


def compute_extractor_checksum(extractor: FeatureExtractor) -> str:
    """Return a checksum of the weights of `extractor` that does not depend on its attribute names."""
    state = extractor.state_dict(prefix="extractor.")
    keys = _ENCODER_KEYS | _EXTRACTOR_KEYS
    return compute_checksum({key.removeprefix("ear."): state[state_key] for key, state_key in keys.items()})


def _get_encoder_tensors(extractor: FeatureExtractor) -> dict[str, Tensor]:
    state = extractor.state_dict(prefix="extractor.")
    return {key: state[state_key].half() for key, state_key in _ENCODER_KEYS.items()}
