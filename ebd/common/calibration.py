"""Linear calibration of scores to log-likelihood ratios, with a threshold for each false accept rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from avcore.errors import SettingError, UserError
from avcore.io.serialization import RecordFormat, RecordSchema
from avcore.io.tensor_file import TensorFormat

_MIN_FALSE_ACCEPT_COUNT = 3  # that the estimate of a false accept rate (FAR) is based on
_MIN_TARGET_COUNT = 20
_MIN_IMPOSTOR_COUNT = 10 * _MIN_FALSE_ACCEPT_COUNT  # of each impostor type
_DEFAULT_FAR = 0.005  # on the calibration trials, so that the FAR on other speakers is about 1%
_MAX_FAR = 0.5
_OPERATING_POINT_COUNT = 200


@dataclass(frozen=True)
class Calibration:
    """The map `slope * score + offset`, and thresholds on the calibrated score."""

    model_id: str  # the checksum of the weights that produced the scores
    slope: float
    offset: float
    false_accept_rates: np.ndarray  # ascending
    thresholds: np.ndarray  # one per false accept rate

    @classmethod
    def from_impostor_scores(
        cls, model_id: str, impostor_scores: Sequence[np.ndarray], slope: float = 1, offset: float = 0
    ) -> Self:
        """Return thresholds that meet each FAR on every array of `impostor_scores`, one per impostor type."""
        min_far = _MIN_FALSE_ACCEPT_COUNT / min(map(len, impostor_scores))
        rates = np.geomspace(min_far, _MAX_FAR, _OPERATING_POINT_COUNT)
        quantiles = [np.quantile(scores, 1 - rates, method="higher") for scores in impostor_scores]
        return cls(model_id, slope, offset, rates, slope * np.max(quantiles, axis=0).astype(float) + offset)

    @classmethod
    def fit(cls, model_id: str, scores: np.ndarray, is_target: np.ndarray, labels: np.ndarray) -> Self:
        """Fit the map to `scores` by logistic regression. `labels` gives each trial's impostor type."""
        from sklearn.linear_model import LogisticRegression

        impostor_scores = [scores[~is_target & (labels == label)] for label in np.unique(labels[~is_target])]
        impostor_count = min(map(len, impostor_scores), default=0)
        if is_target.sum() < _MIN_TARGET_COUNT or impostor_count < _MIN_IMPOSTOR_COUNT:
            raise UserError(
                f"calibration needs {_MIN_TARGET_COUNT} target trials, "
                f"and {_MIN_IMPOSTOR_COUNT} trials of each impostor label"
            )
        regression = LogisticRegression(class_weight="balanced").fit(scores[:, None], is_target)
        slope, offset = float(regression.coef_[0, 0]), float(regression.intercept_[0])
        if slope <= 0:
            raise UserError("impostor trials score higher than target trials; are the labels swapped?")
        return cls.from_impostor_scores(model_id, impostor_scores, slope, offset)

    @property
    def default_far(self) -> float:
        """The false accept rate that applies when none is set."""
        return max(_DEFAULT_FAR, float(self.false_accept_rates[0]))

    def get_threshold(self, far: float | None = None) -> float:
        """Return the threshold whose false accept rate is at most `far`, by default `default_far`."""
        far, min_far = far or self.default_far, self.false_accept_rates[0]
        if far < min_far * 0.999:
            raise SettingError(f"--far {far:g}: the calibration has too few trials for under {min_far:.2g}")
        index = int(np.searchsorted(self.false_accept_rates, far, "right")) - 1
        return float(self.thresholds[max(0, index)])

    @classmethod
    def read(cls, path: Path) -> Calibration:
        """Return the calibration stored at `path`."""
        return _FORMAT.read(path)

    def write(self, path: Path) -> None:
        """Write the calibration to `path` atomically."""
        _FORMAT.write(path, self)


_STORED_FIELDS = {
    "model": "model_id",
    "slope": "slope",
    "offset": "offset",
    "rates": "false_accept_rates",
    "thresholds": "thresholds",
}
_FORMAT = RecordFormat(
    TensorFormat("ebd-calibration", 1), [RecordSchema("Calibration", Calibration, _STORED_FIELDS)]
)
