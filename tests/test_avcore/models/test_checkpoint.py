import hashlib
from pathlib import Path

import pytest
import torch

from avcore.errors import ModelError
from avcore.models.checkpoint import load_state_dict


class CreatesFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("is_zip_format", [False, True])
@pytest.mark.parametrize("sha256", [None, "0" * 64])
def test_an_unverified_checkpoint_runs_no_code(tmp_path, is_zip_format, sha256):
    marker, path = tmp_path / "marker", tmp_path / "net.pt"
    torch.save({"weight": CreatesFile(marker)}, path, _use_new_zipfile_serialization=is_zip_format)
    with pytest.raises(ModelError, match="not a checkpoint of plain tensors"):
        load_state_dict(path, sha256)
    assert not marker.exists()


def test_a_legacy_checkpoint_loads_with_its_checksum(tmp_path):
    torch.save({"weight": torch.arange(3)}, path := tmp_path / "net.pt", _use_new_zipfile_serialization=False)
    assert load_state_dict(path, hashlib.sha256(path.read_bytes()).hexdigest())["weight"].tolist() == [
        0,
        1,
        2,
    ]


def test_plain_tensors_load_without_a_checksum(tmp_path):
    torch.save({"weight": torch.arange(3)}, path := tmp_path / "net.pt")
    assert load_state_dict(path, "0" * 64)["weight"].tolist() == [0, 1, 2]
