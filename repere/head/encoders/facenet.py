"""FaceNet: facenet-pytorch's Inception-ResNet-v1, trained on VGGFace2."""

from pathlib import Path
from typing import Self

import torch
from facenet_pytorch import InceptionResnetV1
from torch import Tensor, nn

from avcore.errors import ModelError
from avcore.models.checkpoint import load_state_dict
from avcore.models.hub import ModelFile, fetch_model_file

PUBLISHED_SHA256 = "281cebca8662831adb987a874bdcb36e73f5b1c6dc5ee5878f305e985625d99b"

_WEIGHTS_FILE = ModelFile(
    "20180402-114759-vggface2.pt",
    "https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/20180402-114759-vggface2.pt",
    f"sha256:{PUBLISHED_SHA256}",
)


def fetch_facenet_weights() -> Path:
    """Return the path of FaceNet's checkpoint: the published file, or a local file with the same name."""
    return fetch_model_file(_WEIGHTS_FILE, Path(torch.hub.get_dir()).parent / "checkpoints", verify=False)


class FaceNet(nn.Module):
    """The network, with its input normalisation and without its classification layer."""

    input_side_pixels = 160
    embedding_scale = 0.55  # maps the distances between its unit embeddings to the range of dlib's

    def __init__(self) -> None:
        super().__init__()
        self.network = InceptionResnetV1()  # `network` is a key prefix in fine-tuned weight files.

    @classmethod
    def load_pretrained(cls) -> Self:
        """Return the network in evaluation mode, with the weights of `fetch_facenet_weights`."""
        path = fetch_facenet_weights()
        state, facenet = load_state_dict(path, PUBLISHED_SHA256), cls()
        try:
            facenet.network.load_state_dict({name: state[name] for name in facenet.network.state_dict()})
        except (KeyError, RuntimeError, TypeError) as error:
            raise ModelError(f"{path}: not the weights of FaceNet") from error
        return facenet.eval()

    def forward(self, crops: Tensor) -> Tensor:
        """Return the unit embeddings (faces, 512) of aligned uint8 RGB `crops` (faces, 160, 160, 3)."""
        return self.network(((crops - 127.5) / 128).permute(0, 3, 1, 2))
