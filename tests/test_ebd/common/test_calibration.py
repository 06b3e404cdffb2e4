"""Score calibration and threshold selection."""

import numpy as np
import pytest

import ebd
from ebd.common.calibration import Calibration


def test_lower_false_accept_rate_raises_the_threshold(enrolment):
    thresholds = [ebd.Verifier(ebd.Settings(far=far)).get_threshold(enrolment) for far in (0.1, 0.01, 0.001)]
    assert thresholds == sorted(set(thresholds))
    with pytest.raises(ebd.UserError, match="too few trials"):
        ebd.Verifier(ebd.Settings(far=1e-6)).get_threshold(enrolment)


def test_fit_recovers_the_known_log_likelihood_ratio():
    """Unit Gaussians at 2 and 0 have the log-likelihood ratio 2x - 2."""
    is_target = np.arange(40_000) < 4000
    scores = np.random.default_rng(0).normal(2 * is_target)
    calibration = Calibration.fit("", scores, is_target, is_target)
    assert (calibration.slope, calibration.offset) == pytest.approx((2, -2), abs=0.1)
    assert calibration.get_threshold(0.01) == pytest.approx(2 * 2.326 - 2, abs=0.15)


def test_version_1_calibration_applies_to_the_packaged_weights(
    run_ebd, enrolment_path, demo_files, stored_data_directory
):
    calibration_path = stored_data_directory / "calibration_v1.cal"
    assert run_ebd("verify", enrolment_path, demo_files["owner"], "--calibration", calibration_path) == 0
