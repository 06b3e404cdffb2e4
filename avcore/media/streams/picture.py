"""Conversion of decoded video frames to RGB images, oriented as a player displays them."""

from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from avcore.errors import FileError

# Matrix coefficients of ITU-T H.273. libswscale converts only `_SWSCALE_MATRICES`.
_UNSPECIFIED, _RESERVED, _YCGCO, _BT2020_CL = 2, 3, 8, 10
_SWSCALE_MATRICES = {0, 1, 2, 4, 5, 6, 7, 9}
_UNSUPPORTED_MATRIX_NAMES = {
    11: "SMPTE ST 2085",
    12: "chromaticity-derived NCL",
    13: "chromaticity-derived CL",
    14: "ICtCp",
    15: "IPT-C2",
    16: "YCgCo-Re",
    17: "YCgCo-Ro",
}
_FULL_RANGE = 2


class PictureConverter:
    """Converts the frames of the file `path`, which is used in error messages."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # A single reformatter for both steps runs at half the speed.
        self._scaler, self._converter = VideoReformatter(), VideoReformatter()

    def convert(self, frame: Any, size_pixels: tuple[int, int]) -> np.ndarray:
        """Scale `frame` to `size_pixels`, apply its display matrix, and return (height, width, 3) uint8."""
        matrix = frame.colorspace
        if matrix not in _SWSCALE_MATRICES:
            if matrix not in (_RESERVED, _YCGCO, _BT2020_CL):
                name = _UNSUPPORTED_MATRIX_NAMES.get(matrix, matrix)
                raise FileError(
                    self._path, f"its video has the unsupported colour matrix {name}; convert it to BT.709"
                )
            frame.colorspace = _UNSPECIFIED
        try:
            scaled_frame = self._scaler.reformat(frame, *size_pixels, interpolation="AREA", threads=1)
            if matrix in (_YCGCO, _BT2020_CL):
                rgb = self._convert_planes(scaled_frame, matrix)
            else:
                rgb = self._converter.reformat(scaled_frame, format="rgb24", threads=1).to_ndarray()
        except (av.FFmpegError, OSError) as error:
            raise FileError(
                self._path, f"its {frame.format.name} video cannot be converted to RGB"
            ) from error
        return np.ascontiguousarray(_apply_display_matrix(rgb, frame))

    def _convert_planes(self, frame: Any, matrix: int) -> np.ndarray:
        planes = self._converter.reformat(frame, format="yuv444p", threads=1)
        luma, first_chroma, second_chroma = planes.to_ndarray().astype(np.float32)
        offset, luma_range, chroma_range = (
            (0, 255, 255) if planes.color_range == _FULL_RANGE else (16, 219, 224)
        )
        luma = (luma - offset) / luma_range
        if matrix == _YCGCO:  # All three components have the range of luma.
            green, orange = (first_chroma - 128) / luma_range, (second_chroma - 128) / luma_range
            rgb = [luma - green + orange, luma + green, luma - green - orange]
        else:
            rgb = _convert_bt2020_cl(
                luma, (first_chroma - 128) / chroma_range, (second_chroma - 128) / chroma_range
            )
        return (np.stack(rgb, axis=-1).clip(0, 1) * 255).round().astype(np.uint8)


def _convert_bt2020_cl(luma: np.ndarray, cb: np.ndarray, cr: np.ndarray) -> list[np.ndarray]:
    """Invert the constant-luminance encoding of ITU-R BT.2020."""
    red = (luma + cr * np.where(cr < 0, 1.7184, 0.9936)).clip(0, 1)
    blue = (luma + cb * np.where(cb < 0, 1.9404, 1.5816)).clip(0, 1)
    linear_luma, linear_red, linear_blue = (
        np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** (1 / 0.45))
        for signal in (luma.clip(0, 1), red, blue)
    )
    linear_green = ((linear_luma - 0.2627 * linear_red - 0.0593 * linear_blue) / 0.678).clip(0, 1)
    green = np.where(linear_green < 0.018, 4.5 * linear_green, 1.099 * linear_green**0.45 - 0.099)
    return [red, green, blue]


def _apply_display_matrix(image: np.ndarray, frame: Any) -> np.ndarray:
    """Rotate and mirror `image` by the display matrix of `frame`, rounded to a multiple of 90 degrees."""
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return image
    # The pixel (x, y) is displayed at (x * x_to_x + y * y_to_x, x * x_to_y + y * y_to_y).
    x_to_x, x_to_y, _, y_to_x, y_to_y = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
    if abs(x_to_y) > abs(x_to_x):
        image, x_to_x, y_to_y = image.swapaxes(0, 1), y_to_x, x_to_y
    return image[:: -1 if y_to_y < 0 else 1, :: -1 if x_to_x < 0 else 1]
