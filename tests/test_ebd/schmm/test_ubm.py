"""The UBM file and its thresholds."""

from dataclasses import replace

import pytest

import ebd
from ebd.schmm.ubm import UbmBundle


def test_enrolment_of_another_ubm_is_rejected(run_ebd, demo_files, stored_data_directory, tmp_path, capsys):
    ubm, ubm_path = UbmBundle.read(), tmp_path / "other.safetensors"
    replace(ubm, mixture=ubm.mixture._replace(means=ubm.mixture.means + 0.01)).write(ubm_path)
    enrolment_path = stored_data_directory / "enrolment_v1.ebd"
    assert run_ebd("verify", enrolment_path, demo_files["owner"], "--ubm", ubm_path) == 2
    assert "made with another UBM" in capsys.readouterr().err


def test_more_enrolment_utterances_raise_the_threshold():
    thresholds = [UbmBundle.read().get_threshold(20, utterance_count) for utterance_count in (1, 2, 3, 8)]
    assert thresholds == sorted(set(thresholds))
    with pytest.raises(ebd.UserError, match="no threshold for 7 states"):
        UbmBundle.read().get_threshold(7, 1)
