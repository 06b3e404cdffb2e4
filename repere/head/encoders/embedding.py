"""Face embeddings, with L2 distances rescaled to the range that the default thresholds assume."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from avcore.models.checkpoint import load_finetuned
from repere.core.analysis import Sample
from repere.head.base import STILL_IMAGE_SPAN
from repere.head.encoders.dlib_resnet import DlibResNet
from repere.head.encoders.facenet import FaceNet
from repere.head.face import Face
from repere.head.options import FaceEmbedding


class EmbeddingFaceEncoder(nn.Module):
    """A `FaceEncoder` with the network that `options` selects. Its embeddings have the norm `scale`."""

    def __init__(self, options: FaceEmbedding) -> None:
        super().__init__()
        self.network = (
            DlibResNet.load_pretrained() if options.network == "dlib" else FaceNet.load_pretrained()
        )
        self.network.to(memory_format=torch.channels_last)
        self.scale = self.network.embedding_scale
        if options.weights:
            self.scale *= load_finetuned(options.weights, self.network, options.network)

    def crop_face(self, face: Face, rgb: np.ndarray) -> np.ndarray:
        """Return the aligned crop of `face` in `rgb`, at the network's input size."""
        return face.crop(rgb, self.network.input_side_pixels)

    @torch.inference_mode()
    def encode_faces(self, faces: Sequence[Face], rgb: np.ndarray) -> np.ndarray:
        """Return the embeddings (faces, dims) of `faces` in `rgb`."""
        if not faces:
            return np.zeros((0, 0))
        crops = torch.from_numpy(np.stack([self.crop_face(face, rgb) for face in faces]))
        embeddings = self.network(crops.to(next(self.parameters()).device))
        return self.scale * nn.functional.normalize(embeddings).cpu().numpy()

    def extract_sample(self, face: Face, rgb: np.ndarray) -> Sample:
        """Return the embedding of `face` in `rgb` as a sample, with its quality penalty as the variance."""
        embeddings = self.encode_faces([face], rgb).astype(np.float64)
        return Sample(STILL_IMAGE_SPAN, embeddings, variance=float(face.quality_penalty))
