"""Both versions of the default system's weights file."""

from importlib import resources
from pathlib import Path

import pytest
import torch

import ebd
from avcore.io.tensor_file import TensorFormat, compute_checksum
from avcore.models.voice.ge2e import GE2E
from ebd.two_checks.checkpoint import ScorerCheckpoint

PACKAGED_PATH = Path(str(resources.files("ebd") / "weights" / "checks.safetensors"))
FORMAT_V1, FORMAT_V2 = TensorFormat("ebd-checks", 1), TensorFormat("ebd-checks", 2)
# The header values of the packaged version 1 file, which stored enrolments and calibrations contain.
IDENTITY_V1, CHECKSUM_V1 = "3ac6c878e3776d93", "f92ea1d1f36414a1"


@pytest.fixture
def tensors_v1():
    """The tensors of the packaged version 1 file."""
    encoder_state = GE2E.load_pretrained().state_dict()
    tensors = FORMAT_V2.read(PACKAGED_PATH)[0]
    tensors |= {f"ear.encoder.{key}": tensor.half() for key, tensor in encoder_state.items()}
    assert compute_checksum(tensors) == CHECKSUM_V1
    return tensors


def test_packaged_file_omits_the_encoder_and_keeps_its_version_1_checksums():
    assert not [key for key in FORMAT_V2.read(PACKAGED_PATH)[0] if "encoder" in key]
    checkpoint = ScorerCheckpoint.read()
    assert (checkpoint.identity, checkpoint.calibration.model_id) == (IDENTITY_V1, CHECKSUM_V1)


def test_version_1_file_gives_identical_scores(tensors_v1, demo_files, stored_data_directory, tmp_path):
    path, calibration_path = tmp_path / "v1.safetensors", stored_data_directory / "calibration_v1.cal"
    FORMAT_V1.write(path, tensors_v1, identity=IDENTITY_V1)
    enrolment = ebd.load(stored_data_directory / "enrolment_checks_v1.ebd")
    trials = [(enrolment, file) for file in demo_files.values()]
    expected = ebd.Verifier(ebd.Settings(calibration=calibration_path)).score(trials)
    assert ebd.Verifier(ebd.Settings(calibration=calibration_path, weights=path)).score(trials) == expected


def test_rewriting_a_version_1_file_gives_the_packaged_file(tensors_v1, tmp_path):
    FORMAT_V1.write(tmp_path / "v1.safetensors", tensors_v1, identity=IDENTITY_V1)
    ScorerCheckpoint.read(tmp_path / "v1.safetensors").write(tmp_path / "v2.safetensors")
    assert FORMAT_V2.read(tmp_path / "v2.safetensors")[1] == FORMAT_V2.read(PACKAGED_PATH)[1]


def test_custom_encoder_is_loaded_and_written_back(tensors_v1, tmp_path):
    tensors_v1["ear.encoder.linear.bias"] += 0.5
    FORMAT_V1.write(tmp_path / "v1.safetensors", tensors_v1, identity="0" * 16)
    ScorerCheckpoint.read(tmp_path / "v1.safetensors").write(tmp_path / "v2.safetensors")
    for file_name in ("v1.safetensors", "v2.safetensors"):
        checkpoint = ScorerCheckpoint.read(tmp_path / file_name)
        bias = checkpoint.scorer.extractor.encoder.linear.bias
        assert torch.equal(bias, tensors_v1["ear.encoder.linear.bias"].float())
        assert checkpoint.calibration.model_id == compute_checksum(tensors_v1)


def test_file_trained_with_another_shared_encoder_is_rejected(tmp_path):
    tensors, header = FORMAT_V2.read(PACKAGED_PATH)
    FORMAT_V2.write(tmp_path / "other.safetensors", tensors, **header | {"shared_encoder": "0" * 16})
    with pytest.raises(ebd.ModelError, match="other GE2E weights"):
        ScorerCheckpoint.read(tmp_path / "other.safetensors")


def test_version_1_file_without_an_encoder_is_damaged(tmp_path):
    FORMAT_V1.write(tmp_path / "v1.safetensors", FORMAT_V2.read(PACKAGED_PATH)[0], identity=IDENTITY_V1)
    with pytest.raises(ebd.FileError, match="damaged"):
        ScorerCheckpoint.read(tmp_path / "v1.safetensors")
