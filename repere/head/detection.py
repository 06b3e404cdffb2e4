"""Detection of faces and their five landmarks with MTCNN (Zhang et al., 2016).

An array of boxes is (boxes, 4): left, top, right and bottom, in pixels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from facenet_pytorch import ONet, PNet, RNet
from torch import nn
from torchvision.ops import nms

from avcore.media.frame import downscale_image
from avcore.models.checkpoint import load_state_dict
from avcore.models.hub import get_installed_file
from repere.core.geometry import Box
from repere.head.face import Face

_NETWORKS = {  # each class, with the SHA-256 of its weights in facenet-pytorch
    "pnet": (PNet, "a2a71925e0b9996a42f63e47efc1ca19043e69558b5c523b978d611dfae49c8f"),
    "rnet": (RNet, "bbb937de72efc9ef83b186c49f5f558467a1d7e3453a8ece0d71a886633f6a86"),
    "onet": (ONet, "165bfbe42940416ccfb977545cf0e976d5bf321f67083ae2aaaa5c764280118d"),
}
_PNET_SIDE_PIXELS, _RNET_SIDE_PIXELS, _ONET_SIDE_PIXELS = 12, 24, 48
_PNET_STRIDE_PIXELS = 2
_MIN_PNET_SCORE, _MIN_RNET_SCORE, _MIN_ONET_SCORE = 0.6, 0.7, 0.7
_MIN_FACE_PIXELS = 24  # after the image is downscaled
_PYRAMID_SCALE_FACTOR = 0.709
_MAX_IOU_WITHIN_LEVEL = 0.5
_MAX_IOU = 0.7
_MAX_OVERLAP_FRACTION = 0.7  # of the smaller of two faces


class RefinedBoxes(NamedTuple):
    """The output of O-Net, the last stage."""

    scores: np.ndarray  # (boxes,) probabilities of a face
    boxes: np.ndarray
    landmarks: np.ndarray  # (boxes, 5, 2)


class FaceDetector:
    """Detects, on `device`, the faces that measure at least `min_face_fraction` of an image's longer side.

    It uses the networks of facenet-pytorch but not its cascade, which is slow at resizing and pooling.
    """

    def __init__(self, min_face_fraction: float, device: str) -> None:
        self._max_side_pixels = round(_MIN_FACE_PIXELS / min_face_fraction)
        self._device = device
        self._networks = _load_networks().to(device).to(memory_format=torch.channels_last)

    def detect_faces(self, rgb: np.ndarray, near_boxes: Sequence[Box] | None = None) -> list[Face]:
        """Return the faces in `rgb`, largest first.

        With `near_boxes`, in pixels, only large faces and faces at those boxes are sought, which is faster.
        """
        image = downscale_image(rgb, self._max_side_pixels)
        scale = rgb.shape[1] / image.shape[1]
        boxes = self._propose_boxes(image, _MIN_FACE_PIXELS if near_boxes is None else 2 * _MIN_FACE_PIXELS)
        boxes = np.concatenate([boxes, _make_square(np.reshape(near_boxes or [], (-1, 4)) / scale)])
        if len(boxes):
            boxes = self._filter_boxes(image, boxes)
        if not len(boxes):
            return []
        boxes = _clip_boxes(boxes, image)
        scores, boxes, landmarks = self._run_onet(_crop_boxes(image, boxes, _ONET_SIDE_PIXELS), boxes)
        faces: list[Face] = []
        for index in np.argsort(-scores)[: (scores > _MIN_ONET_SCORE).sum()]:
            box = Box(*map(float, boxes[index] * scale))
            if all(_is_distinct(box, face.box) for face in faces):
                faces.append(Face(box, landmarks[index] * scale, float(scores[index])))
        return sorted(faces, key=lambda face: -face.box.area)

    def refine_boxes(self, rgb: np.ndarray, squares: np.ndarray) -> RefinedBoxes:
        """Return O-Net's output for `squares` of `rgb`, as rows of centre x, centre y and side in pixels."""
        sides, corners = squares[:, 2:], squares[:, :2] - squares[:, 2:] / 2
        # warpAffine does not anti-alias, so the region that encloses the squares is downscaled first.
        origin = np.clip(corners.min(0), 0, _get_image_size(rgb) - 1).astype(int)
        region = rgb[Box(*origin, *np.maximum((corners + sides).max(0), origin + 1)).to_slices()]
        max_side_pixels = max(1, round(max(region.shape[:2]) * _ONET_SIDE_PIXELS / sides.mean()))
        image = downscale_image(region, max_side_pixels)
        scale = _get_image_size(image) / _get_image_size(region)
        transforms = np.zeros((len(squares), 2, 3))  # from a crop to `image`
        transforms[:, [0, 1], [0, 1]] = sides * scale / _ONET_SIDE_PIXELS
        transforms[:, :, 2] = (corners - origin) * scale
        crop_size, flags = (_ONET_SIDE_PIXELS, _ONET_SIDE_PIXELS), cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        crops = [cv2.warpAffine(image, transform, crop_size, flags=flags) for transform in transforms]
        return self._run_onet(np.stack(crops), np.hstack([corners, corners + sides]))

    def _propose_boxes(self, rgb: np.ndarray, min_face_pixels: int) -> np.ndarray:
        """Return the square candidate boxes that P-Net finds in an image pyramid of `rgb`."""
        level_outputs, scale = [], _PNET_SIDE_PIXELS / min_face_pixels
        # Bilinear interpolation aliases at a small scale, so the image is halved first.
        level = cv2.resize(rgb, None, fx=0.5, fy=0.5) if scale < 0.3 and min(rgb.shape[:2]) > 1 else rgb
        while scale * min(rgb.shape[:2]) >= _PNET_SIDE_PIXELS:
            level_size = int(rgb.shape[1] * scale + 1), int(rgb.shape[0] * scale + 1)
            level = cv2.resize(level, level_size, interpolation=cv2.INTER_LINEAR)
            level_outputs.append(self._run_pnet(level, scale))
            scale *= _PYRAMID_SCALE_FACTOR
        if not level_outputs:
            return np.zeros((0, 4))
        boxes, offsets, scores = map(np.concatenate, zip(*level_outputs, strict=True))
        selected = _suppress_non_maxima(boxes, scores, 0, _MAX_IOU)
        return _make_square(_apply_offsets(boxes[selected], offsets[selected]))

    def _run_pnet(self, level: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the boxes, offsets and scores of the candidates in `level`, an image resized by `scale`."""
        offset_maps, score_maps = (output[0] for output in self._run_network("pnet", level[None]))
        rows, columns = np.nonzero(score_maps[1] > _MIN_PNET_SCORE)
        corners = _PNET_STRIDE_PIXELS * np.stack([columns, rows], 1)
        boxes = np.floor(np.hstack([corners + 1, corners + _PNET_SIDE_PIXELS]) / scale)
        selected = _suppress_non_maxima(boxes, score_maps[1, rows, columns], 0, _MAX_IOU_WITHIN_LEVEL)
        rows, columns = rows[selected], columns[selected]
        return boxes[selected], offset_maps[:, rows, columns].T, score_maps[1, rows, columns]

    def _filter_boxes(self, rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Return the `boxes` of `rgb` that R-Net accepts, regressed and made square."""
        boxes = _clip_boxes(boxes, rgb)
        offsets, scores = self._run_network("rnet", _crop_boxes(rgb, boxes, _RNET_SIDE_PIXELS))
        selected = _suppress_non_maxima(boxes, scores[:, 1], _MIN_RNET_SCORE, _MAX_IOU)
        return _make_square(_apply_offsets(boxes[selected], offsets[selected]))

    def _run_onet(self, crops: np.ndarray, boxes: np.ndarray) -> RefinedBoxes:
        offsets, relative_landmarks, scores = self._run_network("onet", crops)
        sizes = (boxes[:, 2:] - boxes[:, :2])[:, None]
        landmarks = boxes[:, None, :2] + relative_landmarks.reshape(-1, 2, 5).transpose(0, 2, 1) * sizes
        return RefinedBoxes(scores[:, 1], _apply_offsets(boxes, offsets), landmarks)

    @torch.inference_mode()
    def _run_network(self, name: str, images: np.ndarray) -> list[np.ndarray]:
        batch = torch.from_numpy(images).to(self._device).permute(0, 3, 1, 2)
        return [output.cpu().numpy() for output in self._networks[name]((batch - 127.5) / 128)]


def _load_networks() -> nn.ModuleDict:
    networks = nn.ModuleDict()
    for name, (network_class, sha256) in _NETWORKS.items():
        weights_path = get_installed_file("facenet-pytorch", f"facenet_pytorch/data/{name}.pt")
        networks[name] = network_class(pretrained=False)
        networks[name].load_state_dict(load_state_dict(weights_path, sha256))
    return networks.eval()


def _suppress_non_maxima(
    boxes: np.ndarray, scores: np.ndarray, min_score: float, max_iou: float
) -> np.ndarray:
    """Return the indices of the `boxes` that survive NMS at `max_iou` and score above `min_score`."""
    indices = nms(torch.from_numpy(boxes).float(), torch.from_numpy(scores), max_iou).numpy()
    return indices[scores[indices] > min_score]


def _is_distinct(first: Box, second: Box) -> bool:
    return first.get_overlap_area(second) <= _MAX_OVERLAP_FRACTION * min(first.area, second.area)


def _apply_offsets(boxes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return `boxes` after bounding-box regression. `offsets` are fractions of each box's size."""
    return boxes + offsets * np.tile(boxes[:, 2:] - boxes[:, :2], 2)


def _make_square(boxes: np.ndarray) -> np.ndarray:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    half_sides = (boxes[:, 2:] - boxes[:, :2]).max(1, keepdims=True) / 2
    return np.hstack([centres - half_sides, centres + half_sides])


def _clip_boxes(boxes: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Return MTCNN's one-based `boxes` as non-empty, zero-based boxes of whole pixels inside `image`."""
    image_size = _get_image_size(image)
    top_left = (boxes[:, :2] - 1).clip(0, image_size - 1).astype(int)
    bottom_right = boxes[:, 2:].clip(top_left + 1, image_size).astype(int)
    return np.hstack([top_left, bottom_right]).astype(boxes.dtype)


def _crop_boxes(rgb: np.ndarray, boxes: np.ndarray, side_pixels: int) -> np.ndarray:
    return np.stack(
        [
            cv2.resize(rgb[top:bottom, left:right], (side_pixels, side_pixels), interpolation=cv2.INTER_AREA)
            for left, top, right, bottom in boxes.astype(int)
        ]
    )


def _get_image_size(image: np.ndarray) -> np.ndarray:
    """Return the width and the height of `image`."""
    return np.array(image.shape[1::-1])
