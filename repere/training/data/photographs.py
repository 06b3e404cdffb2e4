"""Face detection in the photographs of a manifest."""

import logging
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch

from repere.head.detection import FaceDetector
from repere.head.face import Face
from repere.pipeline.enrolment import read_photograph
from repere.training.data.manifests import PathsByPerson

logger = logging.getLogger(__name__)

_MIN_FACE_FRACTION = 0.12  # of the photograph's longer side
_MIRRORED_LANDMARK_ORDER = [1, 0, 2, 4, 3]  # Mirroring swaps the eyes and the mouth corners.


class FaceImage(NamedTuple):
    """A face, in the coordinates of the region `rgb` around it."""

    face: Face
    rgb: np.ndarray


def extract_face_images(
    paths_by_person: PathsByPerson, device: torch.device, add_mirrored: bool = False
) -> dict[str, list[FaceImage]]:
    """Return, by person, the face nearest to the centre of each photograph.

    A photograph with no face is skipped with a warning. With `add_mirrored`, each face is followed by its
    horizontal mirror image.
    """
    detector = FaceDetector(_MIN_FACE_FRACTION, str(device))
    face_images = defaultdict(list)
    for name, paths in paths_by_person.items():
        for path in paths:
            rgb = read_photograph(path)
            if not (faces := detector.detect_faces(rgb)):
                logger.warning("skipped %s: no face", path)
                continue
            face_image = _crop_central_face(faces, rgb)
            face_images[name].append(face_image)
            if add_mirrored:
                face_images[name].append(_mirror_face_image(face_image))
    return dict(face_images)


def _crop_central_face(faces: list[Face], rgb: np.ndarray) -> FaceImage:
    height, width = rgb.shape[:2]
    face = min(
        faces, key=lambda face: np.hypot(face.box.center_x - width / 2, face.box.center_y - height / 2)
    )
    rows, columns = face.box.expand(face.box.width / 2, face.box.height / 2).to_slices()
    return FaceImage(face.translate(-columns.start, -rows.start), rgb[rows, columns].copy())


def _mirror_face_image(face_image: FaceImage) -> FaceImage:
    face, rgb = face_image
    landmarks = face.landmarks[_MIRRORED_LANDMARK_ORDER] * [-1, 1] + [rgb.shape[1] - 1, 0]
    return FaceImage(Face(face.box, landmarks, face.score), rgb[:, ::-1].copy())
