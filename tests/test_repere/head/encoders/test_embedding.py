"""Face embeddings with trained weights. The FaceNet cases need a local checkpoint."""

import hashlib

import numpy as np
import pytest
import torch
from demo_media import get_image_after
from facenet_pytorch import InceptionResnetV1
from scipy.spatial.distance import pdist

import repere
from avcore.models.checkpoint import load_state_dict
from repere.head.encoders import facenet
from repere.head.options import FaceEmbedding, HeadOptions

CHECKPOINT_NAME = "20180402-114759-vggface2.pt"


@pytest.fixture(autouse=True)
def forbid_downloads(monkeypatch):
    monkeypatch.setenv("REPERE_EBD_OFFLINE", "1")


@pytest.fixture(scope="module")
def detector():
    return HeadOptions().build_detector("cpu")


@pytest.fixture
def checkpoint_path(tmp_path, monkeypatch):
    """The first path that is searched for FaceNet's checkpoint."""
    monkeypatch.setenv("REPERE_EBD_MODEL_DIR", str(tmp_path))
    return tmp_path / CHECKPOINT_NAME


def find_facenet_weights():
    try:
        return facenet.fetch_facenet_weights()
    except repere.ModelError:
        pytest.skip("needs FaceNet's weights: run `repere download face=facenet`, or set TORCH_HOME")


@pytest.mark.parametrize("network", ["dlib", "facenet"])
def test_default_distance_separates_people_across_shots(network, detector, demo_clip, split_screen):
    if network == "facenet":
        find_facenet_weights()
    encoder = FaceEmbedding(network=network).build_encoder("cpu")
    host, guest = (get_image_after(demo_clip, time_seconds) for time_seconds in (3, 15))
    # Each person is in a single shot and in the split screen, and then mirrored or at half the brightness.
    images = [host, split_screen[:, :384], host[:, ::-1], guest, split_screen[:, 384:], guest // 2]
    person_ids = np.repeat([0, 1], 3)
    embeddings = [
        encoder.encode_faces(detector.detect_faces(rgb)[:1], rgb) for rgb in map(np.ascontiguousarray, images)
    ]
    distances, is_same_person = pdist(np.concatenate(embeddings)), pdist(person_ids[:, None]) == 0
    assert distances[is_same_person].max() < HeadOptions().distance < distances[~is_same_person].min()


def test_facenet_embeddings_equal_those_of_its_library(detector, split_screen):
    state = load_state_dict(find_facenet_weights(), facenet.PUBLISHED_SHA256)
    reference = InceptionResnetV1().eval()
    assert not reference.load_state_dict(state, strict=False).missing_keys
    face = detector.detect_faces(split_screen)[0]
    crop = torch.tensor(face.crop(split_screen, 160)).permute(2, 0, 1)[None]
    sample = repere.configure("face=facenet").face.build_encoder("cpu").extract_sample(face, split_screen)
    np.testing.assert_allclose(sample.values, 0.55 * reference((crop - 127.5) / 128).detach(), atol=1e-5)
    assert sample.variance == face.quality_penalty


def test_facenet_model_id_distinguishes_other_local_weights(checkpoint_path, monkeypatch):
    checkpoint_path.write_bytes(b"other weights")
    digest, options = hashlib.sha256(b"other weights").hexdigest(), FaceEmbedding(network="facenet")
    assert options.compatible_model_ids == (f"facenet:{digest[:12]}", "facenet")
    monkeypatch.setattr(facenet, "PUBLISHED_SHA256", digest)
    assert options.compatible_model_ids == ("facenet",)


def test_checkpoint_of_another_network_is_a_model_error(checkpoint_path):
    torch.save(torch.nn.Linear(2, 2).state_dict(), checkpoint_path)
    with pytest.raises(repere.ModelError, match="not the weights of FaceNet"):
        FaceEmbedding(network="facenet").build_encoder("cpu")
