"""The file format of the universal background model (UBM) and its decision thresholds."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from torch import Tensor

from avcore.errors import FileError, SettingError
from avcore.io.tensor_file import TensorFormat, compute_checksum
from avcore.models.gmm import Mixture
from ebd.common.frontend import FEATURE_VERSION

_FORMAT = TensorFormat("ebd-ubm", 1, max_size_bytes=64 << 20)
_DEFAULT_PATH = Path(__file__).parents[1] / "weights" / "ubm.safetensors"
_STORED_FIELDS = {"weights": "weights", "means": "means", "variances": "variances"}  # key: `Mixture` field


@dataclass(frozen=True)
class UbmBundle:
    """A UBM and the thresholds that were calibrated for it."""

    mixture: Mixture
    thresholds: dict[int, tuple[float, float]]  # by state count: for one enrolment utterance, and for two

    @property
    def identity(self) -> str:
        """The checksum of the mixture, which enrolments store."""
        return compute_checksum(self._get_tensors())

    def get_threshold(self, state_count: int, utterance_count: int) -> float:
        """Return the threshold for a model of `state_count` states enrolled from `utterance_count`.

        Each doubling of the utterances raises impostor scores by less than the one before, so the logarithmic
        extrapolation beyond two is conservative.
        """
        if state_count not in self.thresholds:
            raise SettingError(f"the UBM has no threshold for {state_count} states; set threshold=X")
        single_threshold, pair_threshold = self.thresholds[state_count]
        if utterance_count == 2:
            return pair_threshold
        return single_threshold + max(0.0, pair_threshold - single_threshold) * math.log2(utterance_count)

    @classmethod
    def read(cls, path: Path | None = None) -> Self:
        """Return the UBM stored at `path`, by default the packaged UBM."""
        path = path or _DEFAULT_PATH
        tensors, header = _FORMAT.read(path)
        try:
            if header["features"] != FEATURE_VERSION:
                raise FileError(path, "made for other features than this release computes")
            thresholds = {
                int(state_count): (float(single), float(pair))
                for state_count, (single, pair) in header["thresholds"].items()
            }
            mixture = Mixture(**{_STORED_FIELDS[key]: tensor for key, tensor in tensors.items()})
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise FileError(path, "damaged: a field of the UBM is missing") from error
        return cls(mixture, thresholds)

    def write(self, path: Path) -> None:
        """Write the UBM and its thresholds to `path` atomically."""
        _FORMAT.write(path, self._get_tensors(), features=FEATURE_VERSION, thresholds=self.thresholds)

    def _get_tensors(self) -> dict[str, Tensor]:
        return {key: getattr(self.mixture, field) for key, field in _STORED_FIELDS.items()}
